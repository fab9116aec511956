"""What is published, and what each module came from. These records need no recipe to be read."""

import json
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from stackgen.errors import InputError
from stackgen.install.smoke import SmokeCase, SmokeResult
from stackgen.install.store import Record
from stackgen.model.container import Container
from stackgen.model.fields import Tool
from stackgen.model.origin import Origin
from stackgen.model.spec import Setting
from stackgen.support.files import replace_file

FORMAT = 1


class Stored(Record):
    """A record that is a file of the tree."""

    format: int = FORMAT


class Place(Record):
    """Where builds and tests run."""

    runtime: str
    image: str
    container: Container | None = None
    """The site's section; nothing on the host."""
    project: Path
    """The folder that the section's relative paths start from."""
    site: Path | None = None


class Entry(Stored):
    """One published module."""

    module: str
    key: str
    """Its folder in the store."""
    prefix: Path
    tool: Tool
    tool_version: str
    package: str
    version: str
    spec: str
    variants: dict[str, Setting] = {}
    recipe: str
    """The fingerprint of the recipe and its files."""
    revision: str = ""
    sources: tuple[Origin, ...] = ()
    patches: dict[str, str] = {}
    """The sha256 of each patch."""
    dependencies: tuple[str, ...] = ()
    """The keys of all that it was built with."""
    needs: dict[str, str] = {}
    """The modules of other builds that it or its tests load, each with the key it must have."""
    files: tuple[str, ...]
    """Its module file, and those of what the tool built for it from its own collection."""
    checksum: str
    """A digest of its module file."""
    site_modules: tuple[Path, ...] = ()
    """The site's own module folders that were in view when it was built."""
    tests: str
    """A digest of its smoke tests."""
    smoke: tuple[SmokeResult, ...] = ()
    place: Place
    planned: datetime
    """When the recipes were read. Of two deploys that overlap, the later one wins."""
    user: str

    @property
    def name(self) -> str:
        return self.package


class Manifest(Stored):
    """One generation of one tool's modules."""

    entries: dict[str, Entry] = {}
    """By module."""
    defaults: dict[str, str] = {}
    """The default module, by package."""


class SmokeTests(Stored):
    """An installation's tests, kept beside it."""

    cases: tuple[SmokeCase, ...]


class Retest(Stored):
    """The last time that `stackgen test` tried a module."""

    date: datetime
    error: str
    smoke: tuple[SmokeResult, ...]


_Kind = TypeVar("_Kind", bound=Stored)


def read(file: Path, kind: type[_Kind]) -> _Kind | None:
    """The record in `file`, if there is such a file."""
    try:
        data = json.loads(content := file.read_bytes())
        if data["format"] > FORMAT:
            raise InputError(f"{file}: a newer stackgen wrote this (format {data['format']})")
        return kind.model_validate_json(content)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file}: this file is damaged; restore it from a backup") from None


def write(file: Path, record: Stored) -> None:
    """Replace `file` in one step."""
    replace_file(file, record.model_dump_json(indent=2) + "\n", durable=True)
