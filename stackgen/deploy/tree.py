"""A deployed tree: one store, and one series of generations of its modules."""

import errno
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from stackgen import legacy
from stackgen.deploy.snapshot import Snapshot
from stackgen.errors import InputError, UnavailableError, suggest
from stackgen.generations.draft import GenerationDraft, drafting
from stackgen.generations.generation import MANIFEST
from stackgen.generations.login import SCRIPTS
from stackgen.generations.preamble import LOADED_TEXTS
from stackgen.generations.records import MARKER, PublishedModule, Retest, Slot, TreeMarker
from stackgen.generations.series import GenerationSeries
from stackgen.model.deployment import DeploySettings
from stackgen.model.fields import TOOLS, Tool
from stackgen.store import Store
from stackgen.store.access import TreeAccess
from stackgen.store.records import FORMAT, read, write
from stackgen.support.files import ensure_dir, replace_file
from stackgen.support.locks import locked

# What a build prints, sees or is made from can be licensed or secret.
FOR_ADMINS = ("logs", "work", "plans")
_FOR_ALL = (
    *("store", "generations", "sources", "downloads", "verdicts", "runs", "tests"),
    *("partitions", "channels", LOADED_TEXTS),
)
_TICKET = ".ticket"
_FILES = (".publish.lock", ".use.lock", _TICKET)
# The tools write the path unquoted into Tcl, Makefiles and lists of paths.
_UNSAFE = re.compile(r"[^\w/.+@=~-]")
_CHANNEL = re.compile(r"[A-Za-z][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True)
class Tree:
    """The folder given as `--prefix`, which need not exist yet, as one channel's users see it."""

    root: Path
    channel: str = ""
    """Nothing for the live modules, which users get without asking."""
    salvages: bool = False
    """Whether modules whose record is damaged count as absent."""

    @classmethod
    def at(cls, prefix: str | Path) -> "Tree":
        """The tree in `prefix`, under the path by which its modules know it."""
        root = Path(os.path.abspath(os.path.expanduser(prefix)))
        if marker := read(root / MARKER, TreeMarker):
            if not (marker.root.exists() and marker.root.samefile(root)):
                raise InputError(
                    f"{root} was deployed as {marker.root}, and its modules and libraries name "
                    "that path; move it back, link it from there, or deploy into a new folder"
                )
            return cls(marker.root)
        if any(root.glob(f"generations/[0-9]*/{MANIFEST}")) and not (root / MARKER).exists():
            text = json.dumps({"format": FORMAT, "root": str(root)})
            raise InputError(
                f"{root / MARKER} is gone; restore it, or write {text} there and deploy"
            )
        if unsafe := _UNSAFE.search(str(root)):
            raise InputError(
                f"{root}: the tools cannot install under a path with {unsafe[0]!r} in it; "
                "choose another prefix, or name a symbolic link to this one"
            )
        return cls(root)

    @classmethod
    def existing(cls, prefix: str | Path) -> "Tree":
        tree = cls.at(prefix)
        if not tree.exists:
            raise InputError(
                f"nothing was deployed in {tree.root}; `stackgen deploy` starts a tree"
            )
        return tree

    @property
    def exists(self) -> bool:
        return (self.root / MARKER).exists()

    @property
    def marker(self) -> TreeMarker:
        return read(self.root / MARKER, TreeMarker) or TreeMarker(root=self.root)

    @cached_property
    def store(self) -> Store:
        return legacy.CompatibleStore(self.root, access=self.marker.updated(None, None))

    @property
    def series(self) -> GenerationSeries:
        if (marker := self.marker) not in self._series:
            self._series[marker] = legacy.open_series(marker, self.salvages)
        return self._series[marker]

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def live(self) -> "Tree":
        return self.in_channel("")

    def in_channel(self, channel: str) -> "Tree":
        if channel and (channel == "live" or not _CHANNEL.fullmatch(channel)):
            raise InputError(
                f'"{channel}" cannot name a channel; start with a letter, use at '
                'most 64 letters, digits, dots, dashes and underscores, and do not call it "live"'
            )
        return self if channel == self.channel else replace(self, channel=channel)

    def checked(self, channel: str = "", partitions: Iterable[str] = ()) -> "Tree":
        """The same, for a channel and partitions that it must have."""
        view = self.in_channel(channel)
        if channel and channel not in (known := self.series.channels):
            remedy = suggest(channel, known) or f"`stackgen deploy --channel {channel}` starts it"
            raise InputError(f'{self.root} has no channel named "{channel}"; {remedy}')
        for name in partitions:
            if name not in (known := view.snapshot().partitions):
                remedy = suggest(name, filter(None, known)) or "it has no partitions"
                raise InputError(f'{self.root} has no partition named "{name}"; {remedy}')
        return view

    def snapshot(self) -> Snapshot:
        """What is published now."""
        series = self.series
        return Snapshot(series.head(), series.head(self.channel) if self.channel else None)

    def entries(
        self, tool: Tool | None = None, partitions: Iterable[str] = ()
    ) -> list[PublishedModule]:
        """The published modules: all, or those of one tool and of some partitions."""
        return self.snapshot().entries(tool, partitions)

    def modules(self, tool: Tool, partition: str = "") -> Path:
        """The folder to `module use`."""
        top = self.series.top(self.channel)
        return (top / "partitions" / partition if partition else top) / "modules" / tool

    def tests_file(self, entry: PublishedModule) -> Path:
        return self.store.folder(f"{entry.key}/smoke-{entry.tests}.json")

    def retest_file(self, entry: PublishedModule) -> str:
        return os.path.join(self.root, "tests", entry.partition, f"{entry.key}.{entry.tests}.json")

    def last_test(self, entry: PublishedModule) -> Retest | None:
        """What `stackgen test` last found, unless the module was deployed again since."""
        retest = read(self.retest_file(entry), Retest, "delete it")
        is_later = retest and (retest.ticket, retest.date) >= (entry.ticket, entry.planned)
        return retest if is_later else None

    def create(self, settings: DeploySettings) -> "Tree":
        """Start the tree, or give it the site's settings. What these lack stays as it is."""
        old, is_new = self.marker, not self.root.exists()
        access = old.updated(settings.group, settings.umask)
        changes = {"group": access.group, "umask": access.umask}
        changes["keep_unused"] = settings.keep_unused
        if self.exists and old == old.model_copy(update=changes):
            return self
        access.group_id()
        # Looked for in this order, since another admin may be starting the tree now.
        folders = (*_FOR_ALL, *FOR_ADMINS, *(Slot("", tool).path for tool in TOOLS))
        taken = [f"a folder {name}/" for name in folders if (self.root / name).exists()]
        taken += [f"a file {n}" for n in (*SCRIPTS, "current") if os.path.lexists(self.root / n)]
        if taken and not self.exists:
            raise InputError(
                f"{self.root} has {taken[0]} that stackgen did not make; "
                "choose a new or empty folder as the prefix"
            )
        with _umask(0o022):
            self.root.mkdir(parents=True, exist_ok=True)
        if is_new or settings.group or settings.umask:
            access.apply(self.root.resolve(), below=False)
        with self._writing(access), locked(self.root / "publish"):
            if self.exists and access != old.updated(None, None):
                self._change_access(old, access)
            access.apply(ensure_dir(self.root / "modules"), below=False)
            write(self.root / MARKER, self.marker.model_copy(update=changes))
            ensure_dir(self.root / "generations")
        return replace(self)

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """Work in the tree, with its umask. Only a command that deletes needs to be `alone`."""
        marker = self.marker
        with self._writing(marker), self.store.in_use(alone=alone):
            # What has opened the logs, such as `chmod -R`, has opened those in installations too.
            if self.store.logs.is_dir() and self.store.logs.stat().st_mode & stat.S_IRWXO:
                for log in self.store.closed_paths()[1]:
                    marker.close(log)
            for name in FOR_ADMINS:
                marker.close(ensure_dir(self.root / name))
            yield

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """Hold this, within `in_use`, from reading what is published until its successor is.

        The tree is first upgraded, and cleared of what killed commands have left. The value says
        whether any link had to be restored.
        """
        with locked(self.root / "publish"):
            if legacy.needs_upgrade(marker := self.marker):
                legacy.upgrade(marker, self.store)
            self.series.tidy()
            yield self.series.mend_links()

    @contextmanager
    def changing(self, dry_run: bool = False) -> Iterator[bool]:
        """Both of the above, unless nothing is to be written."""
        if dry_run:
            yield False
        else:
            with self.in_use(), self.locked() as was_mended:
                yield was_mended

    @contextmanager
    def draft(self) -> Iterator[GenerationDraft]:
        """The next generation of this channel. Hold the lock."""
        with drafting(self.series, self.channel) as draft:
            draft.start_from_base()
            yield draft

    def take_ticket(self, seen: Iterable[PublishedModule]) -> int:
        """A number that is higher than any before, whatever the clocks say. Hold the lock."""
        last = 0
        with suppress(FileNotFoundError, ValueError):
            last = int((self.root / _TICKET).read_bytes())
        ticket = max([last, *(entry.ticket for entry in seen)]) + 1
        replace_file(self.root / _TICKET, f"{ticket}\n")
        return ticket

    def _change_access(self, old: TreeAccess, new: TreeAccess) -> None:
        theirs, logs = self.store.closed_paths()
        theirs |= set(self.runs.glob("*/project"))
        for path in (self.root / name for name in (*_FOR_ALL, *_FILES)):
            if path.exists():
                new.apply(path, spare=theirs | logs, was=old)
        for path in logs:
            if theirs.isdisjoint(path.parents):
                new.close(path)

    @cached_property
    def _series(self) -> dict[TreeMarker, GenerationSeries]:
        return {}

    @contextmanager
    def _writing(self, access: TreeAccess) -> Iterator[None]:
        if not os.access(self.root, os.W_OK):
            raise InputError(
                f"you cannot write to {self.root}; admins who share a tree need `deploy.group`"
            )
        try:
            with _umask(access.mask):
                yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise UnavailableError(
                f"{error.filename or self.root}: {error.strerror}\n"
                "the published modules still work; `stackgen remove --unused` frees space"
            ) from None


@contextmanager
def _umask(mask: int) -> Iterator[None]:
    before = os.umask(mask)
    try:
        yield
    finally:
        os.umask(before)
