"""The one record of an installed thing. The names of its fields are part of the stored format."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from stackgen.model.fields import Tool
from stackgen.model.ingredients import Ingredients
from stackgen.model.origin import Origin
from stackgen.model.spec import Setting
from stackgen.store.circumstances import ExternalInputs
from stackgen.store.records import JsonFile, JsonRecord, SharedPath
from stackgen.support.digests import digest

INPUTS_FORMAT = 2


class DependencyInput(JsonRecord):
    """One direct dependency: another build, or something that the site provides."""

    name: str
    types: tuple[str, ...]
    identity: str = ""
    provided: Any = None
    pinned: bool = False


class Inputs(JsonRecord):
    """All that can change a build's files. It holds no secret, and quotes no licensed source.

    A field at its default is no part of the hash, so a release that adds one rebuilds nothing.
    """

    format: int
    tool: Tool
    package: str
    version: str
    system: str
    """The host's operating system, or the container's image."""
    revision: str = ""
    variants: dict[str, Setting] = {}
    toolchain: str = ""
    compiler: str = ""
    target: str = ""
    processor: str = ""
    """That of the machine that built it, where the site has no target."""
    group: str | None = None
    sources: tuple[Any, ...] = ()
    patches: tuple[Any, ...] = ()
    options: tuple[str, ...] | None = None
    """The build system's arguments."""
    tool_options: tuple[str, ...] = ()
    """Those of the site's options for `eb` or `spack install` that can change a build."""
    dependencies: tuple[DependencyInput, ...] = ()
    settings: dict[str, Any] = {}
    """All else that the recipe and the site say, by name."""

    @property
    def hash(self) -> str:
        return digest(sorted(self.model_dump(mode="json", exclude_defaults=True).items()))

    @property
    def is_complete(self) -> bool:
        """False where the record was made from an older one, which had only some of this."""
        return self.format == INPUTS_FORMAT


class BuildDescription(JsonRecord):
    """What can be said of a build before it is made."""

    inputs: Inputs
    spec: str
    recipe: str = ""
    """The fingerprint of the recipe and its files."""
    sources: tuple[Origin, ...] = ()
    patches: dict[str, str] = {}
    """The sha256 of each, by name."""
    ingredients: Ingredients
    """What `sbom` and `audit` need to know of it."""
    direct_dependencies: dict[str, str] = {}
    """The key of each build that it needs directly, by module."""


class Installation(JsonFile, BuildDescription):
    """A finished build. Its paths are those that builds and modules use."""

    key: str
    """Its folder in the store. A repair or a rebuild has another key, and the same identity."""
    identity: str
    """The hash of its inputs."""
    origin: Literal["built", "adopted"] = "built"
    """An adopted one stays where it is, and is never written or deleted."""
    tool_version: str
    created: datetime
    prefix: SharedPath
    module: str
    modules: SharedPath
    """The staging folder that holds its module."""
    module_path: tuple[SharedPath, ...] = ()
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
    has_closed_recipes: bool = False
    """Whether the tool's copies of its recipes are for admins only, as they hold a secret."""
    network: bool | None = None
    """Whether its build could reach the network, if that is known."""
    test_suite: bool = False
    """Whether it was built with its package's own tests switched on."""
    circumstances: ExternalInputs = ExternalInputs()
    has_inventory: bool = True
    """Whether its files were listed, so that they can be checked."""
    has_exact_ingredients: bool = True
    """False where they were inferred from other records, and not taken from its recipe."""

    @property
    def tool(self) -> Tool:
        return self.inputs.tool

    @property
    def package(self) -> str:
        return self.inputs.package

    @property
    def version(self) -> str:
        return self.inputs.version


class StagedModule(JsonFile):
    """One of the modules that the tool has written for an installation."""

    module: str
    modules: SharedPath
    module_path: tuple[SharedPath, ...]

    @classmethod
    def of(cls, installation: Installation) -> "StagedModule":
        return cls(
            module=installation.module,
            modules=installation.modules,
            module_path=installation.module_path,
        )

    def onto(self, installation: Installation) -> Installation:
        return installation.model_copy(update=self.model_dump(exclude={"format"}))
