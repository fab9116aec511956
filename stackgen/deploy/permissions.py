"""Modes outside the installations that keep a tree's users out, or let others in."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stackgen import legacy
from stackgen.deploy.tree import FOR_ADMINS, Tree
from stackgen.errors import StackgenError
from stackgen.generations.folders import OwnFiles
from stackgen.generations.login import SCRIPTS
from stackgen.generations.preamble import LOADED_TEXTS
from stackgen.store.inventory import mode_fault
from stackgen.store.licences import close_top, is_closed
from stackgen.store.records import user_name


class WrongMode(NamedTuple):
    """A file or a folder, and what is wrong with it."""

    path: Path
    fault: str
    group: str | None = None
    """The licence group that it should be closed to."""

    def __str__(self) -> str:
        return f"{self.path} {self.fault}"


def wrong_modes(tree: Tree) -> Iterator[WrongMode]:
    """Those that this user can see. A tree of an older format had other rules."""
    if legacy.needs_upgrade(marker := tree.marker):
        return
    readers = 0o444 & ~marker.mask
    for path in _way_to_modules(tree):
        if status := _status(path):
            needed = readers | (readers >> 2 if stat.S_ISDIR(status.st_mode) else 0)
            if fault := mode_fault(status, needed):
                yield WrongMode(Path(path), fault)
    for name in FOR_ADMINS:
        if (status := _status(tree.root / name)) and status.st_mode & stat.S_IRWXO:
            yield WrongMode(tree.root / name, "is open to more than the admins")
    yield from _open_licensed(tree)


def mend_modes(tree: Tree) -> None:
    """Work in the tree, which has closed the admins' folders already if this user can."""
    marker = tree.marker
    for path, _, group in wrong_modes(tree):
        if group:
            close_top(path, group)
        elif path.name not in FOR_ADMINS or path.parent != tree.root:
            marker.apply(path, below=False)
    refuse_wrong_modes(list(wrong_modes(tree)))


def refuse_wrong_modes(found: list[WrongMode]) -> None:
    """For those that only their owner can change."""
    lines = [
        f"{each}, and only {user_name(each.path.stat().st_uid)} can change that; "
        f"have that admin deploy{f', or run: chmod go-rwx {each.path}' if each.group else ''}"
        for each in found
    ]
    if lines:
        raise StackgenError("\n".join(lines))


def opened(path: Path, group: str) -> WrongMode:
    return WrongMode(path, f'is open to users outside the group "{group}"', group)


def _open_licensed(tree: Tree) -> Iterator[WrongMode]:
    for path, group in tree.store.licensed_tops():
        if not is_closed(path, group):
            yield opened(path, group)


def _way_to_modules(tree: Tree) -> Iterator[str]:
    """All that users pass through below the tree's own folder, each folder before its content."""
    series, top = tree.series, len(str(tree.root))
    paths = {f"{tree.root}/{name}" for name in ("store", LOADED_TEXTS)}
    for head in filter(None, map(series.head, {"", tree.channel})):
        paths |= {f"{head.path}/{name}" for name in SCRIPTS}
        for slot, folder in head.folders().items():
            paths |= {
                os.path.dirname(f"{x}/{slot.path}") for x in (head.path, series.top(head.channel))
            }
            own = OwnFiles.kept_in(folder)
            paths |= {f"{folder}/{name}" for name in (own.files if own else ())}
    for path in list(paths):
        while len(parent := os.path.dirname(path)) > top and parent not in paths:
            paths.add(path := parent)
    return iter(sorted(paths))


def _status(path: str | Path) -> os.stat_result | None:
    """What is gone, or lies behind a closed folder, is reported elsewhere."""
    try:
        return os.stat(path)
    except OSError:
        return None
