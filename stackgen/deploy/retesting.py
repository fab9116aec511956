"""Run the smoke tests of published modules again, as they were when each was deployed."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime

from stackgen.deploy.health import installation_damage
from stackgen.deploy.manifest import Entry, Retest, SmokeTests, read, write
from stackgen.deploy.modulefiles import load_fault, module_root, placement_of, published_case
from stackgen.deploy.selection import label, select
from stackgen.deploy.tree import Tree
from stackgen.install import Result, Runtime, Status, Watch, find_gpus, open_runtime
from stackgen.install.checks import judge
from stackgen.install.smoke import SmokeCase, SmokeResult, Verdict, run_smoke
from stackgen.model import Tool
from stackgen.model.machine import why_not_runnable
from stackgen.runtimes.images import Say


class Retested(Result[Entry]):
    """The result of a published module, for which the tree's entry stands in place of the build."""

    def __init__(
        self, entry: Entry, status: Status, smoke: tuple[SmokeResult, ...] = (), error: str = ""
    ) -> None:
        log = next((test.log for test in smoke if test.verdict is Verdict.FAILED), None)
        where, untried = entry.partition, status is Status.SKIPPED
        names = (entry, entry.tool, entry.module, status)
        super().__init__(*names, False, smoke, None, error, log, unchecked=untried, partition=where)

    @property
    def entry(self) -> Entry:
        return self.build


def retest(
    tree: Tree,
    names: Iterable[str] = (),
    tool: Tool | None = None,
    *,
    runtime: str | None = None,
    require_gpu: bool = False,
    watch: Watch | None = None,
    say: Say = lambda message: None,
    partitions: Iterable[str] = (),
) -> list[Retested]:
    """Test every published module, or those of `names`. A failure unpublishes nothing.

    A partition's module whose code this machine cannot run is skipped.
    """
    names, watch, results = list(names), watch or Watch(), []
    runtimes: dict[str, Runtime] = {}
    with tree.in_use():
        entries = tree.entries(tool, partitions)
        entries = select(entries, names) if names else entries
        any_for_device = require_gpu and any(
            case.device for entry in entries for case in _cases(tree, entry)
        )
        for entry in entries:
            if entry.partition and (reason := why_not_runnable(entry.target)):
                remedy = "test on one of that partition's nodes, as with `srun`"
                results.append(Retested(entry, Status.SKIPPED, error=f"{reason}; {remedy}"))
                continue
            place, task = entry.place, label(entry)
            if place.image not in runtimes:
                chosen = runtime or ("auto" if place.container else "host")
                runtimes[place.image] = open_runtime(chosen, place.container, place.project, say)
            watch.started(task, "smoke-testing")
            result = _retest(tree.of(entry), entry, runtimes[place.image])
            watch.ended(task)
            # A module that falls short only of --require-gpu is not broken.
            if result.status is not Status.SKIPPED and not tree.damage(entry):
                record = Retest(date=datetime.now(UTC), error=result.error, smoke=result.smoke)
                write(tree.retest_file(entry), record)
            if require_gpu and (result.smoke or not result.error):
                result = _judged(tree, entry, result.smoke, True, any_for_device)
            results.append(result)
    return results


def _retest(tree: Tree, entry: Entry, runtime: Runtime) -> Retested:
    store, modules, load = tree.store, tree.module_folder(entry), placement_of(entry).load
    if damage := installation_damage(entry, store, deep=False):
        return Retested(entry, Status.FAILED, error=f"it is broken: {damage}; deploy it again")
    if fault := load_fault(load, [modules, *entry.site_modules], runtime, store):
        return Retested(entry, Status.FAILED, error=fault)
    if damage := tree.module_damage(entry):
        return Retested(entry, Status.FAILED, error=f"it is broken: {damage}; deploy it again")
    installation = store.read(entry.key)
    assert installation
    if installation.group and not os.access(installation.prefix, os.R_OK | os.X_OK):
        error = f'only members of the group "{installation.group}" can test it'
        return Retested(entry, Status.SKIPPED, error=error)
    smoke = run_smoke(
        [published_case(case, entry) for case in _cases(tree, entry)],
        installation.model_copy(update={"module": load[-1]}),
        runtime,
        store,
        gpu=True,
        module_path=[module_root(modules), *entry.site_modules],
    )
    return _judged(tree, entry, smoke)


def _judged(
    tree: Tree,
    entry: Entry,
    smoke: tuple[SmokeResult, ...],
    require_gpu: bool = False,
    any_for_device: bool = True,
) -> Retested:
    status, error, _ = judge(
        _cases(tree, entry),
        smoke,
        require_gpu=require_gpu,
        any_for_device=any_for_device,
        before=entry.smoke,
        has_gpu=bool(find_gpus()),
    )
    return Retested(entry, status, smoke, error)


def _cases(tree: Tree, entry: Entry) -> tuple[SmokeCase, ...]:
    tests = read(tree.tests_file(entry), SmokeTests, "delete it, and deploy again")
    return tests.cases if tests else ()
