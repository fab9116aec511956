"""Which installations a tree's users may still need. Whatever cannot be read stops this."""

import logging
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.generations.folders import OWN_FILES, OwnFiles
from stackgen.support.files import list_folder, remove_dir

_log = logging.getLogger(__name__)


def check_whole(tree: Tree) -> None:
    """A tree that was copied badly, or is half restored, may be missing more than shows."""
    series = tree.series
    if not series.folder.exists() and list_folder(tree.store.installations):
        raise InputError(f"{series.folder} is gone, so nothing says what is in use; restore it")
    for channel in ["", *series.channels]:
        if (head := series.head(channel)) and (faults := series.faults(channel)):
            flag = f" --channel {channel}" if channel else ""
            remedy = f"a deploy restores it, and so does `stackgen rollback {head.number}{flag}`"
            raise InputError(*(Problem(f"{x}; nothing was deleted", remedy=remedy) for x in faults))


def keys_in_use(tree: Tree, since: datetime) -> tuple[set[str], datetime | None]:
    """Those of all that was published at any time after `since`.

    Where the records of such a generation are lost, the date says until when it was in use.
    """
    keys: set[str] = set()
    seen: set[Path] = set()
    unknown: list[tuple[datetime, int]] = []
    for generation, replaced in tree.series.lifetimes():
        if not replaced:
            for slot in generation.slots:
                keys |= generation.modules(slot).keys_in_use
        elif replaced > since:
            folders = generation.folders()
            is_known = bool(folders) or generation.is_whole
            for slot, folder in folders.items():
                own = folder in seen or generation.own_files(slot, folder)
                if isinstance(own, OwnFiles):
                    keys.update(own.keys)
                    seen.add(folder)
                is_known = is_known and bool(own)
            unknown += [] if is_known else [(replaced, generation.number)]
    if not unknown:
        return keys, None
    until, number = max(unknown)
    _log.warning(
        f"notice: the records of generation {number} are damaged, so all that was built before "
        f"{until:%Y-%m-%d %H:%M} UTC is kept, until that is longer ago than --older-than"
    )
    return keys, until


def prune_generations(tree: Tree, deleted: set[str]) -> None:
    """Delete the module files of generations that can no longer be restored. Records stay."""
    for folder in _past_folders(tree) if deleted else ():
        if (own := OwnFiles.kept_in(folder)) and not deleted.isdisjoint(own.keys):
            for path in (folder / name for name in list_folder(folder) if name != OWN_FILES):
                remove_dir(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def _past_folders(tree: Tree) -> Iterator[Path]:
    past: set[Path] = set()
    current: set[Path] = set()
    for generation, replaced in tree.series.lifetimes():
        (past if replaced else current).update(generation.folders().values())
    yield from past - current
