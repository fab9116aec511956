"""A site: what one cluster has, and which builds it wants."""

import keyword
from typing import Annotated

from pydantic import AfterValidator, field_validator, model_validator

from stackgen.model.container import Container
from stackgen.model.deployment import Deploy, Slurm
from stackgen.model.fields import (
    TOOLS,
    AbsolutePath,
    Architecture,
    Cases,
    Format,
    Identifier,
    Key,
    Line,
    Many,
    Model,
    NamedSpec,
    Scalar,
    Table,
    Tool,
    VersionField,
    empty,
    matching,
)
from stackgen.model.machine import check_target
from stackgen.model.options import Options
from stackgen.model.recipe import Dependency
from stackgen.model.source import SourceOverride
from stackgen.model.spec import Spec
from stackgen.model.tools import (
    EasyBuildBuild,
    EasyBuildDependency,
    ModuleName,
    SpackBuild,
    Suffix,
    ToolchainName,
)


def _namespace(name: str) -> str:
    if keyword.iskeyword(name) or name == "builtin":
        raise ValueError(f'Spack cannot use "{name}" for a repository of yours')
    return name


class EasyBuildSite(Model):
    """How the site uses EasyBuild."""

    toolchain: ToolchainName = "system"
    """The toolchain of every build that names none: `system`, or as in `GCC/14.3.0`."""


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

    @property
    def is_legacy(self) -> bool:
        return self.version.startswith("0.")


class Provided(Model):
    """Software that stackgen does not build: in the OS, a module, or the tools' collections."""

    shorthand = "version"
    version: VersionField | None = None
    """Its version. Without one, Spack picks it, and EasyBuild needs `easybuild` or a place."""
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

    @model_validator(mode="after")
    def _has_version(self) -> "Provided":
        if self.is_external and not self.version:
            raise ValueError("what is installed already needs its version")
        if self.prefix_env and not (self.module or self.easybuild):
            raise ValueError("prefix_env needs a module that sets it")
        return self

    @property
    def is_external(self) -> bool:
        """Whether it is installed already, and so external to Spack."""
        return bool(self.prefix or self.module)

    @property
    def unknown_to_easybuild(self) -> bool:
        return not (self.is_external or self.easybuild)

    @property
    def unknown_to_spack(self) -> bool:
        return self.spack is not None and self.spack.name == "none"


class BuildRequest(Model):
    """One entry under `builds:`."""

    shorthand = "spec"
    spec: NamedSpec
    """The package, with its version and variants; `^name@version` picks among dependencies."""
    toolchain: ToolchainName | None = None
    """EasyBuild's toolchain, in place of the site's."""
    suffix: Suffix | None = None
    """The module's version suffix, in place of the one that the variants give."""
    options: Options = {}
    """Build options, over the recipe's."""
    source: SourceOverride | None = None
    """Another source for this version."""
    easybuild: EasyBuildBuild = empty(EasyBuildBuild)
    """What only EasyBuild knows."""
    spack: SpackBuild = empty(SpackBuild)
    """What only Spack knows."""

    @property
    def skipped(self) -> dict[Tool, str]:
        return {tool: reason for tool in TOOLS if (reason := getattr(self, tool).skip)}


class Site(Model):
    """A file under `site/`."""

    format: Format
    """The version of this file format."""
    description: Line = ""
    """What the cluster is."""
    gpus: Many[Architecture] = ()
    """The GPU architectures of every build that names none."""
    compiler: NamedSpec | None = None
    """What `%gcc` means in conditions, and what Spack uses, as in `gcc@14.3.0`."""
    target: Annotated[str, AfterValidator(check_target)] | None = None
    """The processor to build for, by its archspec name. Without it, the build machine's."""
    os: Annotated[str, matching(r"[\w.]+", "Spack's name for an OS, such as rhel9")] | None = None
    """What `os=` means in conditions."""
    easybuild: EasyBuildSite = empty(EasyBuildSite)
    """How the site uses EasyBuild."""
    spack: SpackSite = empty(SpackSite)
    """How the site uses Spack."""
    provided: Table[Key, Cases[Provided]] = {}
    """What stackgen does not build, by name; a list where there are several versions."""
    dependencies: Many[Dependency] = ()
    """Provided software that every build depends on, such as `binutils`."""
    builds: Many[BuildRequest]
    """The builds that the site wants. Their dependencies are built too."""
    container: Container = empty(Container)
    """The container that builds run in."""
    deploy: Deploy = empty(Deploy)
    """How modules are published."""
    slurm: Slurm = empty(Slurm)
    """How builds are handed to Slurm."""

    @field_validator("compiler")
    @classmethod
    def _name_and_version(cls, spec: Spec | None) -> Spec | None:
        is_range = spec and spec.versions and not spec.versions.single
        if spec and (is_range or spec != Spec(spec.name, spec.versions)):
            raise ValueError("give the compiler's name and one version, as in gcc@14.3.0")
        return spec
