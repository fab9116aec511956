"""What runs on a compute node: `python -m stackgen.deploy.slurm.job RUN MODULES STEP...`."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stackgen.building.settings import BuildPlatform, host_processor
from stackgen.deploy.channels import starting_point
from stackgen.deploy.plan import DeployPlan, PlannedBuild, PlanState, why_not_here
from stackgen.deploy.planning import Deployment, DeployOptions, installer_for
from stackgen.deploy.publishing import publish
from stackgen.deploy.slurm import outcomes
from stackgen.deploy.slurm.runs import SavedResult, SlurmRun, SlurmRunResults
from stackgen.deploy.tree import Tree
from stackgen.errors import Exit, StackgenError
from stackgen.generations.records import GenerationChange, Slot
from stackgen.install import Result, Status, steps, text_report
from stackgen.install.checks import InstallationChecks
from stackgen.install.finder import ReusePolicy
from stackgen.model import Build
from stackgen.projects import load
from stackgen.runtimes import open_runtime
from stackgen.store.records import read, write


def main(folder: str, modules: str, *wanted: str) -> Exit:
    """Only a job whose builds have passed ends with 0, which is what lets its children start."""
    run = SlurmRun.at(Path(folder))
    assert run
    tree = Tree.existing(run.folder.parent.parent).in_channel(run.channel)
    with tree.in_use():
        if not modules:
            return _publish(run, _deployment(run, tree))
        try:
            (plan,) = _deployment(run, tree).plans
        except StackgenError as error:
            for module in modules.split():
                write(run.outcome_file(module), SavedResult.of_error(error))
            raise
        items = {item.module: item for item in plan.items}
        passed = [_work(run, plan, items[module], wanted) for module in modules.split()]
    return Exit.OK if all(passed) else Exit.FAILED


def _deployment(run: SlurmRun, tree: Tree) -> Deployment:
    """The plan as it was made on the login node."""
    place = run.place
    site = run.project / run.copied_site if run.copied_site else None
    project = load(run.project / run.copied_root, site, solve_with=[run.tool])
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
    options = DeployOptions(cores=cores, timeout=run.timeout, run_tests=run.run_tests)
    slot = Slot(run.partition, run.tool)
    published = starting_point(tree, tree.snapshot(), slot)
    keys = {module: entry.key for module, entry in published.entries.items()}
    pinned = {module: key for module, (key, _) in run.chosen.items()} | run.keys
    system = replace(BuildPlatform.of(runtime), processor=run.processor)
    installer = installer_for(
        stack, tree, run.tool, runtime, options, ReusePolicy(keys, pinned), system
    )
    identity, items = installer.identity, []
    for build in (each for each in installer.builds if identity.module(each) in run.modules):
        module = identity.module(build)
        if module in run.chosen and run.chosen[module][1] != identity.hash(build):
            raise StackgenError("stackgen has changed since these jobs were queued; deploy again")
        state = PlanState.CHANGED if module in run.keys else PlanState.UP_TO_DATE
        key, entry = installer.finder.key(build), published.entries.get(module)
        items.append(PlannedBuild(build, slot, module, key, state, published=entry))
    plan = DeployPlan(run.names, installer, place, tuple(items), published, run.require_gpu)
    return Deployment(project, tree, (plan,), run.change or GenerationChange(), run.planned)


def _work(run: SlurmRun, plan: DeployPlan, item: PlannedBuild, wanted: Sequence[str]) -> bool:
    """Take a build through the `wanted` steps, leave its result, and say whether it passed."""
    try:
        result = _result(run, plan, item, wanted)
    except StackgenError as error:
        result = steps.failure(plan.installer, item.build, error)
    tested = "test" in wanted and bool(result.installation)
    write(run.outcome_file(item.module), SavedResult.of(result, tested=tested))
    print(result.for_everyone().error or f"{item.module}: {' and '.join(wanted)} passed")
    return result.status is Status.PASSED


def _result(run: SlurmRun, plan: DeployPlan, item: PlannedBuild, wanted: Sequence[str]) -> Result:
    installer, build = plan.installer, item.build
    earlier: dict[Build, Result] = {}
    for each in (*build.dependencies, build):
        if (module := installer.identity.module(each)) in run.keys:
            saved = read(run.outcome_file(module), SavedResult)
            earlier[each] = (saved or SavedResult(status=Status.SKIPPED)).onto(
                steps.result_of(installer, each)
            )
    if skipped := steps.blocked(installer, build, earlier):
        return skipped
    if not installer.finder.find(build):
        if "build" not in wanted and earlier[build].status is Status.FAILED:
            return earlier[build]
        if "build" not in wanted:
            raise StackgenError(f"this node does not see {installer.store.folder(item.key)}")
        processor = installer.identity.inputs(build).processor
        if processor not in ("", host_processor()):
            raise StackgenError(
                f"the site has no target, so this was planned for {processor}, and this node is "
                f"{host_processor()}; give the site or the partition a `target`"
            )
        # The same builds as on the login node, so that Spack's solve is found and not repeated.
        installer.prepare([each.build for each in plan.items if each.module in run.unbuilt])
    result = steps.install(installer, build)
    if "build" not in wanted and earlier[build].status is Status.PASSED:
        result = replace(earlier[build], installation=result.installation)
    if "test" not in wanted or not result.installation:
        return result
    checks = InstallationChecks(gpu=True, require_gpu=run.require_gpu, reuse_verdicts=False)
    return steps.test(installer, result, checks)


def _publish(run: SlurmRun, deployment: Deployment) -> Exit:
    (plan,) = deployment.plans
    results = publish(deployment, [(plan, outcomes.tested(run, plan))], run.ticket)
    write(
        run.ending_file,
        SlurmRunResults(outcomes={each.module: SavedResult.of(each) for each in results}),
    )
    print(text_report([each.for_everyone() for each in results]))
    return Exit.OK


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except StackgenError as error:
        sys.exit(str(error))
