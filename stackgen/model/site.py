"""A site: what one cluster has, and which builds it wants."""

import keyword
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, model_validator

from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.advisories import AdvisoryNames, AuditSettings
from stackgen.model.container import Container
from stackgen.model.deployment import DeploySettings, GroupName, SlurmSettings
from stackgen.model.fields import (
    TOOLS,
    AbsolutePath,
    Architecture,
    Cases,
    Format,
    Identifier,
    Key,
    Label,
    Line,
    Many,
    Model,
    Name,
    NamedSpec,
    Scalar,
    Table,
    Tool,
    VersionField,
    empty,
    matching,
)
from stackgen.model.gpu import GpuArch
from stackgen.model.installed import Allowance
from stackgen.model.machine import check_target, common_target, compiler_name, compiler_programs
from stackgen.model.modules import ModuleSettings
from stackgen.model.options import Options
from stackgen.model.recipe import Dependency, Language
from stackgen.model.source import SourceOverride
from stackgen.model.spec import Spec, entry_name, package_key
from stackgen.model.tools import (
    EasyBuildBuild,
    EasyBuildDependency,
    ModuleName,
    PythonValue,
    SpackBuild,
    Suffix,
    ToolchainName,
)

COMMON = "common"
"""What a build has for `partitions` where it is made once and seen on all of them."""

_ORIGINS = ("collection", "adopted")
_Section = TypeVar("_Section", bound=Model)


def _one_compiler(spec: Spec) -> Spec:
    if (spec.versions and not spec.versions.single) or spec != Spec(spec.name, spec.versions):
        raise ValueError("give the compiler's name and one version, as in gcc@14.3.0")
    return spec


def _not_common(name: str) -> str:
    if name == COMMON:
        raise ValueError('"common" means all partitions in a build; choose another name')
    return name


def _any_architecture(value: object) -> object:
    """Accept one that stackgen does not know; `check_site` asks that the site vouch for it."""
    return GpuArch.parse(str(value), known_only=False) if isinstance(value, str) else value


_Compiler = Annotated[NamedSpec, AfterValidator(_one_compiler)]
_Target = Annotated[str, AfterValidator(check_target)]
_Os = Annotated[str, matching(r"[\w.]+", "Spack's name for an OS, such as rhel9")]
_Gpu = Annotated[Architecture, BeforeValidator(_any_architecture)]
_CellName = Annotated[
    Scalar,
    matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "a name: use up to 64 letters, digits and _.-"),
]


def _namespace(name: str) -> str:
    if keyword.iskeyword(name) or name == "builtin":
        raise ValueError(f'Spack cannot use "{name}" for a repository of yours')
    return name


class EasyBuildSite(Model):
    """How the site uses EasyBuild."""

    toolchain: ToolchainName = "system"
    """The toolchain of every build that names none: `system`, or as in `GCC/14.3.0`."""
    robot_paths: Many[Line] = ()
    """Folders to search first for `collection` entries, relative to the project."""


class SpackSite(Model):
    """How the site uses Spack."""

    version: Annotated[Scalar, matching(r"(0\.23|1)(\.[0-9x]+)*", "Spack 0.23 or 1.x")] = "1"
    """`0.23` or a `1.x`: the two need different repository layouts."""
    namespace: Annotated[
        str,
        matching(r"[a-z][a-z0-9_]*", "a namespace: use lower-case letters, digits and _"),
        AfterValidator(_namespace),
    ] = "stackgen"
    """The namespace of the generated repository."""
    unify: Annotated[Scalar, matching("true|false|when_possible", "one of Spack's modes")] = "false"
    """Whether `collection` entries are solved together: `true`, `when_possible` or `false`."""
    packages: Table[Name, PythonValue] = {}
    """Spack's `packages` section for `collection` entries. It overrides `provided`."""

    @property
    def is_legacy(self) -> bool:
        return self.version.startswith("0.")


