"""The next generation, which no user sees until it is complete."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from stackgen.caching.inputs import unrecorded
from stackgen.generations.folders import (
    HandAdded,
    OwnFiles,
    read_texts,
    write_folder,
    write_spider_cache,
)
from stackgen.generations.generation import CHANGE, MANIFEST, Generation, record_of
from stackgen.generations.login import login_scripts
from stackgen.generations.records import (
    GenerationChange,
    GenerationManifest,
    LoginSettings,
    ModuleSet,
    Slot,
    SlotChange,
    SlotRecord,
)
from stackgen.generations.series import (
    DRAFT,
    OF_CHANNEL,
    UNSWITCHED,
    GenerationSeries,
    script_faults,
)
from stackgen.store.records import DamagedRecordError, write
from stackgen.support.digests import digest
from stackgen.support.files import ensure_dir, flush, remove_dir, replace_file, reset_dir

_log = logging.getLogger(__name__)


class GenerationDraft:
    """It starts as its channel is, and shares each slot that it is not given anew."""

    def __init__(
        self, series: GenerationSeries, channel: str, served_at: Path | None = None
    ) -> None:
        """`served_at` is the path at which users will find the tree, if it is a copy."""
        self.series, self.channel, self._served_at = series, channel, served_at
        self.path, self.number = series.folder / DRAFT, series.next_number()
        self.base = series.head(channel)
        self.live = series.head() if channel else self.base
        self.slots: dict[Slot, SlotRecord] = {}
        self.login = self.live_login = LoginSettings()
        self._changes: dict[Slot, SlotChange] = {}
        self._folders = {each: each.folders() for each in (self.base, self.live) if each}

    def start_from_base(self) -> None:
        """Raises `DamagedRecordError` if that generation's manifest cannot be read."""
        if self.base:
            self.slots, manifest = dict(self.base.slots), self.base.manifest
            self.login, self.live_login = manifest.login, manifest.live_login
        elif self.live:
            self.login = self.live_login = self.live.manifest.login

    def hand_added(self, slot: Slot) -> HandAdded:
        """What admins have put among the modules that the slot's users get now."""
        if not (owner := self._owner(slot)):
            return HandAdded()
        folder = self._folders[owner][slot]
        if not (found := owner.hand_added(slot, folder)):
            _log.warning(f"warning: files that were added to {folder} by hand stay only there")
        return found or HandAdded()

    def write(
        self,
        slot: Slot,
        modules: ModuleSet,
        texts: Mapping[str, bytes],
        added: HandAdded | None = None,
    ) -> Path:
        """Give a slot these modules. Their files are `texts`, or else as they are published."""
        owner, folder = self._owner(slot), self.path / slot.path
        needed = {name for entry in modules.entries.values() for name in entry.files}
        if owner and not needed <= texts.keys():
            texts = {**read_texts(self._folders[owner][slot], modules), **texts}
        if owner and not owner.readable_modules(slot).entries:
            _name_forgotten(self._folders[owner][slot], needed)
        remove_dir(folder)
        write_folder(
            folder,
            modules,
            {name: text for name, text in texts.items() if name in needed},
            self.hand_added(slot) if added is None else added,
            self._served_at or self.series.root,
            keep_copies=not self._served_at,
        )
        if self.channel and self.live and (below := self._folders[self.live].get(slot)):
            live = self.live.hand_added(slot, below) or HandAdded()
            names = (name for name in live.names if not os.path.lexists(folder / name))
            replace(live, names=tuple(names)).copy_to(folder)
        write(record_of(folder), modules, indent=None)
        self._set(slot, SlotRecord.of(slot, self.number, modules), modules)
        return folder

    def discard(self, slot: Slot) -> None:
        """Undo `write`."""
        if self._changes.pop(slot, None):
            remove_dir(self.path / slot.path)
            record_of(self.path / slot.path).unlink()
            del self.slots[slot]
            if self.base and slot in self.base.slots:
                self.slots[slot] = self.base.slots[slot]

    def restore(self, slot: Slot, earlier: Generation) -> None:
        """Give a slot the modules that it had then, and the files that were added by hand since."""
        added, modules = self.hand_added(slot), earlier.modules(slot)
        if slot not in earlier.slots and not added.names:
            self._set(slot, None, modules)
        elif slot not in earlier.slots:
            self.write(slot, modules, {}, added)
        elif self._is_lost(slot) or _is_alike(
            earlier.hand_added(slot, folder := earlier.folder(slot)), added
        ):
            self._set(slot, earlier.slots[slot], modules)
        else:
            self.write(slot, modules, read_texts(folder, modules), added)

    @property
    def has_changes(self) -> bool:
        """Whether publishing it would change anything for users."""
        if self._changes or not self.base:
            return bool(self._changes)
        with suppress(DamagedRecordError):
            manifest = self.base.manifest
            is_same = (manifest.login, manifest.live_login) == (self.login, self.live_login)
            is_same = is_same and manifest.scripts == _digests(self._scripts())
            return not is_same or any(script_faults(self.base))
        return True

    def complete(self, change: GenerationChange, *, with_caches: bool = True) -> Generation:
        """Give it its number, with all that it holds on the disk."""
        for slot, record in self.slots.items():
            own = self.path / slot.path
            if record.home != self.number:
                home = self.series.folder / str(record.home) / slot.path
                ensure_dir(own.parent)
                own.symlink_to(os.path.relpath(home, own.parent))
            elif with_caches:
                write_spider_cache(own, self.series.top(self.channel) / slot.path)
        scripts = self._scripts()
        for name, text in scripts.items():
            replace_file(self.path / name, text, durable=True)
        manifest = GenerationManifest(
            slots=tuple(self.slots[slot] for slot in sorted(self.slots)),
            login=self.login,
            live_login=self.live_login,
            scripts=_digests(scripts),
        )
        write(self.path / MANIFEST, manifest)
        changes = change.slots or tuple(self._changes[slot] for slot in sorted(self._changes))
        write(self.path / CHANGE, change.model_copy(update={"slots": changes}))
        for mark in (UNSWITCHED, *([OF_CHANNEL + self.channel] if self.channel else [])):
            (self.path / mark).touch()
        for parent in {each for slot in self.slots for each in Path(slot.path).parents} | {Path()}:
            flush(self.path / parent)
        path = self.path.rename(self.series.folder / str(self.number))
        return Generation(path, self.number, self.channel)

    def publish(self, change: GenerationChange) -> None:
        """Switch every slot and the login scripts, in one step."""
        self.series.switch(self.complete(change.model_copy(update={"date": datetime.now(UTC)})))

    def _set(self, slot: Slot, record: SlotRecord | None, modules: ModuleSet) -> None:
        self.slots.pop(slot, None)
        if record:
            self.slots[slot] = record
        owner = self._owner(slot)
        before = owner.readable_modules(slot) if owner else ModuleSet.empty()
        self._changes[slot] = SlotChange.between(slot, before, modules)

    def _is_lost(self, slot: Slot) -> bool:
        """Whether the newest generation may have had the slot, and its folder is gone."""
        if owner := self._owner(slot):
            return not self._folders[owner][slot].is_dir()
        return bool(self.base and not self.base.is_whole)

    def _owner(self, slot: Slot) -> Generation | None:
        """The generation from which the slot's users get their modules now."""
        return next((each for each, folders in self._folders.items() if slot in folders), None)

    def _scripts(self) -> dict[str, bytes]:
        below = self.live.slots if self.channel and self.live else {}
        slots = list({**below, **self.slots}.values())
        return login_scripts(self._served_at or self.series.root, self.channel, self.login, slots)


@contextmanager
def drafting(
    series: GenerationSeries, channel: str = "", served_at: Path | None = None
) -> Iterator[GenerationDraft]:
    """A draft, which is discarded unless it is completed. Hold the tree's lock."""
    draft = GenerationDraft(series, channel, served_at)
    with unrecorded():
        reset_dir(draft.path)
    try:
        yield draft
    finally:
        with unrecorded():
            remove_dir(draft.path)


def _name_forgotten(folder: Path, kept: set[str]) -> None:
    """The modules of a folder whose record is lost, which nothing publishes again."""
    own = OwnFiles.kept_in(folder)
    files = (x for x in (own.files if own else ()) if not re.search(r"(^|/)(\.|user-builds/)", x))
    if lost := [each for each in files if each not in kept]:
        _log.warning(
            f"warning: the record of {', '.join(lost)} is lost, so they are no longer published; "
            f"add them to the site and deploy. Their files stay in {folder}"
        )


def _is_alike(one: HandAdded | None, other: HandAdded) -> bool:
    return one is not None and one.names == other.names and one.contents() == other.contents()


def _digests(scripts: Mapping[str, bytes]) -> dict[str, str]:
    return {name: digest(text) for name, text in scripts.items()}
