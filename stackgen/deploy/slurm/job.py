"""What runs on a compute node: `python -m stackgen.deploy.slurm.job RUN MODULE STEP...`."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stackgen.deploy.manifest import read, write
from stackgen.deploy.plan import Plan, State, compare, installer_for
from stackgen.deploy.publishing import publish
from stackgen.deploy.slurm import outcomes
from stackgen.deploy.slurm.runs import Ending, Run, SavedResult
from stackgen.deploy.tree import Tree
from stackgen.errors import Exit, StackgenError
from stackgen.install import Checks, Result, Status, open_runtime, steps, text_report
from stackgen.loading import load


def main(folder: str, module: str, *wanted: str) -> Exit:
    """Only a build that has passed ends with 0, which is what lets its children start."""
    run = Run.at(Path(folder))
    assert run
    tree = Tree.existing(run.folder.parent.parent)
    with tree.in_use():
        if not module:
            return _publish(run, _plan(run, tree))
        try:
            result = _work(run, _plan(run, tree), module, wanted)
            saved = SavedResult.of(result, tested="test" in wanted and bool(result.installation))
        except StackgenError as error:
            unchecked = error.exit_code is Exit.COULD_NOT_CHECK
            status, log = (
                Status.SKIPPED if unchecked else Status.FAILED,
                getattr(error, "log", None),
            )
            saved = SavedResult(status=status, error=str(error), log=log, unchecked=unchecked)
        write(run.outcome_file(module), saved)
    print(saved.error or f"{module}: {' and '.join(wanted)} passed")
    return Exit.OK if saved.status is Status.PASSED else Exit.FAILED


def _plan(run: Run, tree: Tree) -> Plan:
    """The plan as it was made on the login node."""
    place, project = run.place, load(run.project)
    runtime = open_runtime(place.runtime, place.container, place.project)
    if runtime.image_id != place.image:
        raise StackgenError(
            f"this node's system is {runtime.image_id}, and the deploy was planned for "
            f"{place.image}; deploy from a node of this kind, or in a container"
        )
    cores = int(os.environ.get("SLURM_CPUS_PER_TASK") or os.environ["SLURM_CPUS_ON_NODE"])
    stack = project.resolve(run.names)
    installer = installer_for(stack, tree, run.tool, runtime, cores, run.timeout)
    published = tree.manifest(run.tool)
    items = tuple(
        replace(item, state=State.CHANGED if item.module in run.keys else State.UP_TO_DATE)
        for item in compare(project, installer, tree, published)
        if item.module in run.modules
    )
    if not run.keys.items() <= {(item.module, item.key) for item in items}:
        raise StackgenError("stackgen has changed since these jobs were queued; deploy again")
    return Plan(project, run.names, tree, installer, place, items, published, run.planned)


def _work(run: Run, plan: Plan, module: str, wanted: Sequence[str]) -> Result:
    installer = plan.installer
    [item] = (each for each in plan.items if each.module == module)
    if not item.installed:
        if "build" not in wanted:
            raise StackgenError(f"this node does not see {plan.tree.store.folder(item.key)}")
        # The same builds as on the login node, so that Spack's solve is found and not repeated.
        installer.prepare([each.build for each in plan.items if each.module in run.unbuilt])
    result = steps.install(installer, item.build)
    if "build" not in wanted and (built := read(run.outcome_file(module), SavedResult)):
        result = built.onto(result)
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
