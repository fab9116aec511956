"""Run a stack: each build after its dependencies, and independent ones side by side."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Literal, NamedTuple

from stackgen.building.contents import differences
from stackgen.errors import InputError, StackgenError
from stackgen.install import steps
from stackgen.install.checks import InstallationChecks
from stackgen.install.installer import Installer
from stackgen.install.results import Result
from stackgen.model.build import Build
from stackgen.model.fields import TOOLS
from stackgen.store import Store

_MOST_JOBS = 4
_log = logging.getLogger(__name__)


class RunObserver:
    """Hears how a run goes, from several threads. This one logs it."""

    def started(self, task: str, activity: str, log: Path | None = None) -> None:
        _log.info("%s: %s", task, activity)

    def ended(self, task: str, result: Result | None = None) -> None:
        if result:
            _log.info("%s: %s", task, result.status)


class _ScheduledStep(NamedTuple):
    action: Literal["prepare", "install", "check"]
    installer: Installer
    build: Build | None = None


def default_jobs() -> int:
    """Builds to run at once: a few, since each is parallel in itself."""
    return min(_MOST_JOBS, len(os.sched_getaffinity(0)))


def run_stack(
    installers: Sequence[Installer],
    checks: InstallationChecks | None = None,
    jobs: int | None = None,
    watch: RunObserver | None = None,
) -> list[Result]:
    """Fetch, install and smoke-test. A failure skips its dependents, and nothing else."""
    with ExitStack() as held:
        for store in {installer.store for installer in installers}:
            held.enter_context(store.in_use())
        run = _ScheduledRun(installers, checks or InstallationChecks(), watch or RunObserver())
        return run.finish(jobs or default_jobs())


def compare_tools(results: Sequence[Result], store: Store) -> list[Result]:
    """Note on each build that both tools installed how the two installations differ."""
    installed = {(each.build, each.tool): each.installation for each in results}
    found: dict[Build, tuple[str, ...]] = {}
    for build in dict.fromkeys(each.build for each in results):
        one, other = (installed.get((build, tool)) for tool in TOOLS)
        if one and other:
            found[build] = tuple(differences(store.contents(one.key), store.contents(other.key)))
    return [replace(each, differences=found.get(each.build, ())) for each in results]


class _ScheduledRun:
    def __init__(
        self, installers: Sequence[Installer], checks: InstallationChecks, watch: RunObserver
    ) -> None:
        self.installers, self.checks, self.watch = installers, checks, watch
        self.results: dict[Installer, dict[Build, Result]] = {each: {} for each in installers}

    def finish(self, jobs: int) -> list[Result]:
        order: TopologicalSorter[_ScheduledStep] = TopologicalSorter()
        for installer in self.installers:
            # In this thread, where Ctrl-C ends a download; the second tool then finds it cached.
            self._fetch(installer)
            order.add(_ScheduledStep("prepare", installer))
        for installer in self.installers:
            for build in installer.builds:
                install = _ScheduledStep("install", installer, build)
                checked = [
                    _ScheduledStep("check", installer, needed) for needed in build.dependencies
                ]
                order.add(install, _ScheduledStep("prepare", installer), *checked)
                order.add(_ScheduledStep("check", installer, build), install)
        order.prepare()
        running: dict[Future[None], _ScheduledStep] = {}
        with ThreadPoolExecutor(jobs) as pool:
            try:
                while order.is_active():
                    running |= {pool.submit(self._work, step): step for step in order.get_ready()}
                    for done in wait(running, return_when=FIRST_COMPLETED).done:
                        done.result()
                        order.done(running.pop(done))
            except BaseException:
                for installer in self.installers:
                    installer.runtime.cancelled.set()
                pool.shutdown(cancel_futures=True)
                for installer in self.installers:
                    installer.runtime.cancelled.clear()
                raise
        return [self.results[each][build] for each in self.installers for build in each.builds]

    def _work(self, step: _ScheduledStep) -> None:
        if step.build is None:
            self._prepare(step.installer)
        elif step.action == "install":
            self._install(step.installer, step.build)
        else:
            self._check(step.installer, step.build)

    def _pending(self, installer: Installer) -> list[Build]:
        undecided = (build for build in installer.builds if build not in self.results[installer])
        return [build for build in undecided if not installer.finder.find(build)]

    def _fetch(self, installer: Installer) -> None:
        if pending := self._pending(installer):
            self.watch.started(installer.tool, "fetching sources")
            for result in steps.fetch(installer, pending).values():
                self._end(installer, result)
            self.watch.ended(installer.tool)

    def _prepare(self, installer: Installer) -> None:
        if not (pending := self._pending(installer)):
            return
        self.watch.started(installer.tool, installer.builder.preparing)
        try:
            installer.prepare(pending)
        except InputError:
            raise
        except StackgenError as error:
            for build in pending:
                self._end(installer, steps.failure(installer, build, error))
        self.watch.ended(installer.tool)

    def _install(self, installer: Installer, build: Build) -> None:
        results, task = (
            self.results[installer],
            f"{installer.tool} {installer.identity.module(build)}",
        )
        if build in results:
            return
        if not (result := steps.blocked(installer, build, results)):
            if not installer.finder.find(build):
                activity = "writing its module" if installer.finder.built(build) else "building"
                activity = "adopting" if build.adopted else activity
                self.watch.started(task, activity, installer.log(build))
            result = steps.install(installer, build)
        results[build] = result
        self.watch.ended(task, None if result.installation else result)

    def _check(self, installer: Installer, build: Build) -> None:
        result = self.results[installer][build]
        if result.installation:
            self.watch.started(f"{result.tool} {result.module}", "smoke-testing")
            self._end(installer, steps.test(installer, result, self.checks))

    def _end(self, installer: Installer, result: Result) -> None:
        self.results[installer][result.build] = result
        self.watch.ended(f"{result.tool} {result.module}", result)
