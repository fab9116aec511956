"""The interface of every runtime, and the one that is no container at all."""

import os
import platform
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Event
from typing import ClassVar

from stackgen.errors import UnavailableError
from stackgen.runtimes.command import Command
from stackgen.support.processes import Launch, supervise


class Runtime(ABC):
    """Somewhere to run commands."""

    name: ClassVar[str]
    isolated: ClassVar[bool]
    image_id: str
    """Changes whenever the system that the commands see has changed."""

    def __init__(self) -> None:
        self.cancelled = Event()
        """Set it to stop the commands of every thread; each then raises KeyboardInterrupt."""

    @abstractmethod
    def _launch(self, command: Command, interactive: bool) -> AbstractContextManager[Launch]: ...

    def run(self, command: Command, log: Path, timeout: float | None = None) -> int:
        """Append the command's output to `log`, and return its exit code."""
        with self._launch(command, False) as launch, log.open("ab") as output:
            return supervise(launch, output, timeout, self.cancelled)

    def capture(self, command: Command, timeout: float | None = None) -> tuple[int, str]:
        """The command's exit code and output."""
        with tempfile.NamedTemporaryFile() as log:
            code = self.run(command, Path(log.name), timeout)
            return code, log.read().decode(errors="replace")

    def check(self) -> None:
        """Fail now, and as the machine's fault, if nothing can be run here."""
        code, output = self.capture(Command(["bash", "-c", "true"]))
        if code:
            raise UnavailableError(
                f"{self.name} cannot run bash:\n{output.strip()}\n"
                "run `stackgen doctor`, or choose another --runtime"
            )

    def interact(self, command: Command) -> int:
        """Run the command on the user's terminal."""
        with self._launch(command, True) as launch:
            return subprocess.call(launch.argv, env=launch.env, cwd=launch.cwd)


class Host(Runtime):
    """This machine as it is, with the user's environment, files and network."""

    name = "host"
    isolated = False

    def __init__(self) -> None:
        super().__init__()
        # A minor update of the system leaves the installations usable; a major one may not.
        system = platform.freedesktop_os_release()
        major = system.get("VERSION_ID", "").partition(".")[0]
        self.image_id = f"host-{system['ID']}{major}-{platform.machine()}"

    @contextmanager
    def _launch(self, command: Command, interactive: bool) -> Iterator[Launch]:
        yield Launch(command.argv, {**os.environ, **command.env}, command.cwd)
