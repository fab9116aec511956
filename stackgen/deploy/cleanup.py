"""Delete the installations that nothing uses. Nothing else ever deletes one."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stackgen import legacy
from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.deploy.retention import check_whole, keys_in_use, prune_generations
from stackgen.deploy.slurm import active_runs
from stackgen.deploy.status import deployed_project
from stackgen.deploy.tree import Tree
from stackgen.errors import StackgenError, UnavailableError
from stackgen.install.finder import InstallationFinder
from stackgen.loading import Project
from stackgen.model.deployment import parse_age
from stackgen.store import Installation, Store
from stackgen.store.records import DamagedRecordError
from stackgen.support.files import ensure_dir, list_folder, remove_dir
from stackgen.tools import BACKENDS, backend

# Each tool's own tree, which holds what it built from its own collection, is no installation.
_INSTALLATION = re.compile(r"\w.*-.+-[0-9a-f]{16}")
_BLOCK_BYTES = 512


@dataclass(frozen=True)
class UnusedInstallation:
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


def retention_of(tree: Tree, project: Project | None = None) -> timedelta:
    """How long what is no longer published is kept: as the site says now, or last said."""
    with suppress(StackgenError, OSError):
        if (project := project if project is not None else deployed_project(tree)) is not None:
            return parse_age(project.site.deploy.keep_unused)
    return parse_age(tree.marker.keep_unused)


def clean_tree(
    tree: Tree, *, dry_run: bool = False, older_than: timedelta | None = None
) -> list[UnusedInstallation]:
    """Delete the installations that nothing was published with, or built, within `older_than`.

    What failed builds left, and the folders of ended Slurm runs, go too. The history stays.
    """
    tree, store = tree.live, tree.store
    since = datetime.now(UTC) - (retention_of(tree) if older_than is None else older_than)
    with nullcontext() if dry_run else tree.in_use(alone=True):
        if runs := active_runs(tree):
            raise UnavailableError(
                f"Slurm has jobs of user {runs[0].uid} that deploy into {tree.root}; let them end"
            )
        check_whole(tree)
        used, unknown_until = keys_in_use(tree, since)
        unused = _unused(store, used, since, unknown_until)
        if dry_run:
            return unused
        with tree.locked():
            for folder in filter(Path.is_dir, (tree.runs / x for x in list_folder(tree.runs))):
                with suppress(PermissionError):
                    remove_dir(folder)
            _delete(store, unused)
            prune_generations(tree, {each.key for each in unused if not each.owner})
            for folder in legacy.leftovers(tree.root, since):
                remove_dir(folder)
    return unused


def clean_cache(
    store: Store,
    project: Project | None,
    *,
    dry_run: bool = False,
    older_than: timedelta | None = None,
) -> list[UnusedInstallation]:
    """Delete what `stackgen build` keeps and would not reuse for the project's site.

    `older_than` also spares what any project has built or reused within that time.
    """
    since = datetime.now(UTC) - older_than if older_than is not None else None
    if not store.installations.is_dir():
        return []
    with store.in_use(alone=True):
        unused = _unused(store, set(_wanted(store, project) if project else ()), since)
        if not dry_run:
            _delete(store, unused)
    return unused


def _wanted(store: Store, project: Project) -> Iterator[str]:
    """The keys of the site's builds, on each system that the store has builds from."""
    found = [each.inputs for key in _keys(store) if (each := _record(store, key))]
    stacks, processors = project.matrix().stacks.values(), {each.processor for each in found}
    for tool, image in {(each.tool, each.system) for each in found}:
        for system in (BuildPlatform(image, True, processor) for processor in processors):
            for identity in (
                backend(tool).identity()(x, system, BuilderSettings()) for x in stacks
            ):
                yield from map(InstallationFinder(identity, store).key, identity.builds)


def _keys(store: Store) -> list[str]:
    return list(filter(_INSTALLATION.fullmatch, list_folder(store.installations)))


def _record(store: Store, key: str) -> Installation | None:
    """What no generation uses can be deleted though its record is damaged."""
    with suppress(DamagedRecordError):
        return store.record(key)
    return None


def _unused(
    store: Store, used: set[str], since: datetime | None, unknown_until: datetime | None = None
) -> list[UnusedInstallation]:
    records = {key: _record(store, key) for key in _keys(store) if key not in used}
    for key, record in records.items():
        changed = datetime.fromtimestamp(store.folder(key).stat().st_mtime, UTC)
        made = min(changed, record.created) if record else changed
        is_recent = (since and changed > since) or (unknown_until and made <= unknown_until)
        if (is_recent and not store.is_unfinished(key)) or (record and record.origin == "adopted"):
            used = used | {key, *(record.dependencies if record else ())}
    leaving = [each for key, each in records.items() if each and key not in used]
    kept = [each for key in used if leaving and (each := _record(store, key))]
    linked = {prefix for tool in BACKENDS for prefix in tool.still_needed(leaving, kept)}
    used = used | {each.key for each in leaving if each.prefix in linked}
    unused = []
    for key in (key for key in records if key not in used):
        folder, record = store.folder(key), records[key]
        prefix = store.outside(record.prefix) if record else folder
        tops = [folder] if prefix.is_relative_to(folder) else [folder, prefix]
        closed = (each for each in (folder / "software", *tops) if not _may_empty(each))
        owner = next((str(each.stat().st_uid) for each in closed), "")
        unused.append(UnusedInstallation(key, folder, sum(map(_size, tops)), record, owner))
    return unused


def _delete(store: Store, unused: Sequence[UnusedInstallation]) -> None:
    leaving = {each.key: each.installation for each in unused if not each.owner}
    old = [_outside(store, each) for each in leaving.values() if each]
    # A tool may keep a prefix outside its folder, and share it with an installation that stays.
    apart = [each for each in old if not each.prefix.is_relative_to(store.folder(each.key))]
    staying = (store.record(key) for key in _keys(store) if apart and key not in leaving)
    others = [_outside(store, each) for each in staying if each]
    for folder in (*store.work.glob("*"), *store.installations.glob(".*")):
        # A killed build leaves private folders, which only the admin who ran it can delete.
        if folder.is_dir() and os.geteuid() in (0, folder.stat().st_uid):
            remove_dir(folder)
    for tool in BACKENDS:
        tool.uninstall([each for each in apart if each.prefix.exists()], others)
    for prefix in {each.prefix for each in apart} - {each.prefix for each in others}:
        # A tool that knows the prefix by its path in a container has only forgotten it.
        if store.installations in prefix.parents:
            remove_dir(prefix)
    for key in leaving:
        # Renamed first, so that a part of an installation is never taken for the whole.
        remove_dir(store.folder(key).rename(ensure_dir(store.work) / f"{key}.unused"))
        for verdict in (store.root / "verdicts").glob(f"{key}.*"):
            verdict.unlink()


def _outside(store: Store, installation: Installation) -> Installation:
    return installation.model_copy(update={"prefix": store.outside(installation.prefix)})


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
