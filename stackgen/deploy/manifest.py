"""What is published, and what each module came from. These records need no recipe to be read."""

import getpass
import os
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import AwareDatetime, Field, model_validator

from stackgen.deploy.modulefiles import Placement, placement_of
from stackgen.errors import InputError
from stackgen.install.smoke import SmokeCase, SmokeResult
from stackgen.install.store import Record, SharedPath, parse_record
from stackgen.model.container import Container
from stackgen.model.fields import Tool
from stackgen.model.ingredients import Ingredients
from stackgen.model.origin import Origin
from stackgen.model.spec import Setting
from stackgen.model.versions import Version
from stackgen.support.digests import digest
from stackgen.support.files import read_file, replace_file

FORMAT = 1


class DamagedError(InputError):
    """A file of the tree is not as stackgen wrote it."""


class Stored(Record):
    """A record that is a file of the tree."""

    format: int = FORMAT


class Place(Record):
    """Where builds and tests run."""

    runtime: str
    image: str
    container: Container | None = None
    """The site's section; nothing on the host."""
    project: SharedPath
    """The folder that the section's relative paths start from."""
    site: SharedPath | None = None


class ProvidedPrefix(Record):
    """Software of the site's that a module needs at run time, as it was when that was tested."""

    prefix: Path
    fingerprint: str
    host: str
    """The machine that saw it. Other kinds of node may not have it."""


class Entry(Stored):
    """One published module."""

    module: str
    key: str
    """Its folder in the store."""
    prefix: SharedPath
    tool: Tool
    tool_version: str
    package: str
    version: str
    spec: str
    partition: str = ""
    toolchain: str = ""
    """EasyBuild's toolchain. Like the next four, it is missing in what the first release wrote."""
    toolchain_name: str = ""
    compiler: str = ""
    target: str = ""
    options: tuple[str, ...] | None = None
    """The build system's arguments."""
    variants: dict[str, Setting] = {}
    group: str | None = None
    """The licence group, which alone can read it."""
    recipe: str
    """The fingerprint of the recipe and its files."""
    revision: str = ""
    sources: tuple[Origin, ...] = ()
    patches: dict[str, str] = {}
    """The sha256 of each patch."""
    ingredients: Ingredients | None = None
    """What `sbom` and `audit` need to know of it."""
    dependencies: tuple[str, ...] = ()
    """The keys of all that it was built with."""
    needs: dict[str, str] = {}
    """The modules of other builds that it or its tests load, each with the key it must have."""
    provided: dict[str, ProvidedPrefix] = {}
    collected: dict[str, Path] = {}
    """What the tool built for it from its own collection: a prefix or a module file, by module."""
    placement: Placement | None = None
    files: tuple[str, ...]
    """Its module file, and those of what the tool built for it from its own collection."""
    checksum: str
    """A digest of its module file."""
    site_modules: tuple[SharedPath, ...] = ()
    """The site's own module folders that were in view when it was built."""
    tests: str
    """A digest of its smoke tests."""
    smoke: tuple[SmokeResult, ...] = ()
    place: Place
    planned: AwareDatetime
    """When the recipes were read. Of two deploys that overlap, the later one wins."""
    user: str

    @property
    def name(self) -> str:
        return self.package

    @property
    def stamp(self) -> str:
        """Equal for two entries that give users the same thing."""
        return digest(self.key, self.checksum, placement_of(self).model_dump_json())


class Manifest(Stored):
    """One generation of one tool's modules."""

    entries: dict[str, Entry] = {}
    """By module."""
    defaults: dict[str, str] = {}
    """The default module, by package."""
    site: Path | None = None
    """The site that last deployed here."""
    target: str | None = None
    """That site's target."""
    replaces: dict[str, str] = {}
    """In a channel, each module that it has changed, with the stamp that the live one had then."""
    live_defaults: dict[str, str] = {}
    """In a channel, the live defaults when it was last brought up to date."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        for module, entry in self.entries.items():
            Version.parse(entry.version)
            if module != entry.module or placement_of(entry).file not in entry.files:
                raise ValueError(f"the entry of {module} is not that module's")
        if not self.entries.keys() >= set(self.defaults.values()):
            raise ValueError("a default is no module")
        return self

    def with_entries(self, entries: dict[str, Entry], defaults: dict[str, str]) -> "Manifest":
        """A successor, which has no default for a module that it lacks."""
        kept = {package: module for package, module in defaults.items() if module in entries}
        return self.model_copy(update={"entries": dict(sorted(entries.items())), "defaults": kept})


def current_user() -> str:
    """The admin's login name; in a container that has no accounts, the number."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return str(os.getuid())


class Change(Stored):
    """Who made a generation, when and why."""

    number: int = 0
    """Its generation, which it is given when it is published."""
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """The same for all that one command publishes, for any tool and partition."""
    action: Literal["deploy", "promote", "rollback", "remove"] = "deploy"
    date: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    user: str = Field(default_factory=current_user)
    commit: str = ""
    """The project's git commit; it ends in `-dirty` if the project had uncommitted changes."""
    message: str = ""
    origin: str = ""
    """The channel that was promoted, or the generation that a rollback went back to."""
    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def between(self, old: Manifest, new: Manifest) -> "Change":
        """The same, with the modules in which two manifests differ."""
        before, after = old.entries, new.entries
        kept = sorted(before.keys() & after.keys())
        lists = {
            "added": tuple(sorted(after.keys() - before.keys())),
            "changed": tuple(name for name in kept if before[name].stamp != after[name].stamp),
            "removed": tuple(sorted(before.keys() - after.keys())),
        }
        return self.model_copy(update=lists)


class SmokeTests(Stored):
    """An installation's tests, kept beside it."""

    cases: tuple[SmokeCase, ...]


class Retest(Stored):
    """The last time that `stackgen test` tried a module."""

    date: AwareDatetime
    error: str
    smoke: tuple[SmokeResult, ...]

    @property
    def complaint(self) -> str:
        return f"`stackgen test` failed on {self.date:%Y-%m-%d}" if self.error else ""


_Kind = TypeVar("_Kind", bound=Stored)


def read(
    file: Path | str, kind: type[_Kind], remedy: str = "restore it from a backup"
) -> _Kind | None:
    """The record in `file`, if there is such a file."""
    try:
        record = parse_record(read_file(file), kind, FORMAT)
    except FileNotFoundError:
        return None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if record:
        return record
    raise DamagedError(f"{file}: this file is damaged; {remedy}")


def write(file: Path, record: Stored) -> None:
    """Replace `file` in one step."""
    replace_file(file, record.model_dump_json(indent=2) + "\n", durable=True)
