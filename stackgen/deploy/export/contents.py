"""What an export holds, and what it leaves to the machine that runs it."""

import mmap
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stackgen.deploy.health import health_of
from stackgen.deploy.selection import Address, address, select, with_needs
from stackgen.deploy.snapshot import Snapshot
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.generations.records import PublishedModule, Slot
from stackgen.model.fields import Tool
from stackgen.store.health import HealthChecker
from stackgen.store.inventory import TOOLS_OWN, list_files
from stackgen.support.processes import ask

_NEEDED = re.compile(r"\(NEEDED\).*\[(.+)\]")
_FILES_AT_ONCE = 200


@dataclass(frozen=True)
class Export:
    """A part of a tree that works by itself."""

    tree: Tree
    snapshot: Snapshot
    entries: Sequence[PublishedModule]
    left_out: Sequence[tuple[PublishedModule, str]]
    """Each with the reason."""
    paths: Sequence[Path]
    """The folders and files of the store."""
    size: int
    """The bytes of the installed files."""
    libraries: Sequence[str] | None
    """The shared libraries that it loads and does not hold; nothing where there is no readelf."""

    @property
    def slots(self) -> list[Slot]:
        return sorted({each.slot for each in self.entries})

    @property
    def is_restricted(self) -> bool:
        """Whether it holds something that not every user may read."""
        return bool(self.tree.marker.mask & 0o004) or any(
            each.installation.group for each in self.entries
        )

    @property
    def needs(self) -> dict[str, list[str]]:
        """What the machine, or the image's base, has to supply."""
        entries, root = self.entries, self.tree.root
        places = {each.place.image for each in entries if not each.place.container}
        systems = {place.removeprefix("host-") for place in places}
        if any(each.place.container for each in entries):
            systems.add("the site's container")
        items = (each for entry in entries for each in entry.installation.circumstances.items)
        folders = {Path(each.path) for each in items if each.at_run_time}
        folders |= {folder for entry in entries for folder in entry.site_modules}
        adopted = (each.installation for each in entries if each.installation.origin == "adopted")
        folders |= {each.prefix for each in adopted}
        return {
            "system": sorted(systems),
            "processor": sorted({each.processor or "as the build machine's" for each in entries}),
            "libraries": ["unknown without readelf"]
            if self.libraries is None
            else [*self.libraries],
            "folders": sorted(map(str, folders | {root.resolve()} - {root})),
        }


def choose(
    tree: Tree, names: Sequence[str], tool: Tool | None, partitions: Iterable[str]
) -> Export:
    """The modules of `names`, or all, with what they load and what their files refer to."""
    snapshot, judge = tree.snapshot(), HealthChecker(tree.store)
    # An installation may have been closed to a group since it was published.
    published = [_as_stored(each, judge) for each in snapshot.entries(tool, partitions)]
    named = select(published, names)
    left_out = _licensed(published, named)
    if problems := [_not_named(each, left_out) for each in named if address(each) in left_out]:
        raise InputError(*problems)
    wanted = with_needs(published, named) if names else published
    entries = [each for each in wanted if address(each) not in left_out]
    if not entries:
        raise InputError(f"{tree.root} has no module to export; licensed ones must be named")
    healths = ((each, health_of(judge, tree, each, snapshot.folder(each))) for each in entries)
    if broken := [
        f"{each.label}: {health.reason}" for each, health in healths if health.is_damaged
    ]:
        raise InputError(*(Problem(each, remedy="deploy it again first") for each in broken))
    files = _ExportedFiles(tree, snapshot, entries)
    return Export(
        tree,
        snapshot,
        entries,
        [(each, _reason(each, left_out)) for each in wanted if address(each) in left_out],
        sorted(files.paths),
        files.size,
        files.missing_libraries(),
    )


def _as_stored(entry: PublishedModule, judge: HealthChecker) -> PublishedModule:
    stored = judge.record(entry.key)
    installation = entry.installation.model_copy(update={"group": stored.group} if stored else {})
    return entry.model_copy(update={"installation": installation})


