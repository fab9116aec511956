"""The steps that every build takes, on this machine or in a Slurm job: fetch, install, test.

Each returns results and raises nothing for a build that fails, so that the others can go on.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from stackgen.errors import Exit, StackgenError
from stackgen.install.checks import InstallationChecks, judge, smoke_result
from stackgen.install.installer import Installer
from stackgen.install.results import Result, Status
from stackgen.model.build import Build


def result_of(installer: Installer, build: Build, status: Status = Status.PASSED) -> Result:
    module, partition = installer.identity.module(build), installer.stack.partition
    has_secrets = installer.has_secrets(build)
    return Result(
        build, installer.tool, module, status, partition=partition, has_secrets=has_secrets
    )


def failure(installer: Installer, build: Build, error: StackgenError) -> Result:
    """A build that met an error. It is skipped, not failed, where it could not be tried."""
    unchecked = error.exit_code is Exit.COULD_NOT_CHECK
    result = result_of(installer, build, Status.SKIPPED if unchecked else Status.FAILED)
    return replace(result, error=str(error), log=getattr(error, "log", None), unchecked=unchecked)


def blocked(installer: Installer, build: Build, results: Mapping[Build, Result]) -> Result | None:
    """The build as skipped, if `results` has a dependency of it that did not pass."""
    for needed in filter(None, map(results.get, build.dependencies)):
        if needed.status is not Status.PASSED:
            error = f"it needs {needed.module}, which did not pass"
            skipped = result_of(installer, build, Status.SKIPPED)
            return replace(skipped, error=error, unchecked=needed.unchecked)
    return None


def fetch(installer: Installer, builds: Sequence[Build]) -> dict[Build, Result]:
    """Download the sources, and return the builds for which that failed."""
    from stackgen.tools.mirror.filling import prepare_mirror

    builds = [build for build in builds if not installer.finder.built(build)]
    with suppress(StackgenError):
        installer.builder.fetch(builds, prepare_mirror)
        return {}
    failed = {}
    for build in builds:
        try:
            installer.builder.fetch([build], prepare_mirror)
        except StackgenError as error:
            failed[build] = failure(installer, build, error)
    return failed


def install(installer: Installer, build: Build) -> Result:
    """Install a build whose dependencies have passed, unless the store has it."""
    started, reused = time.monotonic(), bool(installer.finder.built(build))
    try:
        made, log = installer.install(build), installer.log(build)
        if installer.store.seen_at:
            # In the cache of `stackgen build`, this date is what clean-up goes by.
            os.utime(installer.store.folder(made.key))
        result = replace(result_of(installer, build), installation=made, log=log)
    except StackgenError as error:
        result = failure(installer, build, error)
    return replace(result, reused=reused, seconds=round(time.monotonic() - started, 2))


def test(installer: Installer, result: Result, checks: InstallationChecks) -> Result:
    """Run the smoke tests of an installed build, and judge it by them."""
    assert result.installation
    if result.installation.key in checks.passed:
        return replace(result, smoke=checks.passed[result.installation.key])
    started, cases = time.monotonic(), installer.smoke_cases(result.build)
    smoke = tuple(smoke_result(installer, case, result.installation, checks) for case in cases)
    any_for_device = checks.require_gpu and any(
        case.device for build in installer.builds for case in build.steps.smoke
    )
    status, error, log = judge(
        cases, smoke, require_gpu=checks.require_gpu, any_for_device=any_for_device
    )
    seconds = round(result.seconds + time.monotonic() - started, 2)
    log = log or result.log
    return replace(result, status=status, smoke=smoke, error=error, log=log, seconds=seconds)
