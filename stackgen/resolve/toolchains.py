"""What a build gets from its toolchain, and which of the site's builds are parts of that."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from stackgen.errors import InputError, Problem
from stackgen.model.build import ResolvedDependency
from stackgen.model.collected import AT_RUN_TIME, TO_BUILD
from stackgen.model.recipe import Recipe
from stackgen.model.site import ProvidedSoftware
from stackgen.model.spec import Spec, package_key
from stackgen.model.toolchains import ToolchainModule, parts_of, virtuals_of, with_subtoolchains
from stackgen.model.tools import EasyBuildDependency, Toolchain
from stackgen.model.versions import Version
from stackgen.resolve.choice import InheritedChoices
from stackgen.resolve.collected import Linking
from stackgen.resolve.conditions import BuildFacts
from stackgen.resolve.pins import EasyconfigPins, pins_as_links
from stackgen.resolve.requests import Requests, WantedBuild

# Spack has no toolchains of this kind, so it takes the same software from its own collection.
_IN_SPACK = {
    "OpenMPI": "openmpi",
    "MPICH": "mpich",
    "impi": "intel-oneapi-mpi",
    "imkl": "intel-oneapi-mkl",
    "FlexiBLAS": "openblas",
    "ScaLAPACK": "netlib-scalapack",
    "FFTW": "fftw",
}


@dataclass(frozen=True, slots=True)
class FromToolchain:
    key: str
    provided: ProvidedSoftware
    is_loaded: bool
    """Whether the build's own toolchain loads it, and not only the site's toolchain above that."""


def from_toolchain(name: str, title: str, context: InheritedChoices) -> FromToolchain | None:
    """What EasyBuild's toolchain has for a dependency, whose name in EasyBuild is `title`."""
    own = context.toolchain
    if own.is_system:
        return None
    tops = (
        Toolchain.parse(each.easybuild.toolchain)
        for each in (context.cell.site, *context.cell.views)
    )
    for top in (own, *(each for each in tops if own in with_subtoolchains(each))):
        if found := _supplied(name, title, top, own):
            return found
    return None


@cache
def _supplied(name: str, title: str, top: Toolchain, own: Toolchain) -> FromToolchain | None:
    virtuals = virtuals_of(top)
    known = {package_key(each): each for each in (*parts_of(top), *virtuals.values())}
    if not (title := virtuals.get(name) or known.get(package_key(title), "")):
        return None
    part, key = parts_of(top).get(title), _IN_SPACK.get(title, name)
    is_cluster = title == "imkl" and "mpi" in virtuals
    fields: dict[str, object] = {"spack": Spec.parse(f"{key} +cluster" if is_cluster else key)}
    if top != own:
        if not part or part.toolchain not in with_subtoolchains(own):
            return None
        provided = ProvidedSoftware.model_validate({**fields, "easybuild": part.as_dependency})
        return FromToolchain(key, provided, is_loaded=False)
    with suppress(ValueError):
        fields["version"] = Version.parse(part.version) if part and title != "FlexiBLAS" else None
    fields["easybuild"] = EasyBuildDependency(module=str(top))
    fields["prefix_env"] = "EBROOT" + title.replace("-", "min").replace(".", "").upper()
    return FromToolchain(key, ProvidedSoftware.model_validate(fields), is_loaded=True)


def provided_by(toolchain: Toolchain) -> dict[str, ProvidedSoftware]:
    """All that a toolchain loads, and the virtual packages among that, by their names in specs."""
    names = [*virtuals_of(toolchain), *map(package_key, parts_of(toolchain))]
    found = {name: _supplied(name, name, toolchain, toolchain) for name in names}
    return {name: each.provided for name, each in found.items() if each}


def toolchain_links(
    pins: EasyconfigPins, wanted: WantedBuild, links: tuple[ResolvedDependency, ...]
) -> Linking:
    """Links to the site's builds that EasyBuild's toolchain consists of."""
    found = []
    for part, candidates in _own_parts(pins, wanted, links):
        for candidate in candidates:
            build = yield candidate
            if build.suffix == part.suffix and "easybuild" not in build.skipped:
                if all(link.build is not build for link in links):
                    found.append(
                        ResolvedDependency(
                            build.name, AT_RUN_TIME, build, pinned=True, implied=True
                        )
                    )
                break
    return tuple(found)


def compiler_links(
    requests: Requests, wanted: WantedBuild, recipe: Recipe, facts: BuildFacts
) -> Linking:
    """A link to the compiler, if the site builds it."""
    context, request = wanted.choice.context, wanted.request
    # The module that opens a named toolchain's level of a hierarchy loads its compiler.
    is_needed = recipe.compiled_languages or recipe.is_native or context.cell.toolchain
    if not (is_needed and (own := requests.own_compiler(context))):
        return ()
    is_exact = recipe.is_native or bool(request and request.easybuild.pins_dependencies)
    implied = is_exact or not context.toolchain.is_system
    if implied and "spack" in (own.skipped | requests.packages[own.choice.name].recipe.skipped):
        return ()
    build = yield own
    if "easybuild" in build.skipped and not implied:
        facts.skipped.setdefault("easybuild", f"its compiler, {build.name}, is skipped")
    pinned = "spack" in build.skipped
    return (
        ResolvedDependency(
            "compiler", TO_BUILD, build, pinned=pinned, implied=implied, compiles=True
        ),
    )


def is_for_compiler(requests: Requests, context: InheritedChoices) -> bool:
    """Whether this is where the site's compiler, and what that needs, is built."""
    usual = replace(context, compiler=context.cell.site.compiler)
    return context.compiler != usual.compiler and bool(requests.own_compiler(usual))


def _own_parts(
    pins: EasyconfigPins, wanted: WantedBuild, links: tuple[ResolvedDependency, ...]
) -> Iterator[tuple[ToolchainModule, list[WantedBuild]]]:
    """Each part of a build's toolchains that the site may build, with the entries that may be it.

    Besides its own, these are the toolchains of what it takes from EasyBuild's collection.
    """
    context, toolchains = wanted.choice.context, [wanted.choice.context.toolchain]
    stated = pins_as_links(wanted.request) if wanted.request else ()
    for link in (*links, *stated):
        if (pin := link.provided and link.provided.easybuild) and pin.name:
            toolchains.append(Toolchain.parse(pin.toolchain or "system"))
            if with_subtoolchains(itself := Toolchain(pin.name, str(pin.version)))[1:]:
                toolchains.append(itself)
    parts = (part for each in dict.fromkeys(toolchains) for part in parts_of(each).values())
    for part in dict.fromkeys(parts):
        if not (names := pins.names(part.name)):
            continue
        found = [
            each for each in pins.matching(part.as_dependency, [part.toolchain]) if each != wanted
        ]
        seen = [each for each in found if context.cell.sees(each.choice.context.cell)]
        # EasyBuild would take its own file of that name in the site's place.
        if found and not seen:
            remedy = f"give {found[0].choice.name} the `partitions` and `toolchains` of its users"
            message = f"stands on {part.module}, which the site builds only elsewhere"
            raise InputError(Problem(message, remedy=remedy))
        for _, outcome in (each for name in names for each in pins.requests.chosen(name)):
            if isinstance(outcome, InputError) and not seen:
                raise outcome
        yield part, seen
