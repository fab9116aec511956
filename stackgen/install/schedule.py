"""Run a stack: each build after its dependencies, and independent ones side by side."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Literal, NamedTuple

from stackgen.errors import Exit, InputError, StackgenError
from stackgen.install.checks import Checks, check
from stackgen.install.contents import differences
from stackgen.install.installer import Installer
from stackgen.install.results import Result, Status
from stackgen.install.smoke import Verdict
from stackgen.install.store import Store
from stackgen.model.build import Build

_MOST_JOBS = 4


class Watch:
    """Hears how a run goes, from several threads. This one ignores it."""

    def started(self, task: str, activity: str, log: Path | None = None) -> None: ...

    def ended(self, task: str, result: Result | None = None) -> None: ...


class _Step(NamedTuple):
    action: Literal["prepare", "install", "check"]
    installer: Installer
    build: Build | None = None


def default_jobs() -> int:
    """Builds to run at once: a few, since each is parallel in itself."""
    return min(_MOST_JOBS, len(os.sched_getaffinity(0)))


def run_stack(
    installers: Sequence[Installer],
    checks: Checks | None = None,
    jobs: int | None = None,
    watch: Watch | None = None,
) -> list[Result]:
    """Fetch, install and smoke-test. A failure skips its dependents, and nothing else."""
    return _Run(installers, checks or Checks(), watch or Watch()).finish(jobs or default_jobs())


def compare_tools(results: Sequence[Result], store: Store) -> list[Result]:
    """Note on each build that both tools installed how the two installations differ."""
    installed = {(each.build, each.tool): each.installation for each in results}
    found: dict[Build, tuple[str, ...]] = {}
    for build in dict.fromkeys(each.build for each in results):
        one, other = installed.get((build, "easybuild")), installed.get((build, "spack"))
        if one and other:
            found[build] = tuple(differences(store.contents(one.key), store.contents(other.key)))
    return [replace(each, differences=found.get(each.build, ())) for each in results]


class _Run:
    def __init__(self, installers: Sequence[Installer], checks: Checks, watch: Watch) -> None:
        self.installers, self.checks, self.watch = installers, checks, watch
        self.results: dict[tuple[Installer, Build], Result] = {}

    def finish(self, jobs: int) -> list[Result]:
        order: TopologicalSorter[_Step] = TopologicalSorter()
        for installer in self.installers:
            # In this thread, where Ctrl-C ends a download; the second tool then finds it cached.
            self._fetch(installer)
            order.add(_Step("prepare", installer))
        for installer in self.installers:
            for build in installer.builds:
                install = _Step("install", installer, build)
                checked = [_Step("check", installer, needed) for needed in build.dependencies]
                order.add(install, _Step("prepare", installer), *checked)
                order.add(_Step("check", installer, build), install)
        order.prepare()
        running: dict[Future[None], _Step] = {}
        with ThreadPoolExecutor(jobs) as pool:
            try:
                while order.is_active():
                    running |= {pool.submit(self._work(step)): step for step in order.get_ready()}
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
        return [self.results[each, build] for each in self.installers for build in each.builds]

    def _work(self, step: _Step) -> Callable[[], None]:
        if step.build is None:
            return partial(self._prepare, step.installer)
        action = self._install if step.action == "install" else self._check
        return partial(action, step.installer, step.build)

    def _pending(self, installer: Installer) -> list[Build]:
        undecided = (build for build in installer.builds if (installer, build) not in self.results)
        return [build for build in undecided if not installer.find(build)]

    def _fetch(self, installer: Installer) -> None:
        if not (pending := self._pending(installer)):
            return
        self.watch.started(installer.tool, "fetching sources")
        try:
            installer.fetch(pending)
        except StackgenError:
            for build in pending:
                try:
                    installer.fetch([build])
                except StackgenError as error:
                    self._fail(installer, build, error)
        self.watch.ended(installer.tool)

    def _prepare(self, installer: Installer) -> None:
        if not (pending := self._pending(installer)):
            return
        self.watch.started(installer.tool, "solving" if installer.tool == "spack" else "preparing")
        try:
            installer.runtime.check()
            installer.prepare(pending)
        except InputError:
            raise
        except StackgenError as error:
            for build in pending:
                self._fail(installer, build, error)
        self.watch.ended(installer.tool)

    def _install(self, installer: Installer, build: Build) -> None:
        if (installer, build) in self.results:
            return
        result = Result(build, installer.tool, installer.module(build), Status.PASSED)
        needed = (self.results[installer, each] for each in build.dependencies)
        if broken := next((each for each in needed if each.status is not Status.PASSED), None):
            why = f"it needs {broken.module}, which did not pass"
            skipped = replace(result, status=Status.SKIPPED, error=why, unchecked=broken.unchecked)
            self._end(installer, skipped)
            return
        started = time.monotonic()
        reused = installer.find(build)
        try:
            if not reused:
                self.watch.started(_task(result), "building", installer.log(build))
            installation = reused or installer.install(build)
        except StackgenError as error:
            self._fail(installer, build, error, time.monotonic() - started)
            return
        self.watch.ended(_task(result))
        self.results[installer, build] = replace(
            result,
            reused=bool(reused),
            installation=installation,
            log=installer.log(build),
            seconds=time.monotonic() - started,
        )

    def _check(self, installer: Installer, build: Build) -> None:
        result = self.results[installer, build]
        if not result.installation:
            return
        started = time.monotonic()
        self.watch.started(_task(result), "smoke-testing")
        smoke, error = check(installer, build, result.installation, self.checks)
        logs = (each.log for each in smoke if each.verdict is Verdict.FAILED)
        checked = replace(
            result,
            status=Status.FAILED if error else Status.PASSED,
            smoke=smoke,
            error=error,
            log=next(logs, result.log),
            seconds=round(result.seconds + time.monotonic() - started, 2),
        )
        self._end(installer, checked)

    def _fail(
        self, installer: Installer, build: Build, error: StackgenError, seconds: float = 0
    ) -> None:
        unchecked = error.exit_code is Exit.COULD_NOT_CHECK
        result = Result(
            build,
            installer.tool,
            installer.module(build),
            Status.SKIPPED if unchecked else Status.FAILED,
            error=str(error),
            log=getattr(error, "log", None),
            seconds=round(seconds, 2),
            unchecked=unchecked,
        )
        self._end(installer, result)

    def _end(self, installer: Installer, result: Result) -> None:
        self.results[installer, result.build] = result
        self.watch.ended(_task(result), result)


def _task(result: Result) -> str:
    return f"{result.tool} {result.module}"
