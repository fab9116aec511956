"""A deployed tree: one store, and a folder of modules for each tool, partition and channel."""

import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from stackgen.deploy.access import Access
from stackgen.deploy.generations import Generation, Series, fill
from stackgen.deploy.health import installation_damage, module_damage
from stackgen.deploy.history import next_change
from stackgen.deploy.login import HELPER
from stackgen.deploy.manifest import Change, Entry, Manifest, Retest, read, write
from stackgen.deploy.modulefiles import write_spider_cache
from stackgen.errors import InputError, UnavailableError
from stackgen.install.schedule import store_in_use
from stackgen.install.store import Store
from stackgen.model.fields import TOOLS, Tool
from stackgen.support.files import ensure_dir
from stackgen.support.locks import locked

_MARKER = "stackgen-tree.json"
_FOLDERS = (
    *("store", "generations", "logs", "work", "sources", "downloads", "plans", "verdicts"),
    *("runs", "tests", "partitions", "channels"),
)
_LOGIN = ("init.sh", "init.csh", HELPER)
_FILES = (".publish.lock", ".use.lock", *_LOGIN)
# The tools write the path unquoted into Tcl, Makefiles and lists of paths.
_UNSAFE = re.compile(r"[^\w/.+@=~-]")
_CHANNEL = re.compile(r"[A-Za-z][A-Za-z0-9._-]{0,63}")


class _Marker(Access):
    root: Path


