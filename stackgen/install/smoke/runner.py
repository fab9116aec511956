"""Compile and run smoke tests with only the installation's module loaded."""

import platform
import re
import shlex
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from stackgen.install.diagnosis import BuildError, excerpt, read_log
from stackgen.install.smoke.cases import SmokeCase, SmokeResult, Verdict
from stackgen.install.store import Installation, Store
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import Command, Mount
from stackgen.runtimes.gpus import find_gpus
from stackgen.support.files import remove_dir, write_tree
from stackgen.support.processes import TimedOutError

_NO_DEVICE = 77
"""Automake's and CTest's exit code for a skipped test."""
_HELPERS = ("probe.c", "witness.c")
_NO_COMPILER = re.compile(
    r"Failed to find (nvcc|ROCm root)|No CMAKE_(CUDA|HIP)_COMPILER could be found"
    r"|Could not find (`nvcc`|nvcc)|Specify CUDA_TOOLKIT_ROOT_DIR"
)
_DEVICES = {"cuda": "NVIDIA GPU", "hip": "AMD GPU", "opencl": "OpenCL device"}


def run_smoke(
    cases: Iterable[SmokeCase],
    installation: Installation,
    runtime: Runtime,
    store: Store,
    *,
    gpu: bool = False,
    timeout: float | None = None,
    module_path: Sequence[Path] | None = None,
) -> tuple[SmokeResult, ...]:
    """Run each test. `timeout` limits its compilation, and the case's own limits its run.

    `module_path` replaces the staging folders, so that a published module can be tested.
    """
    results = []
    store.work.mkdir(parents=True, exist_ok=True)
    path = installation.module_path if module_path is None else tuple(module_path)
    for case in cases:
        started = time.monotonic()
        name = f"{installation.key}.{case.name}"
        work = Path(tempfile.mkdtemp(prefix=f"{name}.", dir=store.work))
        trial = _Trial(case, installation, runtime, store, path, gpu, work, store.new_log(name))
        try:
            verdict, device, detail = trial.conduct(timeout)
        except (BuildError, TimedOutError) as error:
            verdict, device, detail = Verdict.FAILED, "", str(error)
        finally:
            remove_dir(work)
        results.append(
            SmokeResult(
                name=case.name,
                verdict=verdict,
                device=device,
                detail=detail,
                log=trial.log,
                seconds=round(time.monotonic() - started, 2),
            )
        )
    return tuple(results)


@dataclass(frozen=True)
class _Trial:
    case: SmokeCase
    installation: Installation
    runtime: Runtime
    store: Store
    module_path: Sequence[Path]
    gpu: bool
    work: Path
    log: Path

    def conduct(self, timeout: float | None) -> tuple[Verdict, str, str]:
        case = self.case
        write_tree(self.work / "source", case.files)
        for folder in ("build", "tmp"):
            (self.work / folder).mkdir()
        if case.files and (lack := self._compile(timeout)):
            return Verdict.NOT_RUN, "", lack
        unrun = Verdict.COMPILED if case.files else Verdict.NOT_RUN
        if not case.run:
            return unrun, "", "it has no command to run"
        code, output = self._run()
        if case.device and code == _NO_DEVICE:
            return unrun, "", self._why_no_device(_DEVICES[case.device])
        if code:
            raise BuildError(f"`{case.run}` exited with {code}", excerpt(output))
        if not re.search(case.expect, output, re.MULTILINE):
            raise BuildError(f'the output does not match "{case.expect}"', excerpt(output))
        return self._witnessed()

    def _compile(self, timeout: float | None) -> str:
        """Build the project. Returns what this system lacks, if that is why it cannot be built."""
        configure = " ".join(["cmake -S ../source -B .", *self.case.arguments])
        if not self._bash([f"{configure} && cmake --build ."], timeout):
            return ""
        output = read_log(self.log)
        if self.case.device and not self.case.compiler_expected and _NO_COMPILER.search(output):
            return f"there is no {self.case.device.upper()} compiler"
        raise BuildError("it does not compile", excerpt(output))

    def _run(self) -> tuple[int, str]:
        lines = []
        sees_gpus = bool(find_gpus()) and (self.gpu or not self.runtime.isolated)
        if self.case.device in ("cuda", "hip") and not sees_gpus:
            return _NO_DEVICE, ""
        if self.case.device or sees_gpus:
            here = Path(__file__).parent
            write_tree(self.work, {name: (here / name).read_bytes() for name in _HELPERS})
            lines += [
                'cc=$(command -v gcc || command -v cc); up=$(dirname "$PWD")',
                '"$cc" -w -shared -fPIC -o ../witness.so ../witness.c -ldl',
            ]
            if self.case.device:
                probe = f'"$cc" -w -o ../probe ../probe.c -ldl && ../probe {self.case.device}'
                lines += [probe, f"[ $? != {_NO_DEVICE} ] || exit {_NO_DEVICE}"]
            watch = 'export LD_AUDIT="$up/witness.so" STACKGEN_WITNESS="$up/seen"'
            lines.append(f"[ ! -f ../witness.so ] || {watch}")
        lines.append(f"exec bash -c {shlex.quote(self.case.run)} >../output 2>&1")
        file = self.work / "output"
        try:
            code = self._bash(lines, self.case.timeout)
        finally:
            # Only the program's own words may match `expect`; the log is all there is otherwise.
            output = read_log(file if file.exists() else self.log)
            if file.exists():
                with self.log.open("a", encoding="utf-8") as log:
                    log.write(f"$ {self.case.run}\n{output}")
        return code, output

    def _witnessed(self) -> tuple[Verdict, str, str]:
        seen = self.work / "seen"
        launches = (
            [line.partition(" ") for line in read_log(seen).splitlines()] if seen.exists() else []
        )
        for kind, verdict in (("gpu", Verdict.RAN_ON_GPU), ("cpu", Verdict.RAN_ON_CPU)):
            if names := dict.fromkeys(name.strip() for each, _, name in launches if each == kind):
                return verdict, ", ".join(names), ""
        detail = "no kernel was seen to start on a device" if self.case.device else ""
        return Verdict.RAN_ON_CPU, processor(), detail

    def _why_no_device(self, device: str) -> str:
        hidden = find_gpus() and self.runtime.isolated and not self.gpu
        return f"no {device} in the container without --gpu" if hidden else f"there is no {device}"

    def _bash(self, lines: Sequence[str], timeout: float | None) -> int:
        store, inside = self.store, self.store.inside(self.work)
        paths = map(shell.first_on_path, self.case.programs)
        loads = shell.only_modules([*self.case.modules, self.installation.module])
        # The whole store, as users see it, and the folders of published modules.
        ours = [each for each in self.module_path if each.is_relative_to(store.inside(store.root))]
        folders = {store.installations, *map(store.outside, ours)}
        mounts: list[Mount] = [
            store.mount(folder)
            for folder in folders
            if folder.exists() and store.installations not in folder.parents
        ]
        command = Command(
            shell.script(loads, *paths, *lines, module_path=self.module_path),
            cwd=inside / "build",
            env={"TMPDIR": str(inside / "tmp"), **self.installation.compilers},
            mounts=[*mounts, store.mount(self.work, writable=True)],
            gpu=self.gpu,
        )
        return self.runtime.run(command, self.log, timeout)


def processor() -> str:
    """This machine's CPU, by its maker's name for it."""
    model = re.search(r"^model name\s*:\s*(.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()
