"""Installations, each in a folder named by the hash of its inputs."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from stat import S_IFDIR, S_IFREG
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from stackgen.errors import InputError
from stackgen.install.inventory import find_damage, has_files, take_inventory
from stackgen.install.licences import closed_dir, closed_file
from stackgen.model.fields import Tool
from stackgen.paths import cache_dir
from stackgen.runtimes.command import Mount
from stackgen.support.files import file_type, read_file, replace_file

FORMAT = 1
_RECORD = "installation.json"
_INVENTORY = "files.json"
_GROUP = "group"


def _path(value: object) -> Path:
    if not isinstance(value, (str, Path)):
        raise ValueError("expected a path")
    return _parsed_path(value)


_parsed_path = lru_cache(maxsize=2**14)(Path)
SharedPath = Annotated[Path, PlainValidator(_path), PlainSerializer(str, when_used="json")]
"""A path that many records of a tree have. Making each one anew is half the time to read them."""


class Record(BaseModel):
    """A frozen value that is kept as JSON. Keys that a later release adds are ignored."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )


_Kind = TypeVar("_Kind", bound=Record)


class Contents(Record):
    """What an installation offers to a compiler, by path within it."""

    headers: dict[str, str] = {}
    """A digest of each header."""
    libraries: dict[str, tuple[str, ...]] = {}
    """The symbols that each library defines."""


class Installation(Record):
    """A finished build. Its paths are those that builds and modules use."""

    format: int = FORMAT
    key: str
    identity: str = ""
    """The hash of its inputs, which ends its key unless the first release built it."""
    tool: Tool
    tool_version: str
    package: str
    version: str
    spec: str
    module: str
    image: str
    created: datetime
    prefix: SharedPath
    modules: SharedPath
    """The staging folder that holds its module."""
    module_path: tuple[SharedPath, ...]
    """Every folder that is needed to load that module."""
    dependencies: tuple[str, ...]
    """The keys of all that it needs, directly or not."""
    roots: dict[str, Path] = {}
    """Where the tool found or put the dependencies that are no builds of ours, by name."""
    build_modules: tuple[str, ...] = ()
    """The modules that were loaded while it was built."""
    compilers: dict[str, str] = {}
    """`CC` and its kin, where the module does not bring the compiler that made it."""
    group: str | None = None
    """The licence group, whose members alone can read it."""
    network: bool | None = None
    """Whether its build could reach the network. The first release did not record that."""
    test_suite: bool = False
    """Whether it was built with its package's own tests switched on."""


