"""Where format 1 kept each slot's generations: `generations/[channels/C/][partitions/P/]TOOL/N`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stackgen.generations.generation import CHANGE, MANIFEST, REMEDY
from stackgen.generations.records import Slot
from stackgen.legacy.records import OldManifest
from stackgen.model.fields import TOOLS
from stackgen.store.records import DamagedRecordError, read
from stackgen.support.files import list_folder

FOLDERS = (*TOOLS, "partitions", "channels")
"""Those below `generations/`."""


@dataclass(frozen=True)
class SlotSeries:
    """One slot's own run of generations, in the live modules or in one channel."""

    channel: str
    slot: Slot
    link: Path
    published: tuple[Path, ...]
    """Oldest first."""
    current: Path


def all_series(root: Path) -> Iterator[SlotSeries]:
    for channel in ["", *list_folder(root / "generations/channels")]:
        within = f"channels/{channel}" if channel else ""
        top = root / "generations" / within
        for name in ["", *list_folder(top / "partitions")]:
            for slot in (Slot(name, tool) for tool in TOOLS):
                folder = top / (f"partitions/{name}" if name else "") / slot.tool
                if series := _series(channel, slot, root / within / slot.path, folder):
                    yield series


def manifest_in(generation: Path) -> OldManifest:
    if manifest := read(generation / MANIFEST, OldManifest, REMEDY):
        return manifest
    raise DamagedRecordError(f"{generation / MANIFEST}: this file is gone; {REMEDY}")


def modules_in(generation: Path) -> Path:
    """A rollback linked to an earlier generation's folder, and copied its manifest."""
    if (own := generation / "modules").exists() or not (generation / MANIFEST).exists():
        return own.resolve()
    content = (generation / MANIFEST).read_bytes()
    twins = (each for each in sorted(generation.parent.glob("*/modules")) if each.is_dir())
    return next((t for t in twins if _content(t.parent / MANIFEST) == content), own).resolve()


def _series(channel: str, slot: Slot, link: Path, folder: Path) -> SlotSeries | None:
    numbers = {int(name) for name in list_folder(folder) if name.isdecimal()}
    published = {number for number in numbers if not _is_draft(folder / str(number))}
    linked = Path(os.readlink(link)).parent.name if link.is_symlink() else ""
    published |= {int(linked)} if linked.isdecimal() else set()
    if not published:
        return None
    current = folder / (linked if linked.isdecimal() else str(max(published)))
    return SlotSeries(
        channel, slot, link, tuple(folder / str(n) for n in sorted(published)), current
    )


def _is_draft(generation: Path) -> bool:
    names = list_folder(generation)
    return "draft" in names or not (MANIFEST in names or CHANGE in names)


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
