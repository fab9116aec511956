"""The installation under inspection, with what several checks need to know of it."""

import mmap
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stackgen.building.inspection.files import ClassifiedFiles, sort_files
from stackgen.building.inspection.session import InspectionSession
from stackgen.model.build import Build, with_dependencies
from stackgen.runtimes.command import PRIVATE

if TYPE_CHECKING:
    from stackgen.building.inspection.elf import ElfBinary

_MAX_TEXT_BYTES = 16 << 20
_TEMPORARY = ("/tmp/", "/var/tmp/", "/dev/shm/")


@dataclass
class InspectionSubject:
    """An installation. A `name` is a path relative to it, and a `path` is one that users see."""

    build: Build
    folder: Path
    """Where this process finds it."""
    prefix: Path
    """Where users find it."""
    work: Path
    """Where it was built, as the build saw that folder."""
    session: InspectionSession

    @cached_property
    def files(self) -> ClassifiedFiles:
        return sort_files(self.folder)

    @cached_property
    def binaries(self) -> list["ElfBinary"]:
        """The ELF files that are for this kind of machine."""
        if not self.files.elf:
            return []
        # Importing the ELF library takes longer than all of a small package's inspection.
        from stackgen.building.inspection.elf import read_binary

        return list(filter(None, (read_binary(self.folder, name) for name in self.files.elf)))

    @cached_property
    def by_base_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in sorted(self.files.names):
            index[name.rpartition("/")[2]].append(name)
        return dict(index)

    @cached_property
    def provided_prefixes(self) -> list[str]:
        """Those of the site's software that the build or its dependencies use."""
        links = (link for each in with_dependencies([self.build]) for link in each.links)
        prefixes = (link.provided.prefix for link in links if link.provided)
        return list(dict.fromkeys(os.path.normpath(each) for each in prefixes if each))

    @cached_property
    def build_paths(self) -> re.Pattern[str]:
        """Matches a path in the folders that only the build had."""
        folders = {str(self.work), str(PRIVATE)}
        if not self.session.runtime.isolated:
            folders.add(os.path.realpath(self.work))
        start = "|".join(map(re.escape, sorted(folders)))
        return re.compile(rf"(?:{start})(?![\w.+-])[^\s\"';:,)>]*")

    def is_private(self, path: str) -> bool:
        """Whether `path` is the build's alone, or in the Python environment of stackgen itself."""
        is_own = sys.prefix != sys.base_prefix and sys.prefix not in self.provided_prefixes
        in_own = is_own and not self.holds(path) and path.startswith(f"{sys.prefix}/")
        return in_own or bool(self.build_paths.match(path))

    def is_temporary(self, path: str) -> bool:
        """Whether `path` is in a node's temporary folder, and the site's software is not."""
        path = os.path.normpath(path)
        kept = (*self._spellings, *(f"{each}/" for each in self.provided_prefixes))
        folders = (each for each in _TEMPORARY if path.startswith(each))
        return any(not any(own.startswith(each) for own in kept) for each in folders)

    def path(self, name: str) -> str:
        return f"{self.prefix}/{name}"

    def holds(self, path: str) -> bool:
        """Whether `path` is the installation's folder, or lies in it."""
        return f"{os.path.normpath(path)}/".startswith(self._spellings)

    def text(self, name: str) -> str:
        """A file's text. Only data is longer than the part that is read."""
        with open(f"{self.folder}/{name}", "rb") as file:
            return os.fsdecode(file.read(min(os.fstat(file.fileno()).st_size, _MAX_TEXT_BYTES)))

    def mentioning(self, word: str, names: Iterable[str]) -> Iterator[str]:
        """Those of the files that have `word` among their bytes."""
        for name in (each for each in names if os.path.getsize(f"{self.folder}/{each}")):
            with (
                open(f"{self.folder}/{name}", "rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
            ):
                if content.find(os.fsencode(word)) >= 0:
                    yield name

    @cached_property
    def _spellings(self) -> tuple[str, ...]:
        real = self.prefix if self.session.runtime.isolated else self.prefix.resolve()
        return f"{self.prefix}/", f"{real}/"