class ProvidedSoftware(Model):
    """Software that stackgen does not build: in the OS, a module, or the tools' collections."""

    shorthand = "version"
    version: VersionField | None = None
    """Its version. Without one, Spack picks it, and EasyBuild needs `easybuild` or a location."""
    prefix: AbsolutePath | None = None
    """Where it is installed. Without `module` or `easybuild`, it is part of the OS."""
    module: ModuleName | None = None
    """The module that loads it, which is external to both tools."""
    prefix_env: Identifier | None = None
    """The variable in which that module gives the prefix."""
    easybuild: EasyBuildDependency | None = None
    """The easyconfig that supplies it to EasyBuild, as in `zlib/1.3.1`."""
    spack: NamedSpec | None = None
    """Its spec in Spack: variants, or the provider of a virtual package. `none` leaves it out."""
    provides: Many[Key] = ()
    """The virtual packages that it stands in for."""
    replaceable: bool = False
    """Whether the whole site takes its recipe instead, once a dependency asks for a version or a
    variant that this entry does not state, or once the site builds it or a rival provider."""
    compilers: Table[Language, AbsolutePath] = {}
    """A compiler's programs for `c`, `cxx` and `fortran`, where they are not the usual ones in
    the `bin` of its prefix."""
    identity: AdvisoryNames = empty(AdvisoryNames)
    """The names under which advisories know it, for `stackgen audit`."""

    @model_validator(mode="after")
    def _has_version(self) -> "ProvidedSoftware":
        if self.is_external and not self.version:
            raise ValueError("what is installed already needs its version")
        if self.prefix_env and not (self.module or self.easybuild):
            raise ValueError("prefix_env needs a module that sets it")
        return self

    @property
    def is_external(self) -> bool:
        """Whether it is installed already, and so external to Spack."""
        return bool(self.prefix or self.module)

    def programs(self, compiler: str) -> dict[str, str]:
        """Its programs by language, if it is this compiler: paths, as far as they are known."""
        folder = f"{self.prefix.rstrip('/')}/bin/" if self.prefix else ""
        usual = {language: folder + name for language, name in compiler_programs(compiler).items()}
        return usual | {str(language): path for language, path in self.compilers.items()}

    @property
    def as_part(self) -> "ProvidedSoftware":
        """For another package that this installation holds."""
        return self.model_copy(update={"spack": None, "provides": ()})

    @property
    def unknown_to_easybuild(self) -> bool:
        return not (self.is_external or self.easybuild)

    @property
    def unknown_to_spack(self) -> bool:
        return self.spack is not None and self.spack.name == "none"


class EasyconfigPin(Model):
    """The easyconfig that a name stands for."""

    shorthand = "version"
    version: Label
    """Its version."""
    suffix: Suffix = ""
    """Its version suffix."""
    toolchain: ToolchainName | None = None
    """Its toolchain, where EasyBuild is not to find it among the build's subtoolchains."""


