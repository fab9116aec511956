"""The records of format 1. A field that has a default is missing in its early form."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime

from stackgen.building.smoke.cases import SmokeResult
from stackgen.generations.records import BuildEnvironment, GenerationChange, ModulePlacement
from stackgen.model.fields import Tool
from stackgen.model.ingredients import Ingredients
from stackgen.model.origin import Origin
from stackgen.model.spec import Setting
from stackgen.store.records import JsonFile, JsonRecord, SharedPath


class OldInstallation(JsonFile):
    """`installation.json`, and its copy beside each module."""

    format: Literal[1] = 1
    key: str
    identity: str = ""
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
    module_path: tuple[SharedPath, ...]
    dependencies: tuple[str, ...]
    roots: dict[str, Path] = {}
    build_modules: tuple[str, ...] = ()
    compilers: dict[str, str] = {}
    group: str | None = None
    network: bool | None = None
    test_suite: bool = False


class OldPrefix(JsonRecord):
    prefix: Path
    fingerprint: str
    host: str


class OldEntry(JsonFile):
    """A module in a manifest, and `provenance.json`."""

    module: str
    key: str
    prefix: SharedPath
    tool: Tool
    tool_version: str
    package: str
    version: str
    spec: str
    partition: str = ""
    toolchain: str = ""
    toolchain_name: str = ""
    compiler: str = ""
    target: str = ""
    options: tuple[str, ...] | None = None
    variants: dict[str, Setting] = {}
    group: str | None = None
    recipe: str
    revision: str = ""
    sources: tuple[Origin, ...] = ()
    patches: dict[str, str] = {}
    ingredients: Ingredients | None = None
    dependencies: tuple[str, ...] = ()
    needs: dict[str, str] = {}
    provided: dict[str, OldPrefix] = {}
    collected: dict[str, Path] = {}
    placement: ModulePlacement | None = None
    files: tuple[str, ...]
    checksum: str
    site_modules: tuple[SharedPath, ...] = ()
    tests: str
    smoke: tuple[SmokeResult, ...] = ()
    place: BuildEnvironment
    planned: AwareDatetime
    user: str


class OldManifest(JsonFile):
    entries: dict[str, OldEntry]
    defaults: dict[str, str] = {}
    site: Path | None = None
    target: str | None = None
    replaces: dict[str, str] = {}
    live_defaults: dict[str, str] = {}


class OldChange(GenerationChange):
    """`generation.json`, which the early form lacks."""

    number: int
    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
