"""What can happen to a published module: to its files, and to the site's software that it needs."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_IFREG

from stackgen.deploy.manifest import Entry, ProvidedPrefix
from stackgen.deploy.modulefiles import placement_of
from stackgen.install.store import Store
from stackgen.model import Build
from stackgen.support.digests import digest
from stackgen.support.files import file_type, read_file

_FILES_NAMED = 5
# These change with every update of the system, for which there is `stackgen test`.
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))
_WATCHED_FOLDERS, _WATCHED_DEPTH = ("bin", "include", "lib", "lib64"), 3


def installation_damage(entry: Entry, store: Store, deep: bool) -> str:
    return some(store.damage(entry.key, deep))


def module_damage(entry: Entry, folder: Path) -> str:
    """What has happened to an entry's module files in `folder`."""
    if lost := [name for name in entry.files if file_type(f"{folder}/{name}") != S_IFREG]:
        return f"the module file {lost[0]} is gone"
    if digest(read_file(f"{folder}/{placement_of(entry).file}")) != entry.checksum:
        return "its module file was edited"
    return ""


def some(names: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    more = f"; and {len(names) - _FILES_NAMED} more" if len(names) > _FILES_NAMED else ""
    return "; ".join(names[:_FILES_NAMED]) + more


class ProvidedSoftware:
    """The prefixes that the site provides, as they are on this machine. Each is read once."""

    def __init__(self) -> None:
        self._fingerprints: dict[Path, str] = {}

    def of(self, build: Build) -> dict[str, ProvidedPrefix]:
        """Those that a build needs at run time, by name."""
        prefixes = {
            link.name: Path(link.provided.prefix)
            for link in build.links
            if link.at_run_time and link.provided and link.provided.prefix
        }
        host = socket.gethostname()
        return {
            name: ProvidedPrefix(prefix=prefix, fingerprint=self._fingerprint(prefix), host=host)
            for name, prefix in prefixes.items()
            if prefix not in _SYSTEM_PREFIXES and prefix.is_dir()
        }

    def gone(self, entry: Entry) -> str:
        """Names a prefix that an entry needs, and that is no longer there."""
        for name, was in entry.provided.items():
            if self._can_see(entry, was) and not was.prefix.is_dir():
                return f"the provided {name} is gone from {was.prefix}"
        return ""

    def changed(self, entry: Entry) -> str:
        """Names a prefix that is not as it was when an entry was tested."""
        for name, was in entry.provided.items():
            if was.prefix.is_dir() and self._fingerprint(was.prefix) != was.fingerprint:
                return f"the provided {name} in {was.prefix} has changed since it was tested"
        return ""

    @staticmethod
    def _can_see(entry: Entry, was: ProvidedPrefix) -> bool:
        """A GPU's toolkit, say, may be installed only on the nodes of its partition."""
        return not entry.partition or was.host == socket.gethostname()

    def _fingerprint(self, prefix: Path) -> str:
        if prefix not in self._fingerprints:
            folders = (prefix / name for name in _WATCHED_FOLDERS)
            files = sorted(each for top in folders for each in _listing(top, _WATCHED_DEPTH))
            self._fingerprints[prefix] = digest(prefix.resolve(), files)
        return self._fingerprints[prefix]


def _listing(folder: Path, depth: int) -> Iterator[tuple[str, int, int]]:
    with suppress(OSError), os.scandir(folder) as found:
        for each in found:
            if not each.is_dir(follow_symlinks=False):
                status = each.stat(follow_symlinks=False)
                yield each.path, status.st_size, int(status.st_mtime)
            elif depth > 1 and each.name != "__pycache__":
                yield from _listing(Path(each.path), depth - 1)
