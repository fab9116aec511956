"""Where the site's own compilers, toolchains and parts of toolchains are built.

None of them can be built with the toolchain that it belongs to, as other entries are.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from stackgen.errors import InputError
from stackgen.model.machine import COMPILER_PACKAGES, compiler_name
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import BuildRequest
from stackgen.model.spec import Spec
from stackgen.model.toolchains import ToolchainModule, parts_of, with_subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version, VersionRange
from stackgen.resolve.cells import Cell
from stackgen.resolve.choice import InheritedChoices, choose, exact


@dataclass(frozen=True, slots=True)
class ToolchainOverride:
    """What an entry is built with, in place of its cell's toolchain."""

    toolchain: Toolchain
    is_shared: bool
    """Whether it is built once for all of the site's toolchains."""
    version: Version | None = None
    suffix: str | None = None


def home_of(package: Package, request: BuildRequest, cell: Cell) -> ToolchainOverride | None:
    """Nothing for an ordinary entry, and for one that names its `toolchain`."""
    recipe = package.recipe
    if request.toolchain:
        return None
    name = recipe.name_in("easybuild")
    tops = [Toolchain.parse(each.easybuild.toolchain) for each in cell.views]
    named = {each.version for top in tops for each in with_subtoolchains(top) if each.name == name}
    if named or _compilers_like(recipe, cell):
        version = choose(recipe, [exact(request.spec, recipe)], InheritedChoices.of(cell)).version
        if recipe.version_in("easybuild", version) in named:
            return ToolchainOverride(Toolchain(), is_shared=True, suffix="")
        if compiler_of(recipe, version, request, cell):
            return ToolchainOverride(Toolchain(), is_shared=True)
    part = parts_of(Toolchain.parse(cell.site.easybuild.toolchain)).get(name)
    if not (part and package.is_fallback):
        return None
    users = sum(part.toolchain in with_subtoolchains(top) for top in tops[1:])
    home = ToolchainOverride(part.toolchain, is_shared=users > 1)
    own = _version_of(part, recipe, request)
    return replace(home, version=own, suffix=part.suffix) if own else home


def _version_of(part: ToolchainModule, recipe: Recipe, request: BuildRequest) -> Version | None:
    allowed = exact(request.spec, recipe).versions
    for version in recipe.versions:
        if recipe.version_in("easybuild", version) == part.version:
            return version if not allowed or version in allowed else None
    return None


def compiler_of(
    recipe: Recipe, version: Version, request: BuildRequest | None, cell: Cell
) -> Spec | None:
    """The site's `compiler`, or a toolchain's, that this entry builds."""
    # An imported easyconfig has exact dependencies, and is a toolchain to EasyBuild alone.
    if not request or request.easybuild.pins_dependencies:
        return None
    label = None
    with suppress(ValueError):
        label = Version.parse(recipe.version_in("spack", version))
    for compiler in _compilers_like(recipe, cell):
        is_it = compiler.versions and compiler.versions.single in (version, label)
        if is_it and not cell.whole.provided_compiler(compiler):
            return compiler
    return None


def _compilers_like(recipe: Recipe, cell: Cell) -> list[Spec]:
    name = compiler_name(recipe.name_in("spack"))
    compilers = filter(None, (each.compiler for each in cell.views))
    return [each for each in compilers if compiler_name(each.name) == name]


def first_compiler(own: Spec, cell: Cell) -> Spec | None:
    """What the compiler `own` is built with: another of the site's, or one that it provides."""
    site = cell.whole
    if site.compiler and site.compiler != own:
        return site.compiler
    for name in COMPILER_PACKAGES:
        if (entry := site.provided_compiler(Spec(name))) and entry.version:
            return Spec(name, VersionRange.parse(str(entry.version)))
    return None


def check_is_known(compiler: Spec) -> None:
    if compiler_name(compiler.name) not in map(compiler_name, COMPILER_PACKAGES):
        raise InputError(
            f"stackgen does not know the programs of the compiler {compiler.name}; name the recipe "
            f"and the site's `compiler` {' or '.join(COMPILER_PACKAGES)}, or provide it"
        )
