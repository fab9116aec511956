"""The files that an installation had when it was finished, and what has happened to them since."""

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from stackgen.store.records import JsonRecord
from stackgen.support.stored_json import parse_json

_FORMAT = 2
"""From this one on, no smoke test could write into the installation after it was listed."""
TOOLS_OWN = {"easybuild", ".spack"}
"""The folders in which the tools keep their logs, at the top of every installation."""
# Python writes these again whenever a user who may write there imports the package.
_CACHES = "__pycache__"


class FileInventory(JsonRecord):
    """What `take_inventory` wrote."""

    format: int
    files: dict[str, tuple[int, int, str, bool]]
    """Each file's size, time and digest, and whether it can run."""
    links: dict[str, str]
    """Each link's target."""


def read_inventory(content: bytes) -> FileInventory:
    """Raises `ValueError` where it is damaged."""
    return parse_json(content, FileInventory)


def list_files(prefix: Path) -> Iterator[str]:
    """The files and symbolic links under `prefix`, without the tools' logs and Python's caches."""
    return (name for name, entry in _walk(prefix) if not entry.is_dir(follow_symlinks=False))


def _walk(prefix: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    pending = [""]
    while pending:
        within = pending.pop()
        with os.scandir(f"{prefix}/{within}") as entries:
            for entry in sorted(entries, key=lambda each: each.name):
                if entry.is_dir(follow_symlinks=False):
                    if entry.name == _CACHES or (not within and entry.name in TOOLS_OWN):
                        continue
                    pending.append(f"{within}{entry.name}/")
                yield within + entry.name, entry


def has_files(prefix: Path) -> bool:
    """Whether anything is installed. The link from `lib64` to `lib` does not count."""
    return any((prefix / name).is_file() for name in list_files(prefix))


def take_inventory(prefix: Path) -> str:
    """A `FileInventory` as JSON, written by Python so that it can hold any name."""
    files, links = {}, {}
    for name in list_files(prefix):
        path = f"{prefix}/{name}"
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            links[name] = os.readlink(path)
        elif stat.S_ISREG(status.st_mode):
            runs = bool(status.st_mode & stat.S_IXUSR)
            files[name] = (status.st_size, status.st_mtime_ns, _sha256(path), runs)
    return json.dumps({"format": _FORMAT, "files": files, "links": links}, separators=(",", ":"))


def find_damage(prefix: Path, inventory: bytes, readers: int, deep: bool = False) -> list[str]:
    """A line for each file that is not as the inventory has it, or that was added.

    `readers` are the read bits that each file and folder must have. A file with its old size and
    time is read only with `deep`. Raises `PermissionError` for what this user may not read.
    """
    try:
        recorded = read_inventory(inventory)
    except ValueError:
        return ["the record of its files is damaged"]
    files, links = dict(recorded.files), dict(recorded.links)
    is_whole = deep or recorded.format >= _FORMAT
    faults = {}
    for name, entry in _walk(prefix):
        status = entry.stat(follow_symlinks=False)
        if name in files:
            faults[name] = _file_fault(entry.path, status, readers, deep, *files.pop(name))
        elif name in links:
            is_same = entry.is_symlink() and os.readlink(entry.path) == links[name]
            faults[name] = "" if is_same else "was replaced"
            del links[name]
        elif stat.S_ISDIR(status.st_mode):
            faults[name] = mode_fault(status, readers | readers >> 2)
        elif is_whole and (entry.is_symlink() or stat.S_ISREG(status.st_mode)):
            faults[name] = "was added"
    faults |= dict.fromkeys([*files, *links], "is missing")
    return sorted(f"{_printable(name)} {fault}" for name, fault in faults.items() if fault)


def _file_fault(
    path: str,
    status: os.stat_result,
    readers: int,
    deep: bool,
    size: int,
    time: int,
    sha256: str,
    runs: bool,
) -> str:
    if not stat.S_ISREG(status.st_mode):
        return "was replaced"
    if status.st_size != size:
        return "was changed" if status.st_size else "is empty"
    if runs and not status.st_mode & stat.S_IXUSR:
        return "is no longer executable"
    if closed := mode_fault(status, readers | (readers >> 2 if runs else 0)):
        return closed
    is_changed = (deep or status.st_mtime_ns != time) and _sha256(path) != sha256
    return "was changed" if is_changed else ""


def mode_fault(status: os.stat_result, needed: int) -> str:
    """`needed` has the bits that its users need. Where it has only an owner, it is out of reach."""
    if status.st_mode & stat.S_IWOTH and needed & ~stat.S_IRWXU:
        return "can be changed by everyone"
    return "" if status.st_mode & needed == needed else "is closed to its users"


def _sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)
