"""What reading and importing say about each file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from stackgen.errors import InputError, Problem
from stackgen.model.fields import Tool
from stackgen.model.origin import Origin

Status = Literal["complete", "partial", "failed"]

FOR_OTHER_MACHINES = "what it says for other machines or environments"
FOR_OTHER_PROCESSORS = "rebased, it keeps only the source for this processor family"


@dataclass(frozen=True, order=True, slots=True)
class ImportNote:
    """Something about one line of an imported file; line 0 is the whole file."""

    line: int
    reason: str
    text: str = ""
    """The line as it was typed."""


@dataclass(frozen=True, slots=True)
class ListedSource:
    """Something that an easyconfig or a Spack package downloads."""

    package: str
    """The name as a recipe's folder would have it."""
    version: str
    origin: Origin
    """Its `sha256` is the first of `checksums` that is one."""
    checksums: tuple[tuple[str, str], ...]
    """Each algorithm, by its name in `hashlib`, and digest. A download may match any one."""
    file: Path
    line: int
    kind: Literal["source", "extension", "resource", "patch"] = "source"

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.origin.url, *self.origin.mirrors) if self.origin.url else ()


@dataclass(frozen=True, slots=True)
class FileReport:
    """What became of one file."""

    path: Path
    tool: Tool
    package: str = ""
    """The recipe's folder; empty for a file that failed."""
    error: Problem | None = None
    left_behind: tuple[ImportNote, ...] = ()
    """What the file says and the project does not. Without any, it is lossless for its tool."""
    obstacles: tuple[ImportNote, ...] = ()
    """Why the other tool cannot build it. Without any, it is portable."""
    environment: Mapping[str, str | None] = field(default_factory=dict)
    """The variables and facts of this machine that it asked for; None for one that was not set."""
    gpu_obstacles: tuple[ImportNote, ...] = ()
    """Why the other tool cannot make its GPU builds, though it can make the default build."""

    @property
    def open_lines(self) -> tuple[ImportNote, ...]:
        """What is left behind, and may be missing from a build on this machine."""
        harmless = (FOR_OTHER_MACHINES, FOR_OTHER_PROCESSORS)
        return tuple(each for each in self.left_behind if each.reason not in harmless)

    @property
    def reasons(self) -> tuple[ImportNote, ...]:
        """All that keeps it from being portable."""
        return (*self.obstacles, *self.left_behind)

    @property
    def status(self) -> Status:
        return "failed" if self.error else "partial" if self.left_behind else "complete"

    @property
    def lossless(self) -> bool:
        return self.status == "complete"

    @property
    def portable(self) -> bool:
        return self.lossless and not self.obstacles


def tool_of(file: Path) -> Tool:
    """The tool that an easyconfig or a `package.py` belongs to."""
    return "easybuild" if file.suffix == ".eb" else "spack"


def failure(path: Path, error: InputError) -> FileReport:
    """The report of a file that could not be imported."""
    return FileReport(path, tool_of(path), error=replace(error.problems[0], file=str(path)))