@dataclass(frozen=True)
class Tree:
    """The folder given as `--prefix`, which need not exist yet.

    `view` gives the same tree as the users of one partition, or of one channel, see it.
    """

    root: Path
    partition: str = ""
    channel: str = ""
    """Nothing for the live modules, which users get without asking."""

    @classmethod
    def at(cls, prefix: str | Path) -> "Tree":
        """The tree in `prefix`, under the path by which its modules know it."""
        root = Path(os.path.abspath(os.path.expanduser(prefix)))
        if marker := read(root / _MARKER, _Marker):
            if not (marker.root.exists() and marker.root.samefile(root)):
                raise InputError(
                    f"{root} was deployed as {marker.root}, and its modules and libraries name "
                    "that path; move it back, link it from there, or deploy into a new folder"
                )
            return cls(marker.root)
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
        return (self.root / _MARKER).exists()

    @cached_property
    def store(self) -> Store:
        return Store(self.root)

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def access(self) -> Access:
        return read(self.root / _MARKER, _Marker) or Access()

    @property
    def live(self) -> "Tree":
        return replace(self, channel="")

    @property
    def channels(self) -> list[str]:
        names = sorted(each.name for each in (self.root / "channels").glob("*"))
        views = (Tree(self.root, channel=name) for name in names)
        return [view.channel for view in views if any(each.current for each in view.all_series())]

    @property
    def partitions(self) -> list[str]:
        """Those that have had modules. A site without partitions has one with no name."""
        tops = {self.root / "generations", self.root / "generations" / self._channel_path}
        names = {each.name for top in tops for each in (top / "partitions").glob("*")}
        views = (self.view(partition=name) for name in ["", *sorted(names)])
        return [view.partition for view in views if any(map(view.generation, TOOLS))]

    def view(self, partition: str | None = None, channel: str | None = None) -> "Tree":
        """What is not given stays as it is."""
        if channel and (channel == "live" or not _CHANNEL.fullmatch(channel)):
            raise InputError(
                f'"{channel}" cannot name a channel; start with a letter, use at '
                'most 64 letters, digits, dots, dashes and underscores, and do not call it "live"'
            )
        return Tree(
            self.root,
            self.partition if partition is None else partition,
            self.channel if channel is None else channel,
        )

    def views(self, partitions: Iterable[str] = ()) -> list["Tree"]:
        """One for each of `partitions`; by default for its own, or else for all."""
        names = list(partitions) or ([self.partition] if self.partition else self.partitions)
        return [self.view(name) for name in dict.fromkeys(names)]

    def of(self, entry: Entry) -> "Tree":
        """The view that holds an entry."""
        return self if entry.partition == self.partition else self.view(entry.partition)

    def modules(self, tool: Tool) -> Path:
        """The folder to `module use`."""
        return self._modules[tool]

    def series(self, tool: Tool) -> Series:
        folder = self.root / "generations" / self._channel_path / self._partition_path / tool
        return Series(self.modules(tool), folder)

    def all_series(self) -> list[Series]:
        """Those of every tool and partition, in this view's channel."""
        views = [self.view(name) for name in self.partitions]
        return [view.series(tool) for view in views for tool in TOOLS]

    def generation(self, tool: Tool) -> Generation | None:
        """What users get now. Where a channel has no modules of its own, they get the live ones."""
        own = self.series(tool).current
        return self.live.generation(tool) if self.channel and not own else own

    def tests_file(self, entry: Entry) -> Path:
        return self.store.folder(f"{entry.key}/smoke-{entry.tests}.json")

    def retest_file(self, entry: Entry) -> Path:
        return Path(self._retest_path(entry))

    def last_test(self, entry: Entry) -> Retest | None:
        """What `stackgen test` last found, unless the module was deployed again since."""
        retest = read(self._retest_path(entry), Retest, "delete it")
        return retest if retest and retest.date >= entry.planned else None

    def manifest(self, tool: Tool) -> Manifest:
        """What is published now."""
        generation = self.generation(tool)
        return generation.manifest if generation else Manifest()

    def entries(self, tool: Tool | None = None, partitions: Iterable[str] = ()) -> list[Entry]:
        """The published modules of each of `views`."""
        tools = [tool] if tool else TOOLS
        manifests = (view.manifest(each) for view in self.views(partitions) for each in tools)
        return [entry for manifest in manifests for _, entry in sorted(manifest.entries.items())]

    def module_folder(self, entry: Entry) -> Path:
        """The folder with an entry's module files: the channel's, or else the live one."""
        view = self.of(entry)
        if view.channel:
            own = view.series(entry.tool).current
            held = own and own.manifest.entries.get(entry.module)
            view = view if held and held.stamp == entry.stamp else view.live
        return view.modules(entry.tool)

    def module_files(self, entries: Iterable[Entry]) -> dict[str, bytes]:
        folders = ((entry, self.module_folder(entry)) for entry in entries)
        return {name: (top / name).read_bytes() for entry, top in folders for name in entry.files}

    def damage(self, entry: Entry, *, deep: bool = False) -> str:
        """What has happened to a module since it was published. `deep` reads every byte."""
        return installation_damage(entry, self.store, deep) or self.module_damage(entry)

    def module_damage(self, entry: Entry) -> str:
        """The same for all but its installation."""
        lost_tests = "" if self.tests_file(entry).exists() else "its smoke tests are gone"
        return module_damage(entry, self.module_folder(entry)) or lost_tests

    def create(self, group: str | None = None, umask: str | None = None) -> None:
        """Start the tree, or give it another group or umask. What is not given stays as it is."""
        old, is_new = self.access, not self.root.exists()
        marker = _Marker(**dict(old.updated(group, umask)) | {"root": self.root})
        if marker == old:
            return
        marker.group_id()
        # Looked for in this order, since another admin may be starting the tree now.
        taken = [name for name in _FOLDERS if (self.root / name).exists()]
        taken = [f"a folder {name}/" for name in taken]
        taken += [f"a file {name}" for name in _LOGIN if (self.root / name).exists()]
        if taken and not self.exists:
            raise InputError(
                f"{self.root} has {taken[0]} that stackgen did not make; "
                "choose a new or empty folder as the prefix"
            )
        with _umask(0o022):
            self.root.mkdir(parents=True, exist_ok=True)
        if is_new or group or umask:
            marker.apply(self.root.resolve(), below=False)
        with self._writing(marker), self.locked():
            licensed = set(self.store.restricted_paths())
            for name in (*_FOLDERS, *_FILES) if self.exists else ():
                if (self.root / name).exists():
                    marker.apply(self.root / name, spare=licensed)
            marker.apply(ensure_dir(self.root / "modules"), below=False)
            write(self.root / _MARKER, marker)

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """Work in the tree, with its umask. Only a command that deletes needs to be `alone`."""
        with self._writing(self.access), store_in_use(self.store, alone=alone):
            yield

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this from reading a manifest until its successor is published."""
        with locked(self.root / "publish"):
            yield

    @contextmanager
    def draft(
        self,
        tool: Tool,
        manifest: Manifest,
        files: Mapping[str, bytes],
        change: Change | None = None,
    ) -> Iterator[Path]:
        """The modules of a new generation, which is discarded unless `switch` takes it.

        It has `files`, and whatever else is published now, by stackgen or by hand, except for
        what `manifest` has dropped.
        """
        series, change = self.series(tool), change or Change()
        change = next_change(self.all_series(), series, change)
        with series.draft(change.between(self.manifest(tool), manifest)) as draft:
            fill(draft, self.generation(tool), manifest, files)
            write_spider_cache(draft.modules, series.link)
            yield draft.modules

    def switch(self, tool: Tool, draft: Path) -> None:
        """Publish a draft."""
        self.series(tool).switch(Generation(draft.parent))

    def old_generations(self, tool: Tool) -> list[Path]:
        series = self.series(tool)
        return [each.folder for each in series.published if each != series.current]

    def _retest_path(self, entry: Entry) -> str:
        return os.path.join(self.root, "tests", entry.partition, f"{entry.key}.{entry.tests}.json")

    @cached_property
    def _modules(self) -> dict[Tool, Path]:
        top = self.root / self._channel_path / self._partition_path / "modules"
        return {tool: top / tool for tool in TOOLS}

    @property
    def _channel_path(self) -> str:
        return f"channels/{self.channel}" if self.channel else ""

    @property
    def _partition_path(self) -> str:
        return f"partitions/{self.partition}" if self.partition else ""

    @contextmanager
    def _writing(self, access: Access) -> Iterator[None]:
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