@dataclass(frozen=True)
class Store:
    """A folder for installations, their logs, and the scratch space of running builds."""

    root: Path
    seen_at: Path | None = None
    """Where containers see the folder, if not at its own path."""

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

    def folder(self, key: str) -> Path:
        return self.installations / key

    def inside(self, path: Path) -> Path:
        """A path of this store, as builds see it."""
        return (self.seen_at or self.root) / path.relative_to(self.root)

    def outside(self, path: Path) -> Path:
        """The reverse of `inside`."""
        if not self.seen_at and str(path).startswith(f"{self.root}/"):
            return path
        return self.root / path.relative_to(self.seen_at or self.root)

    def mount(self, path: Path, writable: bool = False) -> Mount:
        return Mount(path, self.inside(path), writable)

    def new_log(self, name: str, group: str | None = None) -> Path:
        self.logs.mkdir(parents=True, exist_ok=True)
        log = self.logs / f"{name}.log"
        # Unlinked, not truncated: the last one may be another admin's.
        log.unlink(missing_ok=True)
        if group:
            closed_file(log, group)
        log.touch()
        return log

    def licensed_sources(self, group: str) -> Path:
        return self.sources / f"group-{group}"

    def restrict(self, key: str, group: str) -> None:
        """Close the folders of a build that is about to start to all but its licence group."""
        replace_file(self.folder(key) / _GROUP, f"{group}\n")
        for folder in (self.folder(key) / "software", self.work / key):
            closed_dir(folder, group)

    def restricted_paths(self) -> Iterator[Path]:
        """What licence groups have here, of finished and failed builds. Leave their modes alone."""
        yield from self.sources.glob("group-*")
        for key in (file.parent.name for file in self.installations.glob(f"*/{_GROUP}")):
            yield from (self.folder(key) / name for name in ("software", "contents.json"))
            for folder in (self.work, self.logs):
                yield from (each for each in folder.glob("*") if each.name.startswith(key))
            if installation := self.read(key):
                yield self.outside(installation.prefix)

    def was_finished(self, key: str) -> bool:
        """Whether a build with this key once ended well, whatever has become of its files."""
        return bool(file_type(self._file(key, _RECORD)))

    def has_inventory(self, key: str) -> bool:
        """Whether its files can be verified. The first release kept no list of them."""
        return bool(file_type(self._file(key, _INVENTORY)))

    def damage(self, key: str, deep: bool = False) -> list[str]:
        """A line for each file of an installation that is missing or changed.

        Sizes and times are compared, and with `deep` every byte. An empty list proves something
        only if `has_inventory`, and if this user may read the installation.
        """
        if not (installation := self.read(key)):
            return ["its installation is gone"]
        prefix = self.outside(installation.prefix)
        try:
            if self.has_inventory(key):
                return find_damage(prefix, read_file(self._file(key, _INVENTORY)), deep)
            return [] if has_files(prefix) else ["its installation has no files"]
        except PermissionError:
            return []

    def read(self, key: str, modules: str = "") -> Installation | None:
        """The installation, if it was finished and is still there.

        It has its first module, or the one in the folder that `modules` names.
        """
        try:
            installation = _parse(read_file(self._file(key, modules, _RECORD)))
        except FileNotFoundError:
            return None
        except InputError as error:
            raise InputError(f"{self.folder(key) / modules / _RECORD}: {error}") from None
        try:
            return installation if file_type(self.outside(installation.prefix)) == S_IFDIR else None
        except PermissionError:
            return installation  # It is another licence group's.

    def prefixes(self, keys: Iterable[str]) -> set[Path]:
        """The prefixes of those installations that are still there."""
        return {each.prefix for each in map(self.read, keys) if each}

    def write(self, installation: Installation, contents: Contents) -> None:
        """Mark an installation as finished."""
        folder = self.folder(installation.key)
        if installation.group:
            closed_file(folder / "contents.json", installation.group)
        (folder / "contents.json").write_text(contents.model_dump_json(), encoding="utf-8")
        replace_file(folder / _INVENTORY, take_inventory(self.outside(installation.prefix)))
        replace_file(folder / _RECORD, installation.model_dump_json(indent=2) + "\n")

    def write_module(self, installation: Installation, modules: str) -> None:
        """Mark one folder of modules beside an installation as finished."""
        file = self.folder(installation.key) / modules / _RECORD
        replace_file(file, installation.model_dump_json(indent=2) + "\n")

    def contents(self, key: str) -> Contents:
        return Contents.model_validate_json((self.folder(key) / "contents.json").read_bytes())

    def _file(self, *names: str) -> str:
        return f"{self.installations}/{'/'.join(names)}"


def parse_record(content: bytes, kind: type[_Kind], newest: int) -> _Kind | None:
    """A record that states its format; nothing if it is damaged. One past `newest` is refused."""
    with suppress(ValueError):
        record = kind.model_validate_json(content)
        if "format" in record.model_fields_set and vars(record)["format"] <= newest:
            return record
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if (written := json.loads(content)["format"]) > newest:
            raise InputError(f"a newer stackgen wrote this (format {written})")
    return None


@lru_cache(maxsize=64)
def _parse(record: bytes) -> Installation:
    if installation := parse_record(record, Installation, FORMAT):
        return installation
    raise InputError("damaged; delete its folder to have it built again")


def module_file(folder: Path, module: str) -> Path | None:
    """A module's file in one folder of the module path, in Lua or in Tcl."""
    for name in (f"{module}.lua", module):
        if file_type(f"{folder}/{name}") == S_IFREG:
            return folder / name
    return None


def build_store() -> Store:
    """The store of `stackgen build`. Its path in containers is plain, whatever the cache's is."""
    return Store(cache_dir() / f"builds-v{FORMAT}", seen_at=Path("/stackgen"))