def _licensed(
    published: Sequence[PublishedModule], named: Sequence[PublishedModule]
) -> dict[Address, PublishedModule]:
    """Each module that is, or loads, licensed software that was not named, with that software."""
    allowed = set(map(address, named))
    found = {
        address(each): each
        for each in published
        if each.installation.group and address(each) not in allowed
    }
    count = 0
    while count != (count := len(found)):
        for entry in published:
            for needed in ((entry.partition, entry.tool, module) for module in entry.needs):
                if needed in found:
                    found.setdefault(address(entry), found[needed])
    return found


def _reason(entry: PublishedModule, left_out: Mapping[Address, PublishedModule]) -> str:
    cause = left_out[address(entry)]
    subject = "it is" if cause is entry else f"it needs {cause.module}, which is"
    return f'{subject} only for the group "{cause.installation.group}"'


def _not_named(entry: PublishedModule, left_out: Mapping[Address, PublishedModule]) -> Problem:
    remedy = f"name {left_out[address(entry)].module} too, if its licence allows a copy"
    return Problem(f"{entry.label}: {_reason(entry, left_out)}", remedy=remedy)


class _ExportedFiles:
    """The installations of some modules, and all others in the store whose paths they contain.

    So a library that only an RPATH leads to is found, whichever tool built it, and for whom.
    """

    def __init__(self, tree: Tree, snapshot: Snapshot, entries: Sequence[PublishedModule]) -> None:
        store = tree.store
        self.store, self.size = store.installations, 0
        self.paths = {store.folder(each.key) for each in entries}
        self._binaries: list[Path] = []
        self._names: set[str] = set()
        starts = (re.escape(os.fsencode(each)) for each in {self.store, self.store.resolve()})
        self._reference = re.compile(rb"(?:%s)/([\w./+@=~,-]+)" % b"|".join(starts))

        pending = {
            each.installation.prefix for each in entries if each.installation.origin == "built"
        }
        for text in (text for each in entries for text in snapshot.texts([each]).values()):
            pending.update(self._referred_to(text))
        closed = store.licensed_prefixes() - {each.installation.prefix for each in entries}
        seen: set[Path] = set()
        while pending:
            seen.add(path := pending.pop())
            if path not in closed:
                pending |= set(self._read(path)) - seen
                if self.paths.isdisjoint(path.parents):
                    self.paths.add(path)

    def missing_libraries(self) -> list[str] | None:
        needed: set[str] = set()
        for start in range(0, len(self._binaries), _FILES_AT_ONCE):
            works, output = ask("readelf", "-d", *self._binaries[start : start + _FILES_AT_ONCE])
            if not works:
                return None
            needed.update(_NEEDED.findall(output))
        return sorted(needed - self._names)

    def _read(self, top: Path) -> Iterator[Path]:
        for file in (top / name for name in list_files(top)) if top.is_dir() else [top]:
            self._names.add(file.name)
            if file.is_symlink():
                yield from self._referred_to(os.fsencode(file.resolve()))
            elif file.is_file() and (size := file.stat().st_size):
                self.size += size
                with (
                    file.open("rb") as opened,
                    mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as content,
                ):
                    if content[:4] == b"\x7fELF":
                        self._binaries.append(file)
                    yield from self._referred_to(content)

    def _referred_to(self, content: bytes | mmap.mmap) -> Iterator[Path]:
        """The installation that holds each path, or a file in none, such as Spack's sbang."""
        for name in set(self._reference.findall(content)):
            path = Path(os.path.normpath(self.store / os.fsdecode(name)))
            way = [each for each in (*reversed(path.parents), path) if self.store in each.parents]
            prefixes = (each for each in way if any(os.path.isdir(each / own) for own in TOOLS_OWN))
            if prefix := next(prefixes, None):
                yield prefix
            elif way and os.path.isfile(path):
                yield path
