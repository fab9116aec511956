"""A tree's one series of generations, and the links that lead users into it.

The link `current` leads to the live generation, and `channels/NAME/current` to a channel's. Every
other link leads through one of these and never changes. Replacing a link is atomic on local and on
network file systems alike, so a user finds all of the old state or all of the new one.

The folders alone say which generation is the newest of each channel, so lost links can be restored.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.generations.folders import OwnFiles
from stackgen.generations.generation import Generation, SalvagedGeneration
from stackgen.generations.login import SCRIPTS
from stackgen.generations.records import Slot
from stackgen.model.fields import TOOLS
from stackgen.support.digests import digest
from stackgen.support.files import flush, list_folder, read_file, remove_dir, replace_link

# Empty files in a generation's folder, whose names outlast any damage to its records.
UNSWITCHED, OF_CHANNEL, _ENDED = "unswitched", "channel-", "ended"
DRAFT = ".draft"


@dataclass(frozen=True)
class GenerationSeries:
    """The generations in the tree `root`. An empty channel's name stands for the live modules."""

    root: Path
    salvages: bool = False
    """Whether a damaged record of what is published counts as an empty one."""

    @property
    def folder(self) -> Path:
        return self.root / "generations"

    def top(self, channel: str) -> Path:
        """The folder with the links that a channel's users know."""
        return self.root / "channels" / channel if channel else self.root

    def head(self, channel: str = "") -> Generation | None:
        """What users get, or would get if its link were not lost."""
        found = self._linked(channel) or next(reversed(self.history(channel)), None)
        if found and self.salvages and type(found) is Generation:
            return SalvagedGeneration(found.path, found.number, channel)
        return found

    def history(self, channel: str = "") -> list[Generation]:
        """The published generations, oldest first."""
        return self._scan()[0].get(channel, [])

    @property
    def channels(self) -> list[str]:
        return sorted(filter(None, self._scan()[0]))

    def lifetimes(self) -> Iterator[tuple[Generation, datetime | None]]:
        """Every generation that was ever published, and when it was replaced, if it was."""
        running, ended = self._scan()
        for line in (*running.values(), *ended):
            yield from ((each, after.date) for each, after in pairwise(line))
        for channel, line in running.items():
            yield from ((each, None) for each in {line[-1], self._linked(channel) or line[-1]})
        for line in ended:
            yield line[-1], datetime.fromtimestamp((line[-1].path / _ENDED).stat().st_mtime, UTC)

    def next_number(self) -> int:
        return max(self._numbers(), default=0) + 1

    def switch(self, generation: Generation) -> None:
        """Publish a generation whose folder is complete."""
        link = self.top(generation.channel) / "current"
        # Until the switch, a link to what is new leads nowhere.
        self._restore(self._entrances(generation))
        flush(self.folder)
        replace_link(link, os.path.relpath(generation.path, link.parent))
        flush(link.parent)
        (generation.path / UNSWITCHED).unlink(missing_ok=True)
        self.mend_links()

    def end(self, channel: str) -> None:
        """Those who ask for the channel get the live modules from now on."""
        if line := self.history(channel):
            (line[-1].path / _ENDED).touch()
            flush(line[-1].path)
            (self.top(channel) / "current").unlink(missing_ok=True)
        self.tidy()

    def tidy(self) -> None:
        """Clear what killed commands have left. Hold the tree's lock."""
        remove_dir(self.folder / DRAFT)
        running, ended = self._scan()
        published = {each.path for line in (*running.values(), *ended) for each in line}
        for path in (self.folder / str(number) for number in self._numbers()):
            if path not in published:
                remove_dir(path.rename(self.folder / DRAFT))
        for line in running.values():
            for mark in (UNSWITCHED, _ENDED):
                (line[-1].path / mark).unlink(missing_ok=True)
        for name in set(list_folder(self.root / "channels")) - running.keys():
            remove_dir(self.top(name))

    def faults(self, channel: str = "") -> list[str]:
        """The links and login scripts that keep users from the channel's modules."""
        if not (head := self.head(channel)):
            return []
        links = self._links(head)
        found = [
            f"the link {link} {_state(link)}" for link, to in links.items() if _target(link) != to
        ]
        return [*found, *script_faults(head)]

    def mend_links(self) -> bool:
        """Restore the links that are lost, and say whether any was. Hold the tree's lock."""
        heads = filter(None, map(self.head, ["", *self.channels]))
        was_mended = False
        for head in heads:
            was_mended |= self._restore(self._links(head))
            top = self.top(head.channel)
            names = ["", *list_folder(top / "partitions")]
            for link in (top / Slot(name, tool).path for name in names for tool in TOOLS):
                if link.is_symlink() and not link.exists() and head.is_whole:
                    link.unlink()
                    with suppress(OSError):  # Other things may be there.
                        os.removedirs(link.parent)
        return was_mended

    def _links(self, head: Generation) -> dict[Path, str]:
        """Each link that leads to a channel's modules, after those that it leads through."""
        links: dict[Path, str] = {}
        for slot, folder in head.folders().items():
            own = OwnFiles.kept_in(folder)
            links |= {folder / name: target for name, target in (own.links if own else {}).items()}
            if (
                shared := head.path / slot.path
            ).resolve() != folder.resolve() or shared.is_symlink():
                links[shared] = os.path.relpath(folder.resolve(), shared.parent.resolve())
        current = self.top(head.channel) / "current"
        return links | {current: os.path.relpath(head.path, current.parent)} | self._entrances(head)

    def _entrances(self, head: Generation) -> dict[Path, str]:
        top = self.top(head.channel)
        links = {top / slot.path: top / "current" / slot.path for slot in head.folders()}
        # Until something is live, the login scripts are a channel's.
        if not head.channel or (
            not self.head() and head.channel == min(self.channels or [head.channel])
        ):
            links |= {self.root / name: top / "current" / name for name in SCRIPTS}
        return {link: os.path.relpath(target, link.parent) for link, target in links.items()}

    def _restore(self, links: dict[Path, str]) -> bool:
        wrong = {link: target for link, target in links.items() if _target(link) != target}
        if folders := [link for link in wrong if _is_folder(link)]:
            message = "is a folder, and stackgen needs a link there"
            raise InputError(*(Problem(message, str(x), remedy="move it away") for x in folders))
        for link, target in wrong.items():
            # A file of the admin's may stand where a `default` link was.
            if link.name != "default" or not os.path.lexists(link):
                replace_link(link, target)
        return bool(wrong)

    def _linked(self, channel: str) -> Generation | None:
        target = _target(self.top(channel) / "current")
        if target and (name := os.path.basename(target.rstrip("/"))).isdecimal():
            return Generation(self.folder / name, int(name), channel)
        return None

    def _numbers(self) -> list[int]:
        return sorted(int(name) for name in list_folder(self.folder) if name.isdecimal())

    def _scan(self) -> tuple[dict[str, list[Generation]], list[list[Generation]]]:
        """The generations of each channel that is running, and those of each that has ended."""
        linked = {name: self._linked(name) for name in ["", *list_folder(self.root / "channels")]}
        heads = {each.number: each for each in linked.values() if each}
        running: dict[str, list[Generation]] = {}
        ended = []
        for number in sorted({*self._numbers(), *heads}):
            names = list_folder(path := self.folder / str(number))
            marks = (each.removeprefix(OF_CHANNEL) for each in names if each.startswith(OF_CHANNEL))
            generation = heads.get(number) or Generation(path, number, next(marks, ""))
            channel = generation.channel
            # Without the link, nothing says whether the last switch was made.
            is_lost = channel in running and not linked.get(channel)
            if UNSWITCHED in names and number not in heads and not is_lost:
                continue
            running.setdefault(channel, []).append(generation)
            if _ENDED in names and number not in heads:
                ended.append(running.pop(channel))
        return running, ended


def script_faults(generation: Generation) -> Iterator[str]:
    for name, checksum in generation.manifest.scripts.items():
        file = generation.path / name
        if not file.is_file():
            yield f"the login script {name} is gone"
        elif digest(read_file(file)) != checksum:
            yield f"the login script {name} was edited"


def _is_folder(link: Path) -> bool:
    return link.is_dir() and not link.is_symlink()


def _state(link: Path) -> str:
    if _is_folder(link):
        return "has become a folder, which must be moved away"
    return "leads elsewhere" if os.path.lexists(link) else "is gone"


def _target(link: Path) -> str | None:
    """Nothing where there is no link. It raises where it may not look."""
    try:
        return os.readlink(link)
    except PermissionError:
        raise
    except OSError:
        return None
