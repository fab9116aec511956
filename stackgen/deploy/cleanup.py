"""Delete the installations that nothing uses. Nothing else ever deletes one."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stackgen.deploy.history import Event, events, readable
from stackgen.deploy.manifest import Manifest
from stackgen.deploy.slurm import active_runs
from stackgen.deploy.status import RecordedRuntime
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, UnavailableError
from stackgen.install import Installation, Store, make_installer
from stackgen.install.schedule import store_in_use
from stackgen.loading import Project
from stackgen.support.files import ensure_dir, remove_dir
from stackgen.tools import BACKENDS

# Each tool's own tree, which holds what it built from its own collection, is no installation.
_INSTALLATION = re.compile(r"\w.*-.+-[0-9a-f]{16}")
_BLOCK_BYTES = 512


@dataclass(frozen=True)
class Unused:
    """An installation that clean-up deletes."""

    key: str
    folder: Path
    size: int
    """The bytes that it takes on the disk."""
    installation: Installation | None
    """Nothing for what a failed or killed build has left."""
    owner: str = ""
    """If it has to stay since only another admin may delete it, that admin's user id."""

    def as_json(self) -> dict[str, object]:
        names = ("package", "version", "spec", "tool", "module")
        row = {name: getattr(self.installation, name, None) for name in names}
        return {**row, "key": self.key, "path": str(self.folder), "bytes": self.size}


class _RecordedContainer(RecordedRuntime):
    isolated = True


def remove_unused(
    tree: Tree, *, dry_run: bool = False, older_than: timedelta | None = None
) -> list[str]:
    """As `clean_tree`, and returns the keys."""
    found = clean_tree(tree, dry_run=dry_run, older_than=older_than)
    return [each.key for each in found if not each.owner]


def clean_tree(
    tree: Tree, *, dry_run: bool = False, older_than: timedelta | None = None
) -> list[Unused]:
    """Delete the installations that nothing published was built with, live or in a channel.

    `older_than` also spares those that were published, or built, within that time. What failed
    builds left, and the folders of ended Slurm runs, go too. The history stays.
    """
    tree, store = Tree(tree.root), tree.store
    since = datetime.now(UTC) - older_than if older_than is not None else None
    with tree.in_use(alone=True):
        if runs := active_runs(tree):
            raise UnavailableError(
                f"Slurm has jobs of user {runs[0].uid} that deploy into {tree.root}; let them end"
            )
        views = [tree.view(channel=name) for name in ["", *tree.channels]]
        all_series = [series for view in views for series in view.all_series()]
        past = [event for view in views for event in events(view.all_series())]
        current = [series.current.manifest for series in all_series if series.current]
        recent = [event.generation.manifest for event in _in_use_since(past, since)]
        unused = _unused(store, _keys([*current, *recent]), since)
        if not dry_run:
            for folder in filter(Path.is_dir, tree.runs.glob("*")):
                with suppress(PermissionError):
                    remove_dir(folder)
            _delete(store, unused)
            for series in all_series:
                series.discard_drafts()
            _prune_generations(past, {each.key for each in unused if not each.owner})
    return unused


def clean_cache(
    store: Store,
    project: Project | None,
    *,
    dry_run: bool = False,
    older_than: timedelta | None = None,
) -> list[Unused]:
    """Delete what `stackgen build` keeps and would not reuse for the project's site.

    `older_than` also spares what any project has built or reused within that time.
    """
    since = datetime.now(UTC) - older_than if older_than is not None else None
    if not store.installations.is_dir():
        return []
    with store_in_use(store, alone=True):
        unused = _unused(store, set(_wanted(store, project) if project else ()), since)
        if not dry_run:
            _delete(store, unused)
    return unused


def _wanted(store: Store, project: Project) -> Iterator[str]:
    """The keys of the site's builds, in each image that the store has builds from."""
    found = filter(None, (_read(store, key) for key in _installations(store)))
    stacks = project.matrix().stacks.values()
    for tool, image in {(each.tool, each.image) for each in found}:
        runtime = _RecordedContainer(image)
        for installer in (make_installer(tool, stack, runtime, store) for stack in stacks):
            yield from map(installer.key, installer.builds)


