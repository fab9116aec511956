"""The interface of every runtime."""

import subprocess
import tempfile
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event
from typing import ClassVar

from stackgen.errors import UnavailableError
from stackgen.runtimes.command import RuntimeCommand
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
    def _launch(
        self, command: RuntimeCommand, interactive: bool
    ) -> AbstractContextManager[Launch]: ...

    def can_isolate(self, command: RuntimeCommand) -> bool:
        """Whether the command is kept off the network, and to its own folders, if it asks."""
        return True

    def run(self, command: RuntimeCommand, log: Path, timeout: float | None = None) -> int:
        """Append the command's output to `log`, and return its exit code."""
        with self._launch(command, False) as launch, log.open("ab") as output:
            return supervise(launch, output, timeout, self.cancelled)

    def capture(self, command: RuntimeCommand, timeout: float | None = None) -> tuple[int, str]:
        """The command's exit code and output."""
        with tempfile.NamedTemporaryFile() as log:
            code = self.run(command, Path(log.name), timeout)
            return code, log.read().decode(errors="replace")

    def check(self) -> None:
        """Fail now, and as the machine's fault, if nothing can be run here."""
        code, output = self.capture(RuntimeCommand(["bash", "-c", "true"]))
        if code:
            raise UnavailableError(
                f"{self.name} cannot run bash:\n{output.strip()}\n"
                "run `stackgen doctor`, or choose another --runtime"
            )

    def interact(self, command: RuntimeCommand) -> int:
        """Run the command on the user's terminal."""
        with self._launch(command, True) as launch:
            return subprocess.call(launch.argv, env=launch.env, cwd=launch.cwd)
