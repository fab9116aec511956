"""Compile and run smoke tests with only the installation's module loaded."""

import platform
import re
import shlex
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stackgen.building.diagnosis import BuildError, excerpt, read_log
from stackgen.building.smoke import copies
from stackgen.building.smoke.cases import SmokeCase, SmokeResult, SmokeVerdict
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.runtimes.environment import module_path_outside
from stackgen.runtimes.gpus import driver_on_library_path, find_gpus, lacks_unified_memory
from stackgen.store import Installation, Store
from stackgen.store.inventory import list_files
from stackgen.support.files import remove_dir, write_tree
from stackgen.support.processes import TimedOutError

_NO_DEVICE = 77
"""Automake's and CTest's exit code for a skipped test."""
_HELPERS = ("probe.c", "witness.c")
_NO_COMPILER = re.compile(
    r"Failed to find (nvcc|ROCm root)|No CMAKE_(CUDA|HIP)_COMPILER could be found"
    r"|Could not find (`nvcc`|nvcc)|Specify CUDA_TOOLKIT_ROOT_DIR"
)
_COPIES_SHOWN = 5
_WRITE_NOTHING = {"PYTHONDONTWRITEBYTECODE": "1"}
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
        log = store.new_log(name, installation.group)
        trial = _SmokeRun(case, installation, runtime, store, path, gpu, work, log)
        try:
            verdict, device, detail = trial.conduct(timeout)
        except (BuildError, TimedOutError) as error:
            verdict, device, detail = SmokeVerdict.FAILED, "", str(error)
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
class _SmokeRun:
    case: SmokeCase
    installation: Installation
    runtime: Runtime
    store: Store
    module_path: Sequence[Path]
    gpu: bool
    work: Path
    log: Path

    def conduct(self, timeout: float | None) -> tuple[SmokeVerdict, str, str]:
        case = self.case
        write_tree(self.work / "source", case.files)
        for folder in ("build", "tmp"):
            (self.work / folder).mkdir()
        if case.files and (lack := self._compile(timeout)):
            return SmokeVerdict.NOT_RUN, "", lack
        unrun = SmokeVerdict.COMPILED if case.files else SmokeVerdict.NOT_RUN
        if not case.run:
            self._check_copies()
            return unrun, "", "it has no command to run"
        code, output = self._run()
        self._check_copies()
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
        if not self._bash([f"{configure} && cmake --build . || exit", self._survey], timeout):
            return ""
        output = read_log(self.log)
        if self.case.device and not self.case.compiler_expected and _NO_COMPILER.search(output):
            return f"there is no {self.case.device.upper()} compiler"
        raise BuildError("it does not compile", excerpt(output))

    def _run(self) -> tuple[int, str]:
        lines = ['up=$(dirname "$PWD")']
        sees_gpus = bool(find_gpus()) and (self.gpu or not self.runtime.isolated)
        if self.case.device in ("cuda", "hip") and not sees_gpus:
            return _NO_DEVICE, ""
        if self.case.device or sees_gpus:
            here = Path(__file__).parent
            write_tree(self.work, {name: (here / name).read_bytes() for name in _HELPERS})
            lines += [
                "cc=$(command -v gcc || command -v cc)",
                '"$cc" -w -shared -fPIC -o ../witness.so ../witness.c -ldl',
            ]
            if self.case.device:
                probe = f'"$cc" -w -o ../probe ../probe.c -ldl && ../probe {self.case.device}'
                lines += [probe, f"[ $? != {_NO_DEVICE} ] || exit {_NO_DEVICE}"]
            watch = 'export LD_AUDIT="$up/witness.so" STACKGEN_WITNESS="$up/seen"'
            lines.append(f"[ ! -f ../witness.so ] || {watch}")
        launcher = f"mpirun -n {self.case.ranks} " if self.case.ranks else ""
        run = f"{copies.WATCH_COMPILERS} {launcher}bash -c {shlex.quote(self.case.run)}"
        lines += [f"{run} >../output 2>&1", "code=$?; unset LD_AUDIT", self._survey, "exit $code"]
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

    @cached_property
    def _files(self) -> list[str]:
        try:
            return list(list_files(self.store.outside(self.installation.prefix)))
        except OSError as error:
            raise BuildError(f"its installation cannot be read: {error.strerror}") from None

    @property
    def _survey(self) -> str:
        lines = copies.survey_lines(self.case.run, self.installation.package, self._files)
        return f"{{\n{lines}\n}} >../used 2>/dev/null; true"

    def _check_copies(self) -> None:
        own, file = self.installation, self.work / "used"
        survey = file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
        allowed = map(self.store.inside, (self.store.installations, self.work))
        if others := copies.other_copies(survey, own.package, self._files, own.prefix, allowed):
            raise BuildError(
                "it used another copy, and not the installation",
                "\n".join(others[:_COPIES_SHOWN]),
                "check that the build installs these files, in folders that its module makes known",
            )

    def _witnessed(self) -> tuple[SmokeVerdict, str, str]:
        seen = self.work / "seen"
        launches = (
            [line.partition(" ") for line in read_log(seen).splitlines()] if seen.exists() else []
        )
        for kind, verdict in (("gpu", SmokeVerdict.RAN_ON_GPU), ("cpu", SmokeVerdict.RAN_ON_CPU)):
            if names := dict.fromkeys(name.strip() for each, _, name in launches if each == kind):
                return verdict, ", ".join(names), ""
        detail = "no kernel was seen to start on a device" if self.case.device else ""
        return SmokeVerdict.RAN_ON_CPU, processor(), detail

    def _why_no_device(self, device: str) -> str:
        if self.case.device != "hip" and lacks_unified_memory(find_gpus()):
            return "there is no /dev/nvidia-uvm; run `nvidia-modprobe -u -c=0` as root"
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
        env = {"TMPDIR": str(inside / "tmp"), **self.installation.compilers}
        env["XDG_CACHE_HOME"] = str(inside / "tmp" / "cache")
        if not self.runtime.isolated:
            mounts.append(Mount(store.root))
            env["MODULEPATH"] = module_path_outside(store.root)
            if driver := driver_on_library_path():
                env["LD_LIBRARY_PATH"] = ":".join(map(str, driver))
        command = RuntimeCommand(
            shell.script(loads, *paths, *lines, module_path=self.module_path),
            cwd=inside / "build",
            env=env | _WRITE_NOTHING,
            mounts=[*mounts, store.mount(self.work, writable=True)],
            gpu=self.gpu,
            network=self.case.network,
            pass_env=self.case.pass_env,
            group=self.installation.group,
            confined=True,
        )
        return self.runtime.run(command, self.log, timeout)


def processor() -> str:
    """This machine's CPU, by its maker's name for it."""
    model = re.search(r"^model name\s*:\s*(.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()
