"""A smoke test as it is run, and what came of it."""

from enum import StrEnum
from pathlib import Path

from stackgen.model.installed import Device
from stackgen.store.records import JsonRecord


class SmokeVerdict(StrEnum):
    """How far a test got. Only a kernel that was seen to start on a GPU earns the first."""

    RAN_ON_GPU = "ran-on-gpu"
    RAN_ON_CPU = "ran-on-cpu"
    COMPILED = "compiled"
    NOT_RUN = "not-run"
    FAILED = "failed"


class SmokeCase(JsonRecord):
    """One test of one installation. It needs neither the recipe nor the site."""

    name: str
    files: dict[str, bytes] = {}
    """The CMake project, if there is one."""
    arguments: tuple[str, ...] = ()
    """CMake's arguments, each a quoted shell word."""
    run: str = ""
    expect: str = ""
    device: Device | None = None
    timeout: int = 600
    modules: tuple[str, ...] = ()
    """Modules of the tools that compile it, which are loaded before the installation's."""
    programs: tuple[Path, ...] = ()
    """Folders for PATH, for such tools as have no module."""
    compiler_expected: bool = False
    """Whether the build depends on the device's toolkit, so that its lack is a failure."""
    ranks: int | None = None
    """How many copies of the command `mpirun` starts."""
    pass_env: tuple[str, ...] = ()
    """The names of the caller's variables that it gets."""
    network: bool = False


class SmokeResult(JsonRecord):
    """One test's verdict."""

    name: str
    verdict: SmokeVerdict
    device: str = ""
    """The hardware that it ran on."""
    detail: str = ""
    """Why it failed, or why it did not run."""
    log: Path | None = None
    seconds: float = 0

    def without_output(self) -> "SmokeResult":
        """The same without what the test or its compiler printed, which may quote a secret."""
        return self.model_copy(update={"detail": self.detail.partition("\n")[0]})
