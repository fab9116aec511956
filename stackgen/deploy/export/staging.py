"""A folder that is a tree of its own, once it stands at the path of the one that it came from."""

import os
import shutil
import stat
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackgen.deploy.export.contents import Export
from stackgen.generations.draft import drafting
from stackgen.generations.folders import HandAdded
from stackgen.generations.records import MARKER, Slot, TreeMarker
from stackgen.generations.series import GenerationSeries
from stackgen.store.records import write
from stackgen.support.files import ensure_dir


def stage(export: Export, folder: Path) -> None:
    """The same tree always gives the same files, with the same modes and times."""
    root, snapshot, store = export.tree.root, export.snapshot, export.tree.store
    assert snapshot.top
    # The admins' group may not exist where this is unpacked.
    write(folder / MARKER, TreeMarker(root=root, umask=f"{export.tree.marker.mask | 0o022:03o}"))
    with drafting(GenerationSeries(folder), served_at=root) as draft:
        draft.login = snapshot.top.manifest.login
        for slot in export.slots:
            own = {each.module: each for each in export.entries if each.slot == slot}
            old = snapshot.modules(slot).model_copy(update={"replaces": {}, "live_defaults": {}})
            modules, texts = old.with_entries(own, old.defaults), snapshot.texts(own.values())
            draft.write(slot, modules, texts, _open_to_all(export, slot))
        change = snapshot.top.change.model_copy(update={"slots": ()})
        draft.series.switch(draft.complete(change, with_caches=False))
    for path in export.paths:
        ensure_dir((folder / path.relative_to(root)).parent)
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (0, 0), follow_symlinks=False)
    withheld = {each for path in export.paths if path.is_dir() for each in store.withheld(path)}
    for path in export.paths:
        _link(path, folder / path.relative_to(root), withheld)
    for parent, _, _ in os.walk(folder):
        os.utime(parent, (0, 0))


def _open_to_all(export: Export, slot: Slot) -> HandAdded:
    """The files that admins have added, as far as the tree's users can read them."""
    owner, readers = export.snapshot.owner(slot), 0o044 & ~export.tree.marker.mask
    added = (owner and owner.hand_added(slot, owner.folder(slot))) or HandAdded()

    def is_open(name: str) -> bool:
        way = (added.folder / each for each in (Path(name), *Path(name).parents))
        return all(each.lstat().st_mode & readers == readers for each in way)

    return replace(added, names=tuple(filter(is_open, added.names)), outranks_defaults=True)


def _link(source: Path, target: Path, withheld: Container[Path]) -> None:
    """Installed files keep their times, by which Python knows that its caches are good."""
    status = source.lstat()
    if stat.S_ISDIR(status.st_mode):
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            if child not in withheld:
                _link(child, target / child.name, withheld)
        mode = stat.S_IMODE(status.st_mode) & 0o755 | 0o700
    else:
        with suppress(OSError):
            os.link(source, target, follow_symlinks=False)
            return
        shutil.copy2(source, target, follow_symlinks=False)
        mode = stat.S_IMODE(status.st_mode)
    if not stat.S_ISLNK(status.st_mode):
        if not mode & stat.S_IROTH:
            os.chown(target, -1, status.st_gid)
        target.chmod(mode)
