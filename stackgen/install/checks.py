"""Judge one installation by its smoke tests."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stackgen.install.installer import Installer
from stackgen.install.smoke import (
    SmokeCase,
    SmokeResult,
    Verdict,
    processor,
    run_smoke,
    short_of_gpu,
)
from stackgen.install.store import FORMAT, Installation
from stackgen.model.build import Build
from stackgen.runtimes.gpus import find_gpus
from stackgen.support.digests import digest
from stackgen.support.files import replace_file
from stackgen.support.locks import locked


@dataclass(frozen=True)
class Checks:
    """What is asked of each installation."""

    gpu: bool = False
    """Whether the smoke tests get this machine's GPUs."""
    require_gpu: bool = False
    """Whether a test that is meant for a device fails unless it runs on a GPU."""
    smoke: bool = True
    reuse_verdicts: bool = True
    """Whether an unchanged test that passed without a GPU in view is spared another run."""
    passed: Mapping[str, tuple[SmokeResult, ...]] = field(default_factory=dict)
    """The verdicts of installations that are not to be tested again, by key."""


def check(
    installer: Installer, build: Build, installation: Installation, checks: Checks
) -> tuple[tuple[SmokeResult, ...], str]:
    """The verdicts, and why they are not good enough if they are not."""
    if installation.key in checks.passed:
        return checks.passed[installation.key], ""
    cases = installer.smoke_cases(build)
    results = tuple(_result(installer, case, installation, checks) for case in cases)
    faults = [
        f"smoke test {each.name}: {each.detail}"
        for each in results
        if each.verdict is Verdict.FAILED
    ]
    if checks.require_gpu:
        faults += [
            f"smoke test {each.name}: --require-gpu, and the verdict is {each.verdict} "
            f"({each.detail or each.device})"
            for each in short_of_gpu(cases, results)
            if each.verdict is not Verdict.FAILED
        ]
        # A library for the CPU can pass beside GPU libraries, but cannot satisfy the flag alone.
        meant = any(test.device for each in installer.builds for test in each.steps.smoke)
        if not (meant or any(each.verdict is Verdict.RAN_ON_GPU for each in results)):
            faults.append("--require-gpu, and no smoke test uses a GPU")
    return results, "\n".join(faults)


def _result(
    installer: Installer, case: SmokeCase, installation: Installation, checks: Checks
) -> SmokeResult:
    runtime, store = installer.runtime, installer.store
    if not checks.smoke:
        return SmokeResult(name=case.name, verdict=Verdict.NOT_RUN, detail="smoke tests are off")
    gpu = checks.gpu or checks.require_gpu
    timeout = installer.settings.timeout

    def run() -> SmokeResult:
        return run_smoke([case], installation, runtime, store, gpu=gpu, timeout=timeout)[0]

    if not checks.reuse_verdicts or (find_gpus() and (gpu or not runtime.isolated)):
        return run()
    machine = (runtime.name, processor(), bool(find_gpus()))
    inputs = digest(FORMAT, installation.model_dump_json(), case.model_dump_json(), machine)
    file = store.root / "verdicts" / f"{installation.key}.{inputs}.json"
    with locked(file, runtime.cancelled):
        if file.exists():
            return SmokeResult.model_validate_json(file.read_bytes())
        result = run()
        if result.verdict is not Verdict.FAILED:
            replace_file(file, result.model_dump_json())
        return result
