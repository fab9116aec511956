"""What a runtime is asked to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

PRIVATE = Path("/.stackgen")
"""Where a container finds the files that stackgen itself brings."""


@dataclass(frozen=True)
class Mount:
    """A file or folder of this machine that a container can see."""

    source: Path
    target: Path | None = None
    """Its path in the container, where that is not the same."""
    writable: bool = False

    @property
    def inside(self) -> Path:
        return self.target or self.source


@dataclass(frozen=True)
class RuntimeCommand:
    """A program and everything that it may reach. Its paths are the container's."""

    argv: Sequence[str]
    cwd: Path = Path("/")
    env: Mapping[str, str] = field(default_factory=dict)
    mounts: Sequence[Mount] = ()
    gpu: bool = False
    network: bool = False
    pass_env: Sequence[str] = ()
    """The names of the caller's variables that it gets too."""
    group: str | None = None
    """A licence group, which a container knows as its user's primary group."""
    confined: bool = False
    """Whether it can write only to its writable mounts and temporary folders, on the host too."""