class BuildRequest(Model):
    """One entry under `builds:`."""

    shorthand = "spec"
    spec: NamedSpec
    """The package, with its version and variants; `^name@version` picks among dependencies."""
    collection: Line = ""
    """In place of `spec`: the name of an easyconfig, or a spec of one of Spack's own packages."""
    adopted: AdoptedInstallation | None = None
    """In place of `spec`: an installation that `stackgen adopt` has taken in."""
    allow: Many[Allowance] = ()
    """For a `collection` entry, the findings that the inspection lets pass."""
    toolchain: ToolchainName | None = None
    """EasyBuild's toolchain, in place of the site's."""
    partitions: Many[Scalar] | None = None
    """The partitions to build it on, by default all. `common` builds it once for all of them."""
    toolchains: Many[Scalar] | None = None
    """The site's toolchains to build it with, by default all."""
    group: GroupName | None = None
    """The only group that may read it, as for licensed software."""
    deprecated: Line = ""
    """A message that users get when they load its module."""
    hidden: bool = False
    """Whether `module avail` leaves its module out. It can still be loaded."""
    suffix: Suffix | None = None
    """The module's version suffix, in place of the one that the variants give."""
    options: Options = {}
    """Build options that override the recipe's."""
    source: SourceOverride | None = None
    """Another source for this version."""
    easybuild: EasyBuildBuild = empty(EasyBuildBuild)
    """Settings for EasyBuild only."""
    spack: SpackBuild = empty(SpackBuild)
    """Settings for Spack only."""

    @model_validator(mode="before")
    @classmethod
    def _named_by_its_origin(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.keys().isdisjoint(_ORIGINS):
            return data
        if sum(key in data for key in ("spec", *_ORIGINS)) > 1:
            raise ValueError("give only one of spec, collection and adopted")
        adopted = data.get("adopted")
        text = adopted.get("name") if isinstance(adopted, dict) else data.get("collection")
        name = package_key(text if adopted else entry_name(text)) if isinstance(text, str) else ""
        if not name:
            raise ValueError("name an easyconfig, as in zlib-1.3.1.eb, or one of Spack's packages")
        return {**data, "spec": name}

    @model_validator(mode="after")
    def _has_keys_of_its_kind(self) -> "BuildRequest":
        stated = self.model_fields_set
        if not self.tool:
            if self.allow:
                raise ValueError("a recipe's build takes `allow` from the recipe's `sanity`")
            return self
        refused = stated & {"options", "source", "toolchain"}
        refused |= {t for t in TOOLS if getattr(self, t).model_fields_set - {"skip"}}
        if self.adopted or self.tool == "easybuild":
            refused |= stated & {"suffix", "toolchains"}
        if refused:
            key, kind = min(refused), "adopted software" if self.adopted else "a tool's own file"
            raise ValueError(f"`{key}` cannot change {kind}; import it as a recipe for that")
        return self

    @property
    def tool(self) -> Tool | None:
        """The only tool that has it; nothing for a recipe's build."""
        if self.collection:
            return "easybuild" if self.collection.endswith(".eb") else "spack"
        return self.adopted.tool if self.adopted else None

    @property
    def is_common(self) -> bool:
        return self.partitions == (COMMON,)

    @property
    def skipped(self) -> dict[Tool, str]:
        return {tool: reason for tool in TOOLS if (reason := getattr(self, tool).skip)}


class Partition(Model):
    """One kind of node. It inherits from the site any key that it does not set."""

    description: Line = ""
    """What these nodes are."""
    target: _Target | None = None
    """Their processor, by its archspec name."""
    gpus: Many[_Gpu] | None = None
    """Their GPU architectures; `[]` for none, where the site has some."""
    os: _Os | None = None
    """Their operating system, by Spack's name for it."""
    provided: Table[Key, Cases[ProvidedSoftware]] = {}
    """What they provide, in place of the site's entries of the same names."""
    container: Container | None = None
    """Keys that override the site's `container`."""
    slurm: SlurmSettings | None = None
    """Keys that override the site's `slurm`, usually `partition`."""


class SiteToolchain(Model):
    """One compiler and its libraries. It inherits from the site any key that it does not set."""

    compiler: _Compiler | None = None
    """Its compiler, as in `llvm@20.1.8`."""
    easybuild: EasyBuildSite | None = None
    """Its toolchain in EasyBuild."""
    provided: Table[Key, Cases[ProvidedSoftware]] = {}
    """What it provides, such as its MPI, in place of the site's and the partition's entries."""


class Site(Model):
    """A file under `site/`."""

    format: Format
    """The version of this file format."""
    extends: Many[Scalar] = ()
    """Site files that this one builds on and overrides, relative to this file's folder."""
    include: Many[Scalar] = ()
    """Files with more `builds`, `provided` and `pins`. A folder stands for its YAML files."""
    description: Line = ""
    """What the cluster is."""
    gpus: Many[_Gpu] = ()
    """The GPU architectures of every build that names none."""
    known_gpus: Many[_Gpu] = ()
    """GPU architectures that are newer than stackgen, so that `gpus` can name them."""
    compiler: _Compiler | None = None
    """What `%gcc` means in conditions, and what Spack uses, as in `gcc@14.3.0`."""
    target: _Target | None = None
    """The processor to build for, by its archspec name. Without it, the build machine's."""
    os: _Os | None = None
    """What `os=` means in conditions."""
    partitions: Table[Annotated[_CellName, AfterValidator(_not_common)], Partition] = {}
    """The kinds of node, by name. Each gets its own builds and modules."""
    toolchains: Table[_CellName, SiteToolchain] = {}
    """The compilers, by name. A build is made with each of them."""
    easybuild: EasyBuildSite = empty(EasyBuildSite)
    """How the site uses EasyBuild."""
    spack: SpackSite = empty(SpackSite)
    """How the site uses Spack."""
    provided: Table[Key, Cases[ProvidedSoftware]] = {}
    """What stackgen does not build, by name; a list where there are several versions."""
    providers: Table[Key, NamedSpec] = {}
    """For each virtual package, the recipe to use if no build provides it, or several do."""
    dependencies: Many[Dependency] = ()
    """Provided software that every build depends on, such as `binutils`."""
    pins: Table[ToolchainName, Table[Name, EasyconfigPin]] = {}
    """For each EasyBuild toolchain, the versions of the bare names in `easybuild.dependencies`."""
    builds: Many[BuildRequest]
    """The builds that the site wants. Their dependencies are built too."""
    pass_env: Many[Identifier] = ()
    """Variables of your shell that builds and tests get too, such as `LM_LICENSE_FILE`."""
    modules: ModuleSettings = empty(ModuleSettings)
    """How module files are written and arranged."""
    container: Container = empty(Container)
    """The container that builds run in."""
    deploy: DeploySettings = empty(DeploySettings)
    """How modules are published."""
    slurm: SlurmSettings = empty(SlurmSettings)
    """How builds are handed to Slurm."""
    audit: AuditSettings = empty(AuditSettings)
    """Waivers for `stackgen audit`."""

    @property
    def has_container(self) -> bool:
        """Whether the site has a `container` section."""
        return "container" in self.model_fields_set

    def machine_of(self, partition: str) -> tuple[str | None, tuple[GpuArch, ...], str | None]:
        """A partition's target, GPUs and OS."""
        own = self.partitions[partition]
        gpus = self.gpus if own.gpus is None else own.gpus
        return own.target or self.target, gpus, own.os or self.os

    def for_partition(self, name: str) -> "Site":
        """The site with one partition's keys laid over it, and no partitions."""
        if not name:
            return self
        own = self.partitions[name]
        target, gpus, os = self.machine_of(name)
        changes: dict[str, Any] = {"target": target, "gpus": gpus, "os": os, "partitions": {}}
        changes["provided"] = self.provided | own.provided
        if own.container:
            changes["container"] = self.container.under(own.container)
        if own.slurm:
            changes["slurm"] = _overlay(self.slurm, own.slurm)
        return self.model_copy(update=changes)

    def common_with(self, name: str) -> "Site":
        """What a partition shares with all those that could run the same programs."""
        own = self.for_partition(name)
        views = [self.for_partition(each) for each in self.partitions]
        peers = [
            view
            for view in views
            if view.os == own.os
            and (not (view.target and own.target) or common_target((view.target, own.target)))
        ]
        shared = {
            key: entries
            for key, entries in own.provided.items()
            if all(view.provided.get(key) == entries for view in peers)
        }
        return own.model_copy(
            update={
                "target": common_target(tuple(view.target for view in peers if view.target)),
                "gpus": tuple(sorted({each for view in peers for each in view.gpus})),
                "provided": self.provided | shared,
            }
        )

    def for_toolchain(self, name: str) -> "Site":
        """The site with one toolchain's keys laid over it."""
        if not name:
            return self
        own = self.toolchains[name]
        return self.model_copy(
            update={
                "compiler": own.compiler or self.compiler,
                "easybuild": _overlay(self.easybuild, own.easybuild or self.easybuild),
                "provided": self.provided | own.provided,
            }
        )

    def provided_compiler(self, compiler: Spec | None) -> ProvidedSoftware | None:
        """The entry under the site's or a toolchain's `provided` that is this compiler."""
        if not compiler:
            return None
        name = compiler_name(compiler.name)
        version = compiler.versions.single if compiler.versions else None
        tables = [*(each.provided for each in self.toolchains.values()), self.provided]
        fitting = (
            entry
            for table in tables
            for key, entries in table.items()
            for entry in entries
            if name in (compiler_name(key), entry.spack and compiler_name(entry.spack.name))
            and (not version or entry.version == version)
        )
        return next(fitting, None)

    def compiler_programs(self, compiler: Spec | None) -> dict[str, str]:
        """A compiler's programs for `c`, `cxx` and `fortran`: paths, if the site has its prefix."""
        if not compiler:
            return {}
        provided = self.provided_compiler(compiler)
        return provided.programs(compiler.name) if provided else compiler_programs(compiler.name)


def _overlay(lower: _Section, upper: _Section) -> _Section:
    """`lower` with the keys that `upper` states."""
    changes = {}
    for key in upper.model_fields_set:
        below, above = getattr(lower, key), getattr(upper, key)
        both = isinstance(below, Model) and isinstance(above, Model)
        changes[key] = _overlay(below, above) if both else above
    return lower.model_copy(update=changes)
