"""An installation's files, sorted by their first bytes into the kinds that the checks look at."""

import os
import re
import stat
from dataclasses import dataclass, field
from pathlib import Path

from stackgen.store.inventory import list_files

COMMAND = re.compile(r"s?bin/[^/]+")
"""A file that users start by its name."""
_HEAD_BYTES = 1024
# What a package's own tests work on is often broken on purpose.
_TEST_DATA = re.compile(r"(^|/)(tests?|test[-_]?(data|suite|files)|fixtures)/")
_DOCUMENTS = re.compile(r"(^|/)(docs?|man|info|examples?|samples?|demos?|tutorials?|templates?)/")


@dataclass
class ClassifiedFiles:
    """Paths relative to the installation."""

    names: set[str] = field(default_factory=set)
    """Every file and link. The other fields leave out test data."""
    commands: set[str] = field(default_factory=set)
    """The files in `bin` and `sbin`, and those that links there lead to."""
    links: list[str] = field(default_factory=list)
    elf: list[str] = field(default_factory=list)
    archives: list[str] = field(default_factory=list)
    """Static libraries."""
    thin_archives: list[str] = field(default_factory=list)
    """Static libraries that hold only the paths of their members."""
    texts: list[str] = field(default_factory=list)
    """Without documents and examples, which are read and not run."""
    scripts: set[str] = field(default_factory=set)
    """The texts that start with `#!`."""
    executable: set[str] = field(default_factory=set)


def sort_files(prefix: Path) -> ClassifiedFiles:
    """Read the start of each file once."""
    files, start = ClassifiedFiles(), f"{prefix}/"
    names = list(list_files(prefix))
    files.names, top = set(names), os.path.realpath(prefix)
    commands = filter(COMMAND.fullmatch, names)
    files.commands = {os.path.realpath(f"{top}/{n}").removeprefix(f"{top}/") for n in commands}
    for name in names:
        if _TEST_DATA.search(name) and name not in files.commands:
            continue
        mode = os.lstat(start + name).st_mode
        if stat.S_ISLNK(mode):
            files.links.append(name)
        if not stat.S_ISREG(mode):
            continue
        if mode & stat.S_IXUSR:
            files.executable.add(name)
        with open(start + name, "rb", buffering=0) as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith(b"\x7fELF"):
            files.elf.append(name)
        elif head.startswith(b"!<arch>\n"):
            files.archives.append(name)
        elif head.startswith(b"!<thin>\n"):
            files.thin_archives.append(name)
        elif b"\0" not in head and not _DOCUMENTS.search(name):
            files.texts.append(name)
            if head.startswith(b"#!"):
                files.scripts.add(name)
    return files
