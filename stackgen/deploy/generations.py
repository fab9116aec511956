"""The generations of one folder of modules, and the one step that publishes a new one.

The folder that users know is a symbolic link to a generation, which is complete before the link
points at it. Replacing a link is atomic on local and on network file systems alike, so a user finds
all of the old modules or all of the new ones, wherever a command is stopped.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from stackgen.deploy.manifest import Change, DamagedError, Manifest, read, write
from stackgen.deploy.modulefiles import index_files
from stackgen.deploy.modulefiles.loading import SPIDER_CACHE
from stackgen.errors import InputError
from stackgen.support.files import ensure_dir, flush, remove_dir, replacing, write_tree

_MANIFEST, _CHANGE, _DRAFT = "manifest.json", "generation.json", "draft"
_FLUSHES_AT_ONCE = 32


@dataclass(frozen=True)
class Generation:
    """One state of one tool's modules on one partition."""

    folder: Path

    @property
    def modules(self) -> Path:
        return self.folder / "modules"

    @property
    def manifest(self) -> Manifest:
        file = self.folder / _MANIFEST
        remedy = "`stackgen rollback` goes back to the generation before, or restore it"
        try:
            status = file.stat()
        except FileNotFoundError:
            raise DamagedError(f"{self.folder} has no {_MANIFEST}; {remedy}") from None
        return _read_manifest(file, remedy, (status.st_ino, status.st_mtime_ns, status.st_size))

    @property
    def change(self) -> Change | None:
        """Nothing for a generation of the first release."""
        return read(self.folder / _CHANGE, Change)

    def guess_change(self) -> Change:
        """What the manifest tells of a generation of the first release."""
        date, user = datetime.fromtimestamp(self.folder.stat().st_mtime, UTC), ""
        try:
            date = datetime.fromtimestamp((self.folder / _MANIFEST).stat().st_mtime, UTC)
            entries = self.manifest.entries.values()
            user = max(entries, key=lambda entry: entry.planned).user if entries else ""
        except (DamagedError, FileNotFoundError):
            pass
        return Change(number=int(self.folder.name), id=str(self.folder), date=date, user=user)

    def record(self, change: Change) -> None:
        write(self.folder / _CHANGE, change)


@dataclass(frozen=True)
class Series:
    """A link that users have on their module path, and the generations that it has led to."""

    link: Path
    folder: Path

    @property
    def current(self) -> Generation | None:
        if self.link.is_symlink():
            target = os.path.normpath(self.link.parent / self.link.readlink())
            return Generation(Path(target).parent)
        if self.link.exists():
            raise InputError(
                f"{self.link} is not stackgen's; move it away, or choose another prefix"
            )
        return None

    @property
    def published(self) -> list[Generation]:
        """Oldest first."""
        current = self.current
        return [each for each in self._all() if each == current or not _is_draft(each)]

    def discard_drafts(self) -> None:
        """Delete what killed commands have left. Hold the tree's lock."""
        current = self.current
        for each in self._all():
            if each == current:
                (each.folder / _DRAFT).unlink(missing_ok=True)
            elif _is_draft(each):
                remove_dir(each.folder)

    @contextmanager
    def draft(self, change: Change) -> Iterator[Generation]:
        """An empty generation, which is discarded unless `switch` takes it."""
        self.discard_drafts()
        made = Generation(self.folder / str(change.number))
        made.folder.mkdir(parents=True)
        try:
            (made.folder / _DRAFT).touch()
            made.record(change)
            yield made
        finally:
            if self.current != made:
                remove_dir(made.folder)

    def switch(self, generation: Generation) -> None:
        for folder in (generation.folder, self.folder):
            flush(folder)
        with replacing(self.link) as next_link:
            next_link.symlink_to(os.path.relpath(generation.modules, self.link.parent))
        flush(self.link.parent)
        (generation.folder / _DRAFT).unlink(missing_ok=True)

    def _all(self) -> list[Generation]:
        numbered = (each for each in self.folder.glob("*") if each.name.isdecimal())
        return [Generation(each) for each in sorted(numbered, key=lambda each: int(each.name))]


def fill(
    draft: Generation, old: Generation | None, manifest: Manifest, files: Mapping[str, bytes]
) -> None:
    """Give a draft `files`, and all else that `old` has, but for what `manifest` has dropped.

    So what an admin has added by hand is carried along.
    """
    written = {**files, **_index(manifest)}
    dropped = _own_files(old.manifest) - _own_files(manifest) if old else set()
    ensure_dir(draft.modules)
    for name in _files_below(old.modules) if old else ():
        if old and name not in written and name not in dropped:
            ensure_dir((draft.modules / name).parent)
            # Not `copytree`, which keeps the old modes and hides the cause of a failure.
            shutil.copyfile(old.modules / name, draft.modules / name, follow_symlinks=False)
    write_tree(draft.modules, written)
    paths = [path for path in draft.modules.rglob("*") if not path.is_symlink()]
    with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
        list(pool.map(flush, [*paths, draft.modules]))
    write(draft.folder / _MANIFEST, manifest)


def repeat(draft: Generation, old: Generation) -> None:
    """Make a draft the very state that `old` was, with Lmod's cache of it, and copy no module."""
    draft.modules.symlink_to(os.path.relpath(old.modules.resolve(), draft.folder.resolve()))
    shutil.copyfile(old.folder / _MANIFEST, draft.folder / _MANIFEST)
    flush(draft.folder / _MANIFEST)


@lru_cache(maxsize=32)
def _read_manifest(file: Path, remedy: str, version: object) -> Manifest:
    manifest = read(file, Manifest, remedy)
    if not manifest or "entries" not in manifest.model_fields_set:
        raise DamagedError(f"{file}: this file is damaged; {remedy}")
    return manifest


def _is_draft(generation: Generation) -> bool:
    folder = generation.folder
    has_records = (folder / _MANIFEST).exists() or (folder / _CHANGE).exists()
    return (folder / _DRAFT).exists() or not has_records


def _files_below(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        if path.parent.name != SPIDER_CACHE and (path.is_symlink() or not path.is_dir()):
            yield str(path.relative_to(folder))


def _index(manifest: Manifest) -> Mapping[str, bytes]:
    return index_files(manifest.entries.values(), manifest.defaults.values())


def _own_files(manifest: Manifest) -> set[str]:
    of_entries = {name for entry in manifest.entries.values() for name in entry.files}
    return of_entries | _index(manifest).keys()
