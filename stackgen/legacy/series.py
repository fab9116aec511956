"""A tree of format 1, read as the one series that it would be after an upgrade."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from stackgen.errors import StackgenError
from stackgen.generations.generation import CHANGE, MANIFEST, Generation
from stackgen.generations.login import HELPER, SCRIPTS
from stackgen.generations.records import (
    GenerationChange,
    GenerationManifest,
    LoginSettings,
    ModulePlacement,
    ModuleSet,
    NodeKind,
    PublishedModule,
    Slot,
    SlotChange,
    SlotRecord,
)
from stackgen.generations.series import GenerationSeries
from stackgen.legacy.installations import CompatibleStore
from stackgen.legacy.layout import SlotSeries, all_series, manifest_in, modules_in
from stackgen.legacy.records import OldChange, OldEntry, OldManifest
from stackgen.model.fields import TOOLS
from stackgen.projects import load
from stackgen.store.records import DamagedRecordError, read

_FITS = re.compile(r"^ +fits (\S+) (\S+) (\S+) ", re.MULTILINE)
_TOOLS = re.compile(r"^tools='(\w+)", re.MULTILINE)


class _SlotGeneration(NamedTuple):
    """One generation of one slot."""

    slot: Slot
    folder: Path
    change: OldChange


@dataclass(frozen=True, eq=False)
class OldGeneration(Generation):
    """For each slot, its last generation up to this number."""

    series: "OldSeries | None" = None
    homes: Mapping[Slot, tuple[int, Path]] | None = None
    recorded: GenerationChange | None = None
    is_head: bool = False

    @cached_property
    def manifest(self) -> GenerationManifest:
        assert self.series and self.homes is not None
        slots = tuple(
            SlotRecord(partition=slot.partition, tool=slot.tool, home=number)
            for slot, (number, _) in sorted(self.homes.items())
        )
        login = self.series.login
        if not (self.is_head or any(each.partition for each in slots)):
            login = LoginSettings(tools=login.tools)
        return GenerationManifest(
            slots=slots, login=login, live_login=login if self.channel else LoginSettings()
        )

    @cached_property
    def change(self) -> GenerationChange:
        assert self.recorded
        return self.recorded

    @property
    def date(self) -> datetime:
        return min(self.change.date, datetime.now(UTC))

    def source(self, slot: Slot) -> Path:
        """The slot's own generation."""
        assert self.homes
        return self.homes[slot][1]

    def folder(self, slot: Slot) -> Path:
        return modules_in(self.source(slot))

    def modules(self, slot: Slot) -> ModuleSet:
        assert self.series
        if slot not in self.slots:
            return ModuleSet.empty()
        return _converted(self.series, self.source(slot), slot)


