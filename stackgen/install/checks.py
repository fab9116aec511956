"""Run an installation's smoke tests, and judge it by their verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stackgen.building.smoke import SmokeCase, SmokeResult, SmokeVerdict, processor, run_smoke
from stackgen.install.installer import Installer
from stackgen.install.results import Status
from stackgen.runtimes.gpus import find_gpus
from stackgen.store import Installation
from stackgen.support.digests import digest
from stackgen.support.files import replace_file
from stackgen.support.locks import locked

_BEST_FIRST = (
    SmokeVerdict.RAN_ON_GPU,
    SmokeVerdict.RAN_ON_CPU,
    SmokeVerdict.COMPILED,
    SmokeVerdict.NOT_RUN,
)


@dataclass(frozen=True)
class InstallationChecks:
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


def judge(
    cases: Sequence[SmokeCase],
    smoke: Sequence[SmokeResult],
    *,
    require_gpu: bool = False,
    any_for_device: bool = True,
    before: Sequence[SmokeResult] = (),
    has_gpu: bool = True,
) -> tuple[Status, str, Path | None]:
    """Whether the verdicts are good enough, why not, and the log of the first test that failed.

    Each test must get as far as it did `before`, since a broken driver often fails no test.
    `any_for_device` says whether any test of the whole run is meant for a device: a library for
    the CPU can pass `require_gpu` beside GPU libraries, but cannot satisfy it alone.
    """
    earlier = {test.name: test.verdict for test in before}
    required = {case.name for case in cases if case.device and require_gpu}
    failed, untried = [], []
    for test in smoke:
        name, seen = f"smoke test {test.name}", test.detail or test.device
        was = earlier.get(test.name, SmokeVerdict.NOT_RUN)
        if test.verdict is SmokeVerdict.FAILED:
            failed.append(f"{name}: {test.detail}")
        elif test.name in required and test.verdict is not SmokeVerdict.RAN_ON_GPU:
            failed.append(f"{name}: --require-gpu, and the verdict is {test.verdict} ({seen})")
        elif _BEST_FIRST.index(test.verdict) > _BEST_FIRST.index(was):
            text = f"{name}: {was} when it was deployed, and now {test.verdict}"
            if was is SmokeVerdict.RAN_ON_GPU and not has_gpu:
                untried.append(f"{text}; this machine shows no GPU, so test on a GPU node")
            else:
                failed.append(f"{text} ({seen})")
    used_gpu = any(test.verdict is SmokeVerdict.RAN_ON_GPU for test in smoke)
    if require_gpu and not (any_for_device or used_gpu):
        failed.append("--require-gpu, and no smoke test uses a GPU")
    status = Status.FAILED if failed else Status.SKIPPED if untried else Status.PASSED
    log = next((test.log for test in smoke if test.verdict is SmokeVerdict.FAILED), None)
    return status, "\n".join([*failed, *untried]), log


def smoke_result(
    installer: Installer, case: SmokeCase, installation: Installation, checks: InstallationChecks
) -> SmokeResult:
    """Run one test, unless `checks` allows an earlier verdict to stand."""
    runtime, store = installer.runtime, installer.store
    if not checks.smoke:
        return SmokeResult(
            name=case.name, verdict=SmokeVerdict.NOT_RUN, detail="smoke tests are off"
        )
    gpu = checks.gpu or checks.require_gpu
    timeout = installer.identity.settings.timeout

    def run() -> SmokeResult:
        return run_smoke([case], installation, runtime, store, gpu=gpu, timeout=timeout)[0]

    if not checks.reuse_verdicts or (find_gpus() and (gpu or not runtime.isolated)):
        return run()
    machine = (runtime.name, processor(), bool(find_gpus()))
    inputs = digest(installation.model_dump_json(), case.model_dump_json(), machine)
    file = store.root / "verdicts" / f"{installation.key}.{inputs}.json"
    with locked(file, runtime.cancelled):
        if file.exists():
            return SmokeResult.model_validate_json(file.read_bytes())
        result = run()
        if result.verdict is not SmokeVerdict.FAILED:
            replace_file(file, result.model_dump_json())
        return result