def _in_use_since(past: Sequence[Event], since: datetime | None) -> Iterator[Event]:
    """The generations that were replaced after `since`."""
    last: dict[object, Event] = {}
    for event in past if since else ():
        if since and event.series in last and event.change.date > since:
            yield last[event.series]
        last[event.series] = event


def _keys(manifests: Iterable[Manifest]) -> set[str]:
    entries = (entry for manifest in manifests for entry in manifest.entries.values())
    return {key for entry in entries for key in (entry.key, *entry.dependencies)}


def _installations(store: Store) -> list[str]:
    return sorted(filter(_INSTALLATION.fullmatch, (x.name for x in store.installations.glob("*"))))


def _read(store: Store, key: str) -> Installation | None:
    """An installation with a damaged record can still be deleted."""
    with suppress(InputError):
        return store.read(key)
    return None


def _unused(store: Store, used: set[str], since: datetime | None) -> list[Unused]:
    records = {key: _read(store, key) for key in _installations(store) if key not in used}
    for key, record in records.items() if since else ():
        if since and store.folder(key).stat().st_mtime > since.timestamp():
            used = used | {key, *(record.dependencies if record else ())}
    unused = []
    for key in (key for key in records if key not in used):
        folder, record = store.folder(key), records[key]
        prefix = store.outside(record.prefix) if record else folder
        tops = [folder] if prefix.is_relative_to(folder) else [folder, prefix]
        closed = (each for each in (folder / "software", *tops) if not _may_empty(each))
        owner = next((str(each.stat().st_uid) for each in closed), "")
        unused.append(Unused(key, folder, sum(map(_size, tops)), record, owner))
    return unused


def _delete(store: Store, unused: Sequence[Unused]) -> None:
    for folder in (*store.work.glob("*"), *store.installations.glob(".*")):
        # A killed build leaves private folders, which only the admin who ran it can delete.
        if folder.is_dir() and os.geteuid() in (0, folder.stat().st_uid):
            remove_dir(folder)
    leaving = {each.key: each.installation for each in unused if not each.owner}
    kept = (_read(store, key) for key in _installations(store) if key not in leaving)
    old, others = (
        [each.model_copy(update={"prefix": store.outside(each.prefix)}) for each in found if each]
        for found in (leaving.values(), kept)
    )
    for tool in BACKENDS:
        tool.uninstall(old, others)
    for prefix in {each.prefix for each in old} - {each.prefix for each in others}:
        # A tool that knows the prefix by its path in a container has only forgotten it.
        if prefix.relative_to(store.installations).parts[0] not in leaving:
            remove_dir(prefix)
    for key in leaving:
        # Renamed first, so that a part of an installation is never taken for the whole.
        remove_dir(store.folder(key).rename(ensure_dir(store.work) / f"{key}.unused"))
        for verdict in (store.root / "verdicts").glob(f"{key}.*"):
            verdict.unlink()


def _prune_generations(past: Sequence[Event], deleted: set[str]) -> None:
    """Delete the module files of generations that can no longer be restored. Manifests stay."""
    for event in past if deleted else ():
        modules = event.generation.modules
        if modules.is_dir() and not modules.is_symlink():
            entries = readable(event.generation).entries.values()
            if any(entry.key in deleted for entry in entries):
                if not event.is_recorded:
                    event.generation.record(event.change)
                remove_dir(modules)


def _may_empty(folder: Path) -> bool:
    """False for the folder of a licence group, unless it is this admin's own."""
    if not os.path.isdir(folder) or os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        return True
    return folder.stat().st_uid == os.geteuid()


def _size(top: Path) -> int:
    seen: dict[int, int] = {}
    for parent, folders, files in os.walk(top):
        for status in (os.lstat(os.path.join(parent, name)) for name in (*folders, *files)):
            seen[status.st_ino] = status.st_blocks * _BLOCK_BYTES
    return sum(seen.values())
