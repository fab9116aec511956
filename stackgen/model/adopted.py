"""A site's record of an installation that a tool has made without stackgen."""

from typing import Annotated

from stackgen.model.fields import (
    AbsolutePath,
    Key,
    Label,
    Line,
    Many,
    Model,
    Name,
    Scalar,
    Sha256,
    Table,
    Tool,
    matching,
)
from stackgen.model.machine import target_in
from stackgen.model.tools import ModuleName, Suffix, ToolchainName

FLAT_MODULE = r"\w[\w.+-]*/\w[\w.,+~@#=:-]*"
FlatModule = Annotated[str, matching(FLAT_MODULE, "a module's name and version, as in zlib/1.3.1")]


class AdoptedExternal(Model):
    """Installed software that Spack has linked to."""

    version: Label
    """Its version."""
    prefix: AbsolutePath
    """Where it is."""


class AdoptedInstallation(Model):
    """What `stackgen adopt` recorded, so that the site resolves even without the old tree."""

    tool: Tool
    """The tool that installed it."""
    name: Name
    """Its name in that tool."""
    version: Label
    """Its version in that tool."""
    prefix: AbsolutePath
    """Where it is installed. stackgen never writes there."""
    module: FlatModule
    """The flat name under which it is published."""
    needs: Many[Scalar] = ()
    """The adopted installations that it loads: EasyBuild's by `module`, Spack's by `hash`."""
    toolchain: ToolchainName = "system"
    """EasyBuild's toolchain."""
    suffix: Suffix = ""
    """EasyBuild's version suffix."""
    module_file: AbsolutePath | None = None
    """The module that EasyBuild wrote for it."""
    old_module: ModuleName | None = None
    """The name by which the old tree's modules load it, where that is not `module`."""
    hash: Label | None = None
    """Spack's hash."""
    tree: AbsolutePath | None = None
    """The Spack install tree whose database lists it."""
    variants: Line = ""
    """Spack's variants, as in a spec."""
    target: Label | None = None
    """The processor that Spack built it for."""
    provides: Many[Key] = ()
    """The virtual packages that it stands in for."""
    known_as: Many[Key] = ()
    """More names by which recipes may ask for it."""
    description: Line = ""
    """What it is."""
    homepage: Line = ""
    """The project's web page."""
    url: Line = ""
    """Where its source came from."""
    sha256: Sha256 | None = None
    """The checksum of that source."""
    license: Line = ""
    """An SPDX expression."""
    patches: Table[Line, Sha256] = {}
    """The checksum of each patch that it was built with."""
    externals: Table[Key, AdoptedExternal] = {}
    """What Spack took from outside the tree."""

    @property
    def address(self) -> str:
        return self.hash or self.module


def runs_on(adopted: AdoptedInstallation | None, target: str | None) -> bool:
    """Whether `target` has all that the installation was built for, as far as both are known."""
    if not (adopted and adopted.target and target):
        return True
    try:
        return target_in(target, f"{adopted.target}:")
    except ValueError:
        return False
