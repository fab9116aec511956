"""One state of all modules of a tree. Nothing here writes."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from stackgen.generations.folders import HandAdded, OwnFiles
from stackgen.generations.records import (
    GenerationChange,
    GenerationManifest,
    ModuleSet,
    Slot,
    SlotRecord,
)
from stackgen.model.fields import TOOLS
from stackgen.store.records import DamagedRecordError, JsonFile, read
from stackgen.support.files import list_folder

MANIFEST, CHANGE = "manifest.json", "generation.json"
REMEDY = (
    "restore it, go back with `stackgen rollback`, or publish the site's modules afresh with "
    "`stackgen deploy --take-over`"
)

_Kind = TypeVar("_Kind", bound=JsonFile)


@dataclass(frozen=True)
class Generation:
    """The folder `generations/N`."""

    path: Path
    number: int
    channel: str = ""

    @cached_property
    def manifest(self) -> GenerationManifest:
        return _required(self.path / MANIFEST, GenerationManifest)

    @property
    def is_whole(self) -> bool:
        """Whether its manifest can be read."""
        with suppress(DamagedRecordError):
            return bool(self.manifest)
        return False

    @cached_property
    def slots(self) -> Mapping[Slot, SlotRecord]:
        return {Slot(each.partition, each.tool): each for each in self.manifest.slots}

    @cached_property
    def change(self) -> GenerationChange:
        """Where its record is lost, only its date is known."""
        with suppress(DamagedRecordError):
            if recorded := read(self.path / CHANGE, GenerationChange):
                return recorded
        return GenerationChange(id=str(self.number), date=self._written, user="")

    @property
    def date(self) -> datetime:
        """When it was published, at the latest. A clock that was wrong then does not count."""
        recorded = self.change.date
        return max(recorded, self._written) if recorded <= datetime.now(UTC) else self._written

    def folder(self, slot: Slot) -> Path:
        """Where the modules of one of its slots really are."""
        return self.path.with_name(str(self.slots[slot].home)) / slot.path

    def modules(self, slot: Slot) -> ModuleSet:
        """Empty for a slot that it lacks."""
        if slot not in self.slots:
            return ModuleSet.empty()
        return _required(record_of(self.folder(slot)), ModuleSet)

    def readable_modules(self, slot: Slot) -> ModuleSet:
        """The same, and empty where the records are damaged. Only for what is merely shown."""
        with suppress(DamagedRecordError):
            return self.modules(slot)
        return ModuleSet.empty()

    def folders(self) -> dict[Slot, Path]:
        """Each slot's folder, found by looking where the manifest is damaged."""
        with suppress(DamagedRecordError):
            return {slot: self.folder(slot) for slot in self.slots}
        names = ["", *list_folder(self.path / "partitions")]
        paths = {s: self.path / s.path for name in names for s in (Slot(name, t) for t in TOOLS)}
        return {slot: path.resolve() for slot, path in paths.items() if path.is_dir()}

    def own_files(self, slot: Slot, folder: Path) -> OwnFiles | None:
        """Nothing where neither record of them can be read."""
        if kept := OwnFiles.kept_in(folder):
            return kept
        with suppress(DamagedRecordError):
            return OwnFiles.of(self.modules(slot))
        return None

    def hand_added(self, slot: Slot, folder: Path) -> HandAdded | None:
        """Nothing where they cannot be told from stackgen's own files."""
        own = self.own_files(slot, folder)
        return HandAdded.among(folder, own) if own else None

    @property
    def _written(self) -> datetime:
        """The file system's time, which on a cluster is that of its server."""
        for path in (self.path / CHANGE, self.path):
            with suppress(FileNotFoundError):
                return datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return datetime.now(UTC)


class SalvagedGeneration(Generation):
    """What can be told of a generation whose records may be damaged. The rest counts as empty."""

    @cached_property
    def manifest(self) -> GenerationManifest:
        strict = Generation(self.path, self.number, self.channel)
        with suppress(DamagedRecordError):
            return strict.manifest
        top, slots = self.path.parent.resolve(), []
        for slot, folder in strict.folders().items():
            home = int(folder.relative_to(top).parts[0])
            slots.append(SlotRecord.of(slot, home, _salvaged(record_of(folder))))
        return GenerationManifest(slots=tuple(slots))

    def modules(self, slot: Slot) -> ModuleSet:
        return _salvaged(record_of(self.folder(slot))) if slot in self.slots else ModuleSet.empty()


def _salvaged(file: Path) -> ModuleSet:
    with suppress(DamagedRecordError):
        return _required(file, ModuleSet)
    return ModuleSet.empty()


def record_of(folder: Path) -> Path:
    """The file with the `ModuleSet` of a slot's folder."""
    return folder.with_suffix(".json")


def _required(file: Path, kind: type[_Kind]) -> _Kind:
    with suppress(FileNotFoundError):
        status = os.stat(file)
        if found := _read(file, kind, (status.st_ino, status.st_mtime_ns, status.st_size)):
            assert isinstance(found, kind)
            return found
    raise DamagedRecordError(f"{file}: this file is gone; {REMEDY}")


@lru_cache(maxsize=6)
def _read(file: Path, kind: type[JsonFile], version: object) -> JsonFile | None:
    return read(file, kind, REMEDY)