@dataclass(frozen=True, eq=False)
class OldSeries(GenerationSeries):
    """Live generations keep their numbers. Each channel counted its own, so theirs come after."""

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other

    @cached_property
    def store(self) -> CompatibleStore:
        return CompatibleStore(self.root)

    @cached_property
    def lines(self) -> dict[str, list[OldGeneration]]:
        lines, last = {}, 0
        for channel, group in groupby(self._slots, key=lambda each: each.channel):
            lines[channel] = list(self._line(channel, list(group), last))
            last = lines[channel][-1].number
        return lines

    @cached_property
    def login(self) -> LoginSettings:
        """Only the login script itself says what its partitions need of a node."""
        file = self.root / HELPER
        script = file.read_text(encoding="utf-8") if file.is_file() else ""
        targets = {each.slot.partition: _target(each.current) for each in reversed(self._slots)}
        needs: dict[str, list[tuple[str, str]]] = {n: [] for n in targets if n and not script}
        for name, gpu, system in _FITS.findall(script):
            needs.setdefault(name, []).append((gpu.strip("-"), system.strip("-")))
        partitions = {
            name: NodeKind(
                target=targets.get(name, ""),
                gpus=tuple(gpu for gpu, _ in own if gpu),
                os=next((system for _, system in own), ""),
            )
            for name, own in needs.items()
        }
        first = _TOOLS.findall(script)
        return LoginSettings(
            tools=tuple(sorted(TOOLS, key=lambda t: t not in first)), partitions=partitions
        )

    def faults(self, channel: str = "") -> list[str]:
        links = [each.link for each in self._slots if each.channel == channel]
        found = [f"the link {link} is gone" for link in links if not link.exists()]
        # The early form had no login scripts.
        if not channel and any((self.root / name).exists() for name in SCRIPTS):
            lost = (name for name in SCRIPTS if not (self.root / name).exists())
            found += [f"the login script {name} is gone" for name in lost]
        return found

    @cached_property
    def _slots(self) -> list[SlotSeries]:
        return list(all_series(self.root))

    def _linked(self, channel: str) -> Generation | None:
        return next(reversed(self.lines.get(channel, [])), None)

    def _scan(self) -> tuple[dict[str, list[Generation]], list[list[Generation]]]:
        return {channel: list(line) for channel, line in self.lines.items()}, []

    def _line(self, channel: str, slots: list[SlotSeries], start: int) -> Iterator[OldGeneration]:
        events = self._events(slots)
        numbers = {event.folder: event.change.number + start for event in events}
        homes: dict[Slot, tuple[int, Path]] = {}
        for number, group in groupby(events, key=lambda event: event.change.number + start):
            parts = list(group)
            homes = homes | {part.slot: (number, part.folder) for part in parts}
            if is_head := parts[-1] is events[-1]:
                homes = {each.slot: (numbers[each.current], each.current) for each in slots}
            change = _change(parts, start)
            yield OldGeneration(parts[0].folder, number, channel, self, homes, change, is_head)

    def _events(self, slots: Sequence[SlotSeries]) -> list[_SlotGeneration]:
        """Oldest first. What one command published for several slots has one number."""
        recorded, unrecorded = [], []
        for series in slots:
            for before, folder in zip((None, *series.published), series.published, strict=False):
                if change := _recorded(folder):
                    recorded.append(_SlotGeneration(series.slot, folder, change))
                else:
                    change = self._guessed(series.slot, before, folder)
                    unrecorded.append(_SlotGeneration(series.slot, folder, change))
        # The early form counted for each tool apart, so its generations are numbered anew by date.
        taken, number = {event.change.number for event in recorded}, 0
        for event in sorted(unrecorded, key=lambda each: (each.change.date, each.change.number)):
            number = max(number + 1, event.change.number)
            while number in taken:
                number += 1
            recorded.append(
                event._replace(change=event.change.model_copy(update={"number": number}))
            )
        return sorted(recorded, key=lambda event: event.change.number)

    def _guessed(self, slot: Slot, before: Path | None, folder: Path) -> OldChange:
        old, new = ModuleSet.empty(), ModuleSet.empty()
        with suppress(DamagedRecordError):
            new = _converted(self, folder, slot)
            old = _converted(self, before, slot) if before else old
        last = max(new.entries.values(), key=lambda entry: entry.planned, default=None)
        dated = next((each for each in (folder / MANIFEST, folder) if each.exists()), self.root)
        lists = SlotChange.between(slot, old, new).model_dump(exclude={"partition", "tool"})
        return OldChange(
            number=int(folder.name),
            id=str(folder),
            date=datetime.fromtimestamp(dated.stat().st_mtime, UTC),
            user=last.user if last else "",
            **lists,
        )


def _change(parts: Sequence[_SlotGeneration], start: int) -> GenerationChange:
    first, lists = parts[0].change, {"added", "changed", "removed"}
    slots = tuple(
        SlotChange(**part.slot._asdict(), **part.change.model_dump(include=lists)) for part in parts
    )
    is_number = first.action == "rollback" and first.origin.isdecimal()
    origin = str(int(first.origin) + start) if is_number else first.origin
    same = first.model_dump(include={"id", "action", "date", "user", "commit", "message"})
    return GenerationChange(**same, origin=origin, slots=slots)


def _recorded(folder: Path) -> OldChange | None:
    with suppress(DamagedRecordError):
        return read(folder / CHANGE, OldChange)
    return None


def _target(generation: Path) -> str:
    with suppress(DamagedRecordError):
        return manifest_in(generation).target or ""
    return ""


@lru_cache(maxsize=6)
def _converted(series: OldSeries, generation: Path, slot: Slot) -> ModuleSet:
    old = manifest_in(generation)
    site, target = (old.site, old.target) if old.target is not None else _last_site(old)
    link = series.root / slot.path
    try:
        return ModuleSet(
            entries={name: _entry(series, each, link) for name, each in old.entries.items()},
            defaults=old.defaults,
            site=site,
            target=target,
            replaces=old.replaces,
            live_defaults=old.live_defaults,
        )
    except ValueError:
        raise DamagedRecordError(f"{generation / MANIFEST}: this file is damaged") from None


def _entry(series: OldSeries, old: OldEntry, link: Path) -> PublishedModule:
    same = OldEntry.model_fields.keys() & PublishedModule.model_fields.keys()
    fields = {name: getattr(old, name) for name in same}
    if not old.placement:
        # The early form had flat Tcl modules only, and listed the tool's own among the files.
        fields["placement"] = ModulePlacement(file=old.module, load=(old.module,))
        fields["collected"] = {name: link / name for name in old.files if name != old.module}
    return PublishedModule(**fields, installation=series.store.installation_of(old))


def _last_site(old: OldManifest) -> tuple[Path | None, str | None]:
    """The early form recorded no target, but its site may still be there."""
    if not (last := max(old.entries.values(), key=lambda entry: entry.planned, default=None)):
        return None, None
    with suppress(StackgenError, OSError):
        return last.place.site, load(last.place.project, last.place.site).site.target or ""
    return last.place.site, None
