"""What runs on a compute node: `python -m stackgen.deploy.slurm.job RUN MODULES STEP...`."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stackgen.deploy.channels import starting_point
from stackgen.deploy.manifest import Change, read, write
from stackgen.deploy.plan import Item, Plan, State, compare, installer_for, why_not_here
from stackgen.deploy.publishing import publish
from stackgen.deploy.slurm import outcomes
from stackgen.deploy.slurm.runs import Ending, Run, SavedResult
from stackgen.deploy.tree import Tree
from stackgen.errors import Exit, StackgenError
from stackgen.install import Checks, Result, Status, open_runtime, steps, text_report
from stackgen.loading import load
from stackgen.model import Build


def main(folder: str, modules: str, *wanted: str) -> Exit:
    """Only a job whose builds have passed ends with 0, which is what lets its children start."""
    run = Run.at(Path(folder))
    assert run
    tree = Tree.existing(run.folder.parent.parent).view(run.partition, run.channel)
    with tree.in_use():
        if not modules:
            return _publish(run, _plan(run, tree))
        try:
            plan = _plan(run, tree)
        except StackgenError as error:
            for module in modules.split():
                write(run.outcome_file(module), SavedResult.of_error(error))
            raise
        items = {item.module: item for item in plan.items}
        passed = [_work(run, plan, items[module], wanted) for module in modules.split()]
    return Exit.OK if all(passed) else Exit.FAILED


def _plan(run: Run, tree: Tree) -> Plan:
    """The plan as it was made on the login node."""
    place = run.place
    site = run.project / run.copied_site if run.copied_site else None
    project = load(run.project / run.copied_root, site)
    stack = project.resolve(run.names, partition=run.partition)
    if reason := why_not_here(project.site, run.partition, place):
        raise StackgenError(f"{reason}; check partitions.{run.partition}.slurm in the site")
    runtime = open_runtime(place.runtime, place.container, place.project)
    if runtime.image_id != place.image:
        raise StackgenError(
            f"this node's system is {runtime.image_id}, and the deploy was planned for "
            f"{place.image}; deploy from a node of this kind, or in a container"
        )
    cores = int(os.environ.get("SLURM_CPUS_PER_TASK") or os.environ["SLURM_CPUS_ON_NODE"])
    installer = installer_for(
        stack, tree, run.tool, runtime, cores, run.timeout, run_tests=run.run_tests, deep=run.deep
    )
    published = starting_point(tree, run.tool)
    items = tuple(
        replace(item, state=State.CHANGED if item.module in run.keys else State.UP_TO_DATE)
        for item in compare(project, installer, tree, published)
        if item.module in run.modules
    )
    if not run.keys.items() <= {(item.module, item.key) for item in items}:
        raise StackgenError(
            "stackgen or the store has changed since these jobs were queued; deploy again"
        )
    change = run.change or Change()
    return Plan(project, run.names, tree, installer, place, items, published, run.planned, change)


def _work(run: Run, plan: Plan, item: Item, wanted: Sequence[str]) -> bool:
    """Take a build through the `wanted` steps, leave its result, and say whether it passed."""
    try:
        result = _result(run, plan, item, wanted)
    except StackgenError as error:
        result = steps.failure(plan.installer, item.build, error)
    if result.log and plan.installer.group(item.build):
        # Everyone can read a run's files, so what the compiler quoted stays in the closed log.
        result = replace(result, error=result.error.partition("\n")[0])
    tested = "test" in wanted and bool(result.installation)
    write(run.outcome_file(item.module), SavedResult.of(result, tested=tested))
    print(result.error or f"{item.module}: {' and '.join(wanted)} passed")
    return result.status is Status.PASSED


def _result(run: Run, plan: Plan, item: Item, wanted: Sequence[str]) -> Result:
    installer, build = plan.installer, item.build
    earlier: dict[Build, Result] = {}
    for each in (*build.dependencies, build):
        if (module := installer.module(each)) in run.keys:
            saved = read(run.outcome_file(module), SavedResult)
            earlier[each] = (saved or SavedResult(status=Status.SKIPPED)).onto(
                steps.result_of(installer, each)
            )
    if skipped := steps.blocked(installer, build, earlier):
        return skipped
    if not installer.find(build):
        if "build" not in wanted and earlier[build].status is Status.FAILED:
            return earlier[build]
        if "build" not in wanted:
            raise StackgenError(f"this node does not see {plan.tree.store.folder(item.key)}")
        # The same builds as on the login node, so that Spack's solve is found and not repeated.
        installer.prepare([each.build for each in plan.items if each.module in run.unbuilt])
    result = steps.install(installer, build)
    if "build" not in wanted and earlier[build].status is Status.PASSED:
        result = replace(earlier[build], installation=result.installation)
    if "test" not in wanted or not result.installation:
        return result
    checks = Checks(gpu=True, require_gpu=run.require_gpu, reuse_verdicts=False)
    return steps.test(installer, result, checks)


def _publish(run: Run, plan: Plan) -> Exit:
    results = publish(plan, outcomes.tested(run, plan))
    write(run.ending_file, Ending(outcomes={each.module: SavedResult.of(each) for each in results}))
    print(text_report(results))
    return Exit.OK


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except StackgenError as error:
        sys.exit(str(error))
