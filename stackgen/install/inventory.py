"""The files that an installation had when it was finished, and what has happened to them since."""

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path

_FORMAT = 1
TOOLS_OWN = {"easybuild", ".spack"}
"""The folders in which the tools keep their logs, at the top of every installation."""
# Python writes these again whenever a user who may write there imports the package.
_CACHES = "__pycache__"


def list_files(prefix: Path) -> Iterator[str]:
    """The files and symbolic links under `prefix`, without the tools' logs and Python's caches."""
    pending = [""]
    while pending:
        within = pending.pop()
        with os.scandir(prefix / within) as entries:
            for entry in sorted(entries, key=lambda each: each.name):
                if not entry.is_dir(follow_symlinks=False):
                    yield within + entry.name
                elif entry.name != _CACHES and (within or entry.name not in TOOLS_OWN):
                    pending.append(f"{within}{entry.name}/")


def has_files(prefix: Path) -> bool:
    """Whether anything is installed. The link from `lib64` to `lib` does not count."""
    return any((prefix / name).is_file() for name in list_files(prefix))


def take_inventory(prefix: Path) -> str:
    """As JSON: each link's target, and each file's size, time, digest and whether it can run."""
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


def find_damage(prefix: Path, inventory: bytes, deep: bool = False) -> list[str]:
    """A line for each file that is not as the inventory has it.

    A file with its old size and time is read only with `deep`. Files that were added, and files
    that this user may not read, are passed over.
    """
    try:
        data = json.loads(inventory)
        start = f"{prefix}/"
        faults = {
            name: fault
            for name, (size, time, sha256, runs) in data["files"].items()
            if (fault := _file_fault(start + name, size, time, sha256, runs, deep))
        }
        for name, target in data["links"].items():
            faults[name] = _link_fault(start + name, target)
    except (ValueError, KeyError, TypeError, AttributeError):
        return ["the record of its files is damaged"]
    return sorted(f"{_printable(name)} {fault}" for name, fault in faults.items() if fault)


def _file_fault(path: str, size: int, time: int, sha256: str, runs: bool, deep: bool) -> str:
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return "was replaced"
        if status.st_size != size:
            return "was changed" if status.st_size else "is empty"
        if (deep or status.st_mtime_ns != time) and _sha256(path) != sha256:
            return "was changed"
    except OSError as error:
        return _unreachable(error)
    return "is no longer executable" if runs and not status.st_mode & stat.S_IXUSR else ""


def _link_fault(path: str, target: str) -> str:
    try:
        is_link = stat.S_ISLNK(os.lstat(path).st_mode)
        return "" if is_link and os.readlink(path) == target else "was replaced"
    except OSError as error:
        return _unreachable(error)


def _unreachable(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return ""
    is_gone = isinstance(error, FileNotFoundError | NotADirectoryError)
    return "is missing" if is_gone else f"cannot be read ({error.strerror})"


def _sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)
