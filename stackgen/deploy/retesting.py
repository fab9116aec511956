"""Run the smoke tests of published modules again, as they were when each was deployed."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from stackgen.building.smoke import SmokeCase, SmokeResult, SmokeVerdict, run_smoke
from stackgen.deploy.health import with_module
from stackgen.deploy.modulefiles import load_fault, published_case
from stackgen.deploy.selection import select
from stackgen.deploy.tree import Tree
from stackgen.generations.folders import module_root
from stackgen.generations.records import PublishedModule, Retest, SmokeTests
from stackgen.install import Result, Status
from stackgen.install.checks import judge
from stackgen.install.schedule import RunObserver
from stackgen.model import Tool
from stackgen.model.machine import why_not_runnable
from stackgen.runtimes import Runtime, open_runtime
from stackgen.runtimes.gpus import find_gpus
from stackgen.store.health import Health, HealthChecker
from stackgen.store.records import read, write


def retest(
    tree: Tree,
    names: Iterable[str] = (),
    tool: Tool | None = None,
    *,
    runtime: str | None = None,
    require_gpu: bool = False,
    watch: RunObserver | None = None,
    partitions: Iterable[str] = (),
) -> list[Result[PublishedModule]]:
    """Test every published module, or those of `names`. A failure unpublishes nothing.

    A partition's module whose code this machine cannot run is skipped.
    """
    names, watch, results = list(names), watch or RunObserver(), []
    runtimes: dict[str, Runtime] = {}
    with tree.in_use():
        with tree.locked():
            snapshot, healths = tree.snapshot(), HealthChecker(tree.store)
            entries = snapshot.entries(tool, partitions)
            entries, ticket = (
                select(entries, names) if names else entries,
                tree.take_ticket(entries),
            )
        any_for_device = require_gpu and any(
            case.device for entry in entries for case in _cases(tree, entry)
        )
        for entry in entries:
            if entry.partition and (reason := why_not_runnable(entry.installation.inputs.target)):
                remedy = "test on one of that partition's nodes, as with `srun`"
                results.append(_result(entry, Status.SKIPPED, error=f"{reason}; {remedy}"))
                continue
            place = entry.place
            if place.image not in runtimes:
                chosen = runtime or ("auto" if place.container else "host")
                runtimes[place.image] = open_runtime(chosen, place.container, place.project)
            watch.started(entry.label, "smoke-testing")
            installed, folder = (
                healths.health(entry.key, entry.installation),
                snapshot.folder(entry),
            )
            health = with_module(installed, tree, entry, folder)
            result = _retest(tree, entry, folder, runtimes[place.image], installed, health)
            watch.ended(entry.label)
            # A module that falls short only of --require-gpu is not broken.
            if result.status is not Status.SKIPPED and not health.is_damaged:
                _keep(tree, result, ticket)
            if require_gpu and (result.smoke or not result.error):
                result = _judged(tree, entry, result.smoke, True, any_for_device)
            results.append(result)
    return results


def _retest(
    tree: Tree,
    entry: PublishedModule,
    folder: Path,
    runtime: Runtime,
    installed: Health,
    health: Health,
) -> Result[PublishedModule]:
    store, load = tree.store, entry.placement.load
    path = [folder, *entry.site_modules]
    if not installed.is_damaged and (fault := load_fault(load, path, runtime, store)):
        return _result(entry, Status.FAILED, error=fault)
    if health.is_damaged:
        return _result(
            entry, Status.FAILED, error=f"it is broken: {health.reason}; deploy it again"
        )
    installation = store.read(entry.key)
    assert installation
    for each in (installation, *map(HealthChecker(store).record, entry.needs.values())):
        if each and each.group and not os.access(each.prefix, os.R_OK | os.X_OK):
            error = f'only members of the group "{each.group}" can test it'
            return _result(entry, Status.SKIPPED, error=error)
    smoke = run_smoke(
        [published_case(case, entry.placement) for case in _cases(tree, entry)],
        installation.model_copy(update={"module": load[-1]}),
        runtime,
        store,
        gpu=True,
        module_path=[module_root(folder), *entry.site_modules],
    )
    return _judged(tree, entry, smoke)


def _judged(
    tree: Tree,
    entry: PublishedModule,
    smoke: tuple[SmokeResult, ...],
    require_gpu: bool = False,
    any_for_device: bool = True,
) -> Result[PublishedModule]:
    status, error, _ = judge(
        _cases(tree, entry),
        smoke,
        require_gpu=require_gpu,
        any_for_device=any_for_device,
        before=entry.smoke,
        has_gpu=bool(find_gpus()),
    )
    if status is Status.PASSED and all(test.verdict is SmokeVerdict.NOT_RUN for test in smoke):
        status = Status.NOT_TESTED
    return _result(entry, status, smoke, error)


def _result(
    entry: PublishedModule, status: Status, smoke: tuple[SmokeResult, ...] = (), error: str = ""
) -> Result[PublishedModule]:
    log = next((test.log for test in smoke if test.verdict is SmokeVerdict.FAILED), None)
    found = Result(entry, entry.tool, entry.module, status, smoke=smoke, error=error, log=log)
    return replace(found, unchecked=status is Status.SKIPPED, partition=entry.partition)


def _keep(tree: Tree, result: Result[PublishedModule], ticket: int) -> None:
    """Every user can read this, so what the tests printed stays in their logs."""
    shown = replace(result, has_secrets=True).for_everyone()
    record = Retest(ticket=ticket, date=datetime.now(UTC), error=shown.error, smoke=shown.smoke)
    write(Path(tree.retest_file(result.build)), record)


def _cases(tree: Tree, entry: PublishedModule) -> Sequence[SmokeCase]:
    if not os.access(file := tree.tests_file(entry), os.R_OK):
        return ()
    tests = read(file, SmokeTests, "delete it, and deploy again")
    return tests.cases if tests else ()
