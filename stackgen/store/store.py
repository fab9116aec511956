"""A folder of installations, each named by the hash of its inputs."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.runtimes.command import Mount
from stackgen.store import records
from stackgen.store.access import TreeAccess, tool_logs
from stackgen.store.installation import Installation, StagedModule
from stackgen.store.inventory import take_inventory
from stackgen.store.licences import close_all, closed_dir, closed_file
from stackgen.store.records import DamagedRecordError, JsonRecord
from stackgen.support.files import (
    ensure_dir,
    file_type,
    list_folder,
    read_file,
    remove_dir,
    replace_file,
    reset_dir,
)
from stackgen.support.locks import acquire

RECORD = "installation.json"
INVENTORY = "files.json"
_CONTENTS = "contents.json"
_GROUP = "group"
_UNFINISHED = "unfinished"


class DevelopmentFiles(JsonRecord):
    """What an installation offers to a compiler, by path within it."""

    headers: dict[str, str] = {}
    """A digest of each header."""
    libraries: dict[str, tuple[str, ...]] = {}
    """The symbols that each library defines."""


@dataclass(frozen=True)
class Store:
    """Installations, their logs and sources, and the scratch space of running builds."""

    root: Path
    seen_at: Path | None = None
    """Where containers see the folder, if not at its own path."""
    access: TreeAccess | None = None
    """Who may read it. Without that, the store is its owner's alone."""
    lower: "Store | None" = None
    """A store that this one lies on. Its installations are used, and it is never written."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "root", Path(os.path.abspath(self.root)))

    @cached_property
    def installations(self) -> Path:
        return self.root / "store"

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def sources(self) -> Path:
        return self.root / "sources"

    def licensed_sources(self, group: str) -> Path:
        return self.sources / f"group-{group}"

    def folder(self, key: str) -> Path:
        return self.installations / key

    def inside(self, path: Path) -> Path:
        """A path of this store, as builds see it."""
        return self.seen_at / path.relative_to(self.root) if self.seen_at else path

    def outside(self, path: Path) -> Path:
        """The reverse of `inside`."""
        if self.seen_at and path.is_relative_to(self.seen_at):
            return self.root / path.relative_to(self.seen_at)
        return path

    def mount(self, path: Path, writable: bool = False) -> Mount:
        return Mount(path, self.inside(path), writable)

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """Keep clean-up away. Clean-up itself needs to be `alone`, and does not wait."""
        if not self.access:
            TreeAccess().close(ensure_dir(self.root))
        with (self.root / ".use.lock").open("a+") as lock:
            if not acquire(lock, shared=not alone, wait=not alone):
                raise UnavailableError(
                    f"a build, a deploy or a test is running in {self.root}; "
                    "try again when it has ended"
                )
            yield

    def keys(self) -> list[str]:
        """The names of its own folders, and then those of the stores below."""
        return [*list_folder(self.installations), *(self.lower.keys() if self.lower else ())]

    def holder(self, key: str) -> "Store":
        """This store, or the one below that has the installation."""
        is_below = self.lower and not self.is_finished(key)
        return self.lower.holder(key) if self.lower and is_below else self

    def is_finished(self, key: str) -> bool:
        """Whether a build with this key once ended well, whatever has become of its files."""
        return bool(file_type(self._file(key, RECORD)))

    def is_unfinished(self, key: str) -> bool:
        """Whether a build may start under this key: no job can be using what is in its folder."""
        try:
            names = list_folder(self.folder(key))
        except OSError:
            return False
        is_own = RECORD not in names and (_UNFINISHED in names or not names)
        return is_own and (not self.lower or self.lower.is_unfinished(key))

    def read(self, key: str) -> Installation | None:
        """The installation with its first module, if it was finished and is still there."""
        if (holder := self.holder(key)) is not self:
            return holder.read(key)
        if not (installation := self.record(key)):
            return None
        with suppress(PermissionError):  # It is another licence group's.
            if file_type(self.outside(installation.prefix)) != stat.S_IFDIR:
                return None
        return installation

    def record(self, key: str) -> Installation | None:
        """What was recorded under a key, whatever has become of the files."""
        try:
            content = read_file(file := self._file(key, RECORD))
        except (FileNotFoundError, NotADirectoryError):
            return None
        if installation := _parse(content, file) or self._convert(key, content):
            return installation
        raise DamagedRecordError(f"{file}: this file is damaged; deploy to have it built again")

    def read_module(self, key: str, name: str) -> StagedModule | None:
        """The module in one of an installation's folders. A damaged one is written again."""
        with suppress(DamagedRecordError):
            if found := records.read(self._file(key, name, RECORD), StagedModule):
                return found
        return self.lower.read_module(key, name) if self.lower else None

    def prefixes(self, keys: Iterable[str]) -> set[Path]:
        """The prefixes of those installations that are still there."""
        return {each.prefix for each in map(self.read, keys) if each}

    def inventory(self, key: str) -> bytes:
        return read_file(self._file(key, INVENTORY))

    def contents(self, key: str) -> DevelopmentFiles:
        return DevelopmentFiles.model_validate_json(
            read_file(self.holder(key).folder(key) / _CONTENTS)
        )

    def readers(self, installation: Installation) -> int:
        """The read bits that all of an installation must have."""
        if not self.access:
            return stat.S_IRUSR
        return 0o440 if installation.group else 0o444 & ~self.access.mask

    def new_log(self, name: str, group: str | None = None) -> Path:
        log = ensure_dir(self.logs) / f"{name}.log"
        # Unlinked, not truncated: the last one may be another admin's.
        log.unlink(missing_ok=True)
        if group:
            closed_file(log, group)
        log.touch()
        return log

    def start(self, key: str, group: str | None) -> None:
        """Give a build an empty folder, in which nobody but an admin sees its work."""
        folder = reset_dir(self.folder(key))
        (folder / _UNFINISHED).touch()
        if group:
            replace_file(folder / _GROUP, f"{group}\n")
            closed_dir(folder / "software", group)
        elif self.access:
            self.access.close(ensure_dir(folder / "software"))

    def finish(self, installation: Installation, contents: DevelopmentFiles) -> None:
        """Give an installation its modes, list its files, and put it on record."""
        folder = self.folder(installation.key)
        if installation.group:
            closed_file(folder / _CONTENTS, installation.group)
        (folder / _CONTENTS).write_text(contents.model_dump_json(), encoding="utf-8")
        self.set_modes(installation)
        self.list_files(installation)
        self.write(installation)
        (folder / _UNFINISHED).unlink()

    def finish_adopted(self, installation: Installation) -> None:
        """Put on record an installation that lies elsewhere, and stays as it is."""
        folder = self.folder(installation.key)
        remove_dir(folder / "software")
        self.write(installation)
        (folder / _UNFINISHED).unlink()

    def list_files(self, installation: Installation) -> None:
        inventory = take_inventory(self.outside(installation.prefix))
        replace_file(self.folder(installation.key) / INVENTORY, inventory, durable=True)

    def write(self, installation: Installation) -> None:
        records.write(self.folder(installation.key) / RECORD, installation)

    def write_module(self, installation: Installation, name: str) -> None:
        """Mark one folder of modules beside an installation as finished."""
        records.write(self.folder(installation.key) / name / RECORD, StagedModule.of(installation))

    def set_modes(self, installation: Installation) -> None:
        """Open an installation to its users. The tool's logs in it are for admins alone."""
        folder, prefix = self.folder(installation.key), self.outside(installation.prefix)
        closed = set(self._licensed_paths(installation.key))
        if installation.group:
            close_all(prefix, installation.group)
            closed.add(prefix)
        if not self.access:
            return
        staged = (each for top in folder.glob("modules-*") for each in tool_logs(top))
        for log in (*tool_logs(prefix, with_recipes=installation.has_closed_recipes), *staged):
            closed.add(log)
            self.access.close(log)
        for top in (folder, *([] if folder in prefix.parents else [prefix])):
            self.access.apply(top, spare=closed)

    def set_module_modes(self, folder: Path) -> None:
        """The same for a folder of modules that was written later."""
        if self.access:
            self.access.apply(folder, spare=set(tool_logs(folder)))

    def licensed_keys(self) -> list[str]:
        keys = list_folder(self.installations)
        return [key for key in keys if os.path.exists(self._file(key, _GROUP))]

    def licensed_prefixes(self) -> set[Path]:
        return set(map(self.outside, self.prefixes(self.licensed_keys())))

    def licensed_tops(self) -> Iterator[tuple[Path, str]]:
        """Each file or folder that keeps others from licensed software, with its group."""
        for folder in self.sources.glob("group-*"):
            yield folder, folder.name.removeprefix("group-")
        for key in self.licensed_keys():
            group = (self.folder(key) / _GROUP).read_text(encoding="utf-8").strip()
            paths = set(self._licensed_paths(key))
            with suppress(DamagedRecordError):
                paths |= {x for x in self.prefixes([key]) if self.folder(key) not in x.parents}
            yield from ((path, group) for path in paths if os.path.exists(path))

    def withheld(self, top: Path) -> Iterator[Path]:
        """The tools' logs in an installation's folder or prefix, which are for admins alone."""
        found = self.record(top.name) if top.parent == self.installations else None
        if found and found.origin == "built":
            yield from tool_logs(self.outside(found.prefix), with_recipes=found.has_closed_recipes)
        for each in (top, *top.glob("modules-*")):
            yield from tool_logs(each)

    def closed_paths(self) -> tuple[set[Path], set[Path]]:
        """What is a licence group's or unfinished, and what is for admins alone."""
        theirs, logs = {*self.sources.glob("group-*"), *self.licensed_prefixes()}, set[Path]()
        for key in list_folder(self.installations):
            folder = self.folder(key)
            theirs |= {*self._licensed_paths(key), *([folder] if self.is_unfinished(key) else [])}
            # A tool's own tree has its prefixes at one of these depths.
            for top in (folder, *folder.glob("*"), *folder.glob("software/*/*")):
                with suppress(DamagedRecordError):
                    logs.update(self.withheld(top))
        return theirs, logs

    def restrict(self, installation: Installation, group: str) -> None:
        """Close an installation that was open, or another group's, to all but `group`."""
        folder = self.folder(installation.key)
        replace_file(folder / _GROUP, f"{group}\n")
        close_all(self.outside(installation.prefix), group)
        logs = (each for each in self.logs.glob("*") if each.name.startswith(installation.key))
        for path in (*self._licensed_paths(installation.key), *logs):
            (closed_dir if path.is_dir() else closed_file)(path, group)
        self.write(installation.model_copy(update={"group": group}))

    def _licensed_paths(self, key: str) -> Iterator[Path]:
        """What a licence group has in a build's folder."""
        folder = self.folder(key)
        if (folder / _GROUP).exists():
            for pattern in ("software", _CONTENTS, "smoke-*.json"):
                yield from folder.glob(pattern)

    def _convert(self, key: str, content: bytes) -> Installation | None:
        """The installation that a record of another form stands for, if this store knows one."""
        return None

    def _file(self, *names: str) -> str:
        return f"{self.installations}/{'/'.join(names)}"


@lru_cache(maxsize=64)
def _parse(content: bytes, file: str) -> Installation | None:
    return records.parse(content, Installation, file)


def module_file(folder: Path, module: str) -> Path | None:
    """A module's file in one folder of the module path, in Lua or in Tcl."""
    for name in (f"{module}.lua", module):
        if file_type(f"{folder}/{name}") == stat.S_IFREG:
            return folder / name
    return None
