"""From format 1 to format 2, while users go on loading modules.

The new generations are written beside the old ones, and the marker then switches the tree. Up to
there a kill leaves the old tree as it was. After it, each link is replaced by one that leads to the
same modules, and the next command that writes finishes whatever is left.
"""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from stackgen.errors import InputError
from stackgen.generations.draft import GenerationDraft, drafting
from stackgen.generations.folders import OWN_FILES, HandAdded, OwnFiles, read_texts
from stackgen.generations.generation import CHANGE, record_of
from stackgen.generations.records import MARKER, ModuleSet, Slot, TreeMarker
from stackgen.generations.series import UNSWITCHED, GenerationSeries
from stackgen.legacy.layout import FOLDERS
from stackgen.legacy.series import OldGeneration, OldSeries
from stackgen.store import Installation, Store
from stackgen.store.access import tool_logs
from stackgen.store.inventory import has_files
from stackgen.store.licences import close_top
from stackgen.store.records import FORMAT, DamagedRecordError, read, write
from stackgen.store.store import RECORD
from stackgen.support.files import ensure_dir, list_folder, remove_dir, replace_link

_STARTED = ".upgrade"


class _HalfUpgraded(GenerationSeries):
    def faults(self, channel: str = "") -> list[str]:
        """Some links still lead to the old folders, which have the same modules."""
        return []


def open_series(marker: TreeMarker, salvages: bool = False) -> GenerationSeries:
    """A tree's generations, whichever format it has. This writes nothing."""
    if marker.format < FORMAT:
        return OldSeries(marker.root)
    return (_HalfUpgraded if marker.is_upgrading else GenerationSeries)(marker.root, salvages)


def needs_upgrade(marker: TreeMarker) -> bool:
    return marker.format < FORMAT or marker.is_upgrading


def upgrade(marker: TreeMarker, store: Store) -> None:
    """Rebuilds nothing, and keeps the history. Hold the tree's lock."""
    series, file = GenerationSeries(marker.root), marker.root / MARKER
    if marker.format < FORMAT:
        _write_generations(OldSeries(marker.root), series)
        marker = marker.model_copy(update={"format": FORMAT, "is_upgrading": True})
        write(file, marker)
    series.mend_links()
    for key in list_folder(store.installations):
        _upgrade_record(store, key)
    # Format 1 left the output of licensed software's tests open.
    for path, group in store.licensed_tops():
        close_top(path, group)
    (series.folder / _STARTED).unlink(missing_ok=True)
    write(file, marker.model_copy(update={"is_upgrading": False}))


def leftovers(root: Path, since: datetime) -> list[Path]:
    """The old generations, which jobs may go on reading, if they were upgraded before `since`."""
    folder = GenerationSeries(root).folder
    if set(names := list_folder(folder)).isdisjoint(FOLDERS):
        return []
    first = min((int(name) for name in names if name.isdecimal()), default=None)
    is_due = first and (folder / str(first)).stat().st_mtime <= since.timestamp()
    return [folder / name for name in FOLDERS if name in names and is_due]


def _write_generations(old: OldSeries, series: GenerationSeries) -> None:
    written = [series.folder / name for name in list_folder(series.folder) if name.isdecimal()]
    if written and not (series.folder / _STARTED).exists():
        raise InputError(
            f"{series.root / MARKER} is older than the tree's generations; restore the right one"
        )
    (ensure_dir(series.folder) / _STARTED).touch()
    for channel in old.lines:
        (series.top(channel) / "current").unlink(missing_ok=True)
    for folder in written:
        remove_dir(folder)
    for channel, line in old.lines.items():
        for generation in line:
            with drafting(series, channel) as draft:
                _copy(generation, draft)
                is_in_use = any(each.home == generation.number for each in line[-1].slots.values())
                made = draft.complete(generation.change, with_caches=is_in_use)
            (made.path / UNSWITCHED).unlink()
            os.utime(made.path / CHANGE, (generation.date.timestamp(),) * 2)
        link = series.top(channel) / "current"
        replace_link(link, os.path.relpath(made.path, link.parent))


def _copy(generation: OldGeneration, draft: GenerationDraft) -> None:
    draft.start_from_base()
    draft.number = generation.number
    draft.login, draft.live_login = generation.manifest.login, generation.manifest.live_login
    for slot, record in generation.slots.items():
        if slot not in draft.slots or draft.slots[slot].home != record.home:
            _copy_slot(generation, slot, draft)


def _copy_slot(generation: OldGeneration, slot: Slot, draft: GenerationDraft) -> None:
    folder = generation.folder(slot)
    try:
        modules = generation.modules(slot)
    except DamagedRecordError:
        # Users keep its files, and its record stays as damaged as it was.
        empty = ModuleSet.empty()
        copy = draft.write(slot, empty, {}, HandAdded.among(folder, OwnFiles.of(empty)))
        record_of(copy).write_bytes(b"")
        (copy / OWN_FILES).unlink()
        return
    added = replace(HandAdded.among(folder, OwnFiles.of(modules)), outranks_defaults=True)
    draft.write(slot, modules, read_texts(folder, modules), added)


def _upgrade_record(store: Store, key: str) -> None:
    """One that cannot be read or written stays as it is, and is converted whenever it is read."""
    folder = store.folder(key)
    with suppress(DamagedRecordError):
        if not folder.is_dir() or read(folder / RECORD, Installation):
            return
    with suppress(DamagedRecordError, PermissionError):
        if not (found := store.read(key)):
            return
        before = folder.stat()
        assert store.access
        for log in tool_logs(found.prefix, with_recipes=found.has_closed_recipes):
            store.access.close(log)
        if not found.has_inventory and has_files(found.prefix):
            store.list_files(found)
            found = found.model_copy(update={"has_inventory": True})
        store.write(found)
        (folder / "provenance.json").unlink(missing_ok=True)
        # Clean-up goes by this date.
        os.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))
