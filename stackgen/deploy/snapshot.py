"""The modules that some users get at one moment."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stackgen.generations.generation import Generation
from stackgen.generations.records import ModuleSet, PublishedModule, Slot
from stackgen.model.fields import Tool


@dataclass(frozen=True)
class Snapshot:
    """A live generation, with a channel's laid over it."""

    base: Generation | None
    overlay: Generation | None = None

    @property
    def live(self) -> "Snapshot":
        return Snapshot(self.base)

    @property
    def top(self) -> Generation | None:
        return self.overlay or self.base

    @property
    def partitions(self) -> list[str]:
        """Those that have had modules. A site without partitions has one with no name."""
        return sorted({slot.partition for slot in self.slots()})

    def slots(self, tool: Tool | None = None, partitions: Iterable[str] = ()) -> list[Slot]:
        found = {slot for each in (self.base, self.overlay) if each for slot in each.slots}
        return narrowed(found, tool, partitions)

    def owner(self, slot: Slot) -> Generation | None:
        """Where a channel has no modules of its own, its users get the live ones."""
        return next((g for g in (self.overlay, self.base) if g and slot in g.slots), None)

    def modules(self, slot: Slot) -> ModuleSet:
        owner = self.owner(slot)
        return owner.modules(slot) if owner else ModuleSet.empty()

    def entries(
        self, tool: Tool | None = None, partitions: Iterable[str] = ()
    ) -> list[PublishedModule]:
        sets = map(self.modules, self.slots(tool, partitions))
        return [entry for each in sets for _, entry in sorted(each.entries.items())]

    def folder(self, entry: PublishedModule) -> Path:
        """The folder with a module's files: the channel's, or else the live one."""
        slot = entry.slot
        if self.overlay and slot in self.overlay.slots:
            own = self.overlay.modules(slot).entries.get(entry.module)
            if own and own.stamp == entry.stamp:
                return self.overlay.folder(slot)
        assert self.base
        return self.base.folder(slot)

    def texts(self, entries: Iterable[PublishedModule]) -> dict[str, bytes]:
        """The files of some modules of one slot."""
        folders = ((entry, self.folder(entry)) for entry in entries)
        return {name: (top / name).read_bytes() for entry, top in folders for name in entry.files}


def narrowed(slots: Iterable[Slot], tool: Tool | None, partitions: Iterable[str]) -> list[Slot]:
    """Those of one tool and of some partitions, where these are given."""
    names = list(partitions)
    return sorted(
        s for s in slots if tool in (None, s.tool) and (s.partition in names or not names)
    )
