"""What runs on a compute node: `python -m stackgen.deploy.slurm.job RUN MODULE STEP...`."""

import os
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stackgen.deploy.manifest import read, write
from stackgen.deploy.plan import Item, Plan, State, compare, installer_for
from stackgen.deploy.publishing import publish
from stackgen.deploy.slurm import outcomes
from stackgen.deploy.slurm.runs import Ending, Outcome, Run
from stackgen.deploy.tree import Tree
from stackgen.errors import Exit, StackgenError
from stackgen.install import Checks, Status, open_runtime, text_report
from stackgen.install.checks import check
from stackgen.install.smoke import Verdict
from stackgen.loading import load


def main(folder: str, module: str, *steps: str) -> Exit:
    """Only a build that has passed ends with 0, which is what lets its children start."""
    run = Run.at(Path(folder))
    assert run
    tree = Tree.existing(run.folder.parent.parent)
    with tree.in_use():
        if not module:
            return _publish(run, _plan(run, tree))
        try:
            outcome = _work(run, _plan(run, tree), module, steps)
        except StackgenError as error:
            outcome = Outcome.of_error(error)
        write(run.outcome_file(module), outcome)
    print(outcome.error or f"{module}: {' and '.join(steps)} passed")
    return Exit.OK if outcome.status is Status.PASSED else Exit.FAILED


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


def _work(run: Run, plan: Plan, module: str, steps: Sequence[str]) -> Outcome:
    installer, started = plan.installer, time.monotonic()
    [item] = (each for each in plan.items if each.module == module)
    before = read(run.outcome_file(module), Outcome) if "build" not in steps else None
    outcome = before or Outcome(status=Status.PASSED, reused=item.installed)
    if "build" in steps and not item.installed:
        # The same builds as on the login node, so that Spack's solve is found and not repeated.
        installer.prepare([each.build for each in plan.items if each.module in run.unbuilt])
        installer.install(item.build)
    outcome = outcome.model_copy(update={"log": installer.log(item.build)})
    if "test" in steps:
        outcome = _test(run, plan, item, outcome)
    seconds = round(outcome.seconds + time.monotonic() - started, 2)
    return outcome.model_copy(update={"seconds": seconds})


def _test(run: Run, plan: Plan, item: Item, built: Outcome) -> Outcome:
    if not (installation := plan.installer.find(item.build)):
        raise StackgenError(f"this node does not see {plan.tree.store.folder(item.key)}")
    checks = Checks(gpu=True, require_gpu=run.require_gpu, reuse_verdicts=False)
    smoke, error = check(plan.installer, item.build, installation, checks)
    log = next((each.log for each in smoke if each.verdict is Verdict.FAILED), built.log)
    status = Status.FAILED if error else Status.PASSED
    changes = {"status": status, "tested": True, "smoke": smoke, "error": error, "log": log}
    return built.model_copy(update=changes)


def _publish(run: Run, plan: Plan) -> Exit:
    results = publish(plan, outcomes.tested(run, plan))
    write(run.ending_file, Ending(outcomes={each.module: Outcome.of(each) for each in results}))
    print(text_report(results))
    return Exit.OK


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except StackgenError as error:
        sys.exit(str(error))
