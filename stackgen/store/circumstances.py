"""What can change a build, yet should not rebuild a centre by itself.

An installation that was made under other circumstances than today's is stale.
"""

import glob
import os
import socket
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from stackgen.store.records import JsonRecord
from stackgen.support.digests import digest
from stackgen.support.files import list_folder, read_file

_WATCHED_FOLDERS = ("bin", "sbin", "include", "lib", "lib64", "libexec", "share")

Kind = Literal["files", "setting", "prefix", "branch"]


class ExternalInput(JsonRecord):
    """A hook, an easyblock, some configuration, a provided prefix or the head of a branch."""

    kind: Kind
    name: str
    """What people call it, as in "the hook" or "zlib"."""
    path: str = ""
    """The prefix, or a pattern for the files."""
    fingerprint: str = ""
    at_run_time: bool = False
    is_reported: bool = False
    """Whether only the tool itself names it, as behind a site's wrapper."""

    def __str__(self) -> str:
        if self.kind == "prefix":
            return f"the provided {self.name} in {self.path}"
        return f"{self.name} {self.path}".rstrip()


class ExternalInputs(JsonRecord):
    """Those of one installation, and who saw them where."""

    user: int | None = None
    """Only this admin's configuration of the tool is compared with the recorded one."""
    host: str = ""
    """Other kinds of node may lack a provided prefix."""
    items: tuple[ExternalInput, ...] = ()

    @classmethod
    def here(cls, items: Iterable[ExternalInput]) -> "ExternalInputs":
        return cls(user=os.getuid(), host=socket.gethostname(), items=tuple(items))


class Fingerprints:
    """Files and prefixes as they are on this machine. Each is read once."""

    def __init__(self) -> None:
        self._known: dict[tuple[Kind, str], str] = {}

    def now(self, item: ExternalInput) -> str:
        """Empty where there is nothing. Raises `OSError` where this user cannot tell."""
        if (key := (item.kind, item.path)) not in self._known:
            read = _of_prefix if item.kind == "prefix" else _of_files
            self._known[key] = read(item.path)
        return self._known[key]

    def taken(self, item: ExternalInput) -> ExternalInput:
        """`item` with its fingerprint, if it names something on this machine."""
        return item.model_copy(update={"fingerprint": self.now(item)}) if item.path else item


def _of_files(pattern: str) -> str:
    if not glob.has_magic(folder := os.path.dirname(pattern)) and not os.access(folder, os.X_OK):
        list_folder(Path(folder))  # `glob` would find nothing in a folder that is closed.
    files = sorted(each for each in glob.glob(pattern) if os.path.isfile(each))
    return digest(files, *map(read_file, files)) if files else ""


def _of_prefix(prefix: str) -> str:
    if not (folders := list_folder(Path(prefix))) and not os.path.isdir(prefix):
        return ""
    tops = (f"{prefix}/{name}" for name in _WATCHED_FOLDERS if name in folders)
    files = (each for top in tops if os.path.isdir(top) for each in _listing(top))
    return digest(os.path.realpath(prefix), sorted(files))


def _listing(folder: str) -> Iterator[tuple[str, int, int]]:
    pending = [folder]
    while pending:
        with os.scandir(pending.pop()) as found:
            for each in found:
                status = each.stat(follow_symlinks=False)
                if not each.is_dir(follow_symlinks=False):
                    yield each.path, status.st_size, status.st_mtime_ns
                # What is closed to others counts for nobody, so that all users see the same.
                elif each.name != "__pycache__" and (status.st_mode & 0o005 or _is_closed(folder)):
                    pending.append(each.path)


def _is_closed(folder: str) -> bool:
    return not os.stat(folder).st_mode & 0o005
