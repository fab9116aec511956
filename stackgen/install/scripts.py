"""Installed scripts that could not start."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from stackgen.install.inventory import list_files

_READ = 4096


def interpreter_line_limit() -> int:
    """The longest `#!` line that this kernel reads whole."""
    release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    return 255 if release >= (5, 1) else 127


def script_faults(prefix: Path, forbidden: Sequence[Path]) -> Iterator[str]:
    """Each executable whose `#!` line is too long, or names a program in a `forbidden` folder."""
    limit = interpreter_line_limit()
    for name in list_files(prefix):
        path = prefix / name
        if path.is_symlink() or not (path.is_file() and os.access(path, os.X_OK)):
            continue
        with path.open("rb") as file:
            line = file.readline(_READ).rstrip()
        if not (line.startswith(b"#!") and (words := line[2:].split())):
            continue
        program = Path(os.fsdecode(words[0]))
        if len(line) > limit:
            yield f"{name}: its #! line has {len(line)} bytes, and the kernel reads only {limit}"
        elif any(program.is_relative_to(folder) for folder in forbidden):
            yield f"{name}: its #! line names {program}, which users will not have"
