"""What an installation's files show of the code that is in it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stackgen.building.inspection.elf import read_binary

_SHARED_LIBRARY = re.compile(r"\.so(\.[\d.]+)?$")
_DISTRIBUTION = re.compile(r"([\w.]+)-([^-]+)(?:-py.+)?\.(?:dist-info|egg-info|egg)")
_METADATA = (".dist-info", ".egg-info", ".egg")
_OF_THE_TOOLS = ("easybuild", ".spack")


@dataclass
class Distributions:
    """The names and versions of the Python packages in an installation."""

    own: list[tuple[str, str]] = field(default_factory=list)
    """Those in its own `site-packages`."""
    others: list[tuple[str, str]] = field(default_factory=list)
    """Those anywhere else, as in a virtual environment or inside another package."""
    is_whole: bool = True
    """Whether every folder could be read."""


def distributions_in(prefix: Path) -> Distributions:
    def unreadable(error: OSError) -> None:
        found.is_whole &= not isinstance(error, PermissionError)

    found = Distributions()
    own = {file.name for file in prefix.glob("lib*/python*/*-packages/*-*")}
    every: set[str] = set()
    for folder, folders, files in os.walk(prefix, onerror=unreadable):
        every.update(name for name in (*folders, *files) if name.endswith(_METADATA))
        skipped = ("__pycache__", *(_OF_THE_TOOLS if folder == str(prefix) else ()))
        folders[:] = [name for name in folders if name not in skipped]
    for names, pairs in ((own, found.own), (every - own, found.others)):
        pairs += [(e[1], e[2]) for e in map(_DISTRIBUTION.fullmatch, sorted(names)) if e]
    return found


def kinds_in(prefix: Path) -> set[str]:
    """Which of `shared`, `static`, `headers` and `programs` are installed."""
    folders = {"headers": "include", "programs": "bin"}
    kinds = {kind for kind, name in folders.items() if _names_in(prefix / name)}
    for folder in (prefix / "lib", prefix / "lib64", *prefix.glob("lib/*-linux-gnu*")):
        files = _names_in(folder)
        kinds |= {"static" for file in files if file.endswith(".a")}
        kinds |= {"shared" for file in files if _SHARED_LIBRARY.search(file)}
    return kinds


def has_static_program(prefix: Path) -> bool:
    """Whether a command is compiled code that loads no library."""
    folder = prefix / "bin"
    for name in _names_in(folder):
        with suppress(OSError):
            binary = read_binary(folder, name) if (folder / name).is_file() else None
            if binary and not (binary.damage or binary.interpreter or binary.needed):
                return True
    return False


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
