"""Moves a build from its site onto a toolchain and dependencies of the public collection."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from stackgen.model import Build, ProvidedSoftware, ResolvedDependency, Spec, Version
from stackgen.model.toolchains import subtoolchains
from stackgen.model.tools import EasyBuildDependency, Toolchain
from stackgen.resolve.conditions import meets
from stackgen.tools.easybuild.importing.lookup import public_files
from stackgen.tools.importing.names import collections, load_names

_FULL_TOOLCHAINS = ("gompi", "gfbf", "foss")
"""Those above GCC, the smallest first."""
_FROM_THE_SYSTEM = ("gmake", "gcc", "binutils")
_AUTOTOOLS = ("autoconf", "automake", "libtool", "m4")


@dataclass(frozen=True)
class PlacedBuild:
    build: Build
    missing: list[str]
    """The dependencies that the collection does not have for the build's toolchain."""


class ToolchainPlacer:
    """Takes the lowest toolchain of a generation that has all that a build needs."""

    def __init__(self) -> None:
        self._names = load_names()
        self._brought = {name for names in self._names.toolchains.values() for name in names}
        self._placed: dict[Build, PlacedBuild] = {}

    def place(self, build: Build) -> PlacedBuild:
        if build not in self._placed:
            attempts = [self._on(build, toolchain) for toolchain in self._candidates(build)]
            self._placed[build] = min(attempts, key=lambda each: len(each.missing))
        return self._placed[build]

    def _candidates(self, build: Build) -> Iterator[Toolchain]:
        languages, own = build.recipe.compiled_languages, build.toolchain
        if not (languages or build.links):
            yield Toolchain()
            return
        core = _generation(build)
        # Fortran's module files belong to one compiler, so GCCcore is not for them.
        if "fortran" not in languages:
            yield core
        yield Toolchain("GCC", core.version)
        for name in _FULL_TOOLCHAINS:
            full = (Toolchain(name, version) for version in _releases(name))
            yield from (each for each in full if core in subtoolchains(each))
        if not own.is_system:
            yield own

    def _on(self, build: Build, toolchain: Toolchain) -> PlacedBuild:
        links, missing = [], []
        if toolchain.name == "GCCcore" and (pin := _newest("binutils", toolchain)):
            links.append(_link(ResolvedDependency("binutils", frozenset({"build"})), pin))
        toolkit = next((_cuda(build, x, toolchain) for x in build.links if x.name == "cuda"), None)
        for_cuda = f"-CUDA-{toolkit.version}" if toolkit else ""
        for link in build.links:
            if link.name in self._names.toolchains.get(toolchain.name, ()):
                links.append(_link(link, None))
            elif link.name not in _FROM_THE_SYSTEM:
                suffixes = (for_cuda, "") if _asks_for_cuda(build, link) else ("", for_cuda)
                pin = None if link.name in self._brought else self._pin(link, toolchain, suffixes)
                pin = toolkit if link.name == "cuda" else pin
                links.append(_link(link, pin))
                missing += [] if pin else [link.name]
        moved = replace(
            build, toolchain=toolchain, links=tuple(links), target=None, compiler=None, request=None
        )
        suffix = build.suffix.removeprefix(
            f"-{build.toolchain_name}" if build.toolchain_name else ""
        )
        if any(each.name == "cuda" for each in links):
            suffix = re.sub(r"(-sm_\w+)*-CUDA-[\d.]+$", "", suffix) + for_cuda
        return PlacedBuild(replace(moved, suffix=suffix), missing)

    def _pin(
        self, link: ResolvedDependency, toolchain: Toolchain, suffixes: tuple[str, str]
    ) -> EasyBuildDependency | None:
        if link.build:
            other = self.place(link.build).build
            name = other.recipe.name_in("easybuild")
            version = other.recipe.version_in("easybuild", other.version)
            if other.toolchain.is_system:
                return EasyBuildDependency(name=name, version=version, toolchain="system")
            fits = other.toolchain in (toolchain, *subtoolchains(toolchain))
            return (
                EasyBuildDependency(name=name, version=version, suffix=other.suffix)
                if fits
                else None
            )
        pins = (
            _newest(name, toolchain, each) for name in self._suppliers(link) for each in suffixes
        )
        return next(filter(None, pins), None)

    def _suppliers(self, link: ResolvedDependency) -> Iterator[str]:
        names, holders = self._names, collections().holders.get(link.name, ())
        if link.name in _AUTOTOOLS:
            yield "Autotools"
        if link.provided and link.provided.easybuild and link.provided.easybuild.name:
            yield link.provided.easybuild.name
        bundles = [bundle for bundle in names.bundles if bundle in holders]
        own = (names.in_easybuild(link.name), names.suppliers.get(link.name))
        # What comes with the interpreter is not asked for again.
        yield from (bundle for bundle in bundles if bundle in ("Python", "Perl", "R"))
        yield from (*filter(None, own), *bundles)


def _asks_for_cuda(build: Build, link: ResolvedDependency) -> bool:
    return any(
        dict(each.at(build.version).variants).get("cuda")
        for each in build.recipe.dependencies
        if each.name == link.name and meets(each.when, build.version, build.variants)
    )


def _cuda(
    build: Build, link: ResolvedDependency, toolchain: Toolchain
) -> EasyBuildDependency | None:
    """A CUDA that the recipe allows, and that compiles for the build's architectures.

    The collection keeps to one for each generation, so that comes first, and then the site's.
    """
    recipe = build.recipe

    def holds(condition: Spec) -> bool:
        return meets(condition, build.version, build.variants)

    stated = (each for each in recipe.dependencies if each.name == "cuda" and holds(each.when))
    ranges = [each.at(build.version).versions for each in stated]
    ranges += [each.toolkit_versions for each in build.gpus if each.platform == "cuda"]
    refused = [
        each.when.dependencies[0].versions
        for each in recipe.conflicts
        if [x.name for x in each.when.dependencies] == ["cuda"] and holds(each.when)
    ]
    fitting = [
        version
        for version in map(Version.parse, _versions("CUDA", Toolchain()))
        if all(version in each for each in ranges if each)
        and not any(version in each for each in refused if each)
    ]
    if not fitting:
        return None
    cores = (each for each in (toolchain, *subtoolchains(toolchain)) if each.name == "GCCcore")
    core = next(cores, None)
    names = " ".join(file.name for file in public_files("UCX-CUDA"))
    usual = re.findall(rf"-GCCcore-{re.escape(core.version)}-CUDA-(\S+)\.eb", names) if core else []
    best = max(fitting, key=lambda each: (str(each) in usual, each == link.version, each))
    return EasyBuildDependency(name="CUDA", version=str(best), toolchain="system")


def _link(link: ResolvedDependency, pin: EasyBuildDependency | None) -> ResolvedDependency:
    provided = ProvidedSoftware(
        version=link.version if link.build or link.provided else None, easybuild=pin
    )
    return ResolvedDependency(link.name, link.types, provided=provided, provided_as=link.name)


def _generation(build: Build) -> Toolchain:
    """The GCCcore below the build's toolchain, that of its GCC, or else that of the newest foss."""
    newest = Toolchain("foss", max(_releases("foss")))
    compiler = build.compiler
    if build.toolchain.is_system and compiler and compiler.name == "gcc" and compiler.versions:
        own = Toolchain("GCCcore", str(compiler.versions.single))
        if _newest("binutils", own):
            return own
    chain = (build.toolchain, *subtoolchains(build.toolchain), *subtoolchains(newest))
    return next(each for each in chain if each.name == "GCCcore")


def _releases(toolchain: str) -> list[str]:
    """A toolchain's versions such as 2025a. The others, such as 2025.07, are for trying out."""
    return [each for each in _versions(toolchain, Toolchain()) if re.fullmatch(r"\d{4}[ab]", each)]


def _versions(software: str, toolchain: Toolchain, suffix: str = "") -> Iterator[str]:
    ending = re.escape(toolchain.label + suffix)
    pattern = re.compile(rf"{re.escape(software)}-(\d[\w.]*){ending}\.eb")
    for file in public_files(software):
        with suppress(ValueError):
            if (found := pattern.fullmatch(file.name)) and Version.parse(found[1]):
                yield found[1]


def _newest(software: str, toolchain: Toolchain, suffix: str = "") -> EasyBuildDependency | None:
    """What `toolchain` finds of some software. One that has only system builds is taken there."""
    chain = (toolchain, *subtoolchains(toolchain))
    if versions := [version for each in chain for version in _versions(software, each, suffix)]:
        newest = max(versions, key=Version.parse)
        return EasyBuildDependency(name=software, version=newest, suffix=suffix)
    versions = list(_versions(software, Toolchain(), suffix))
    if versions and not any("-GCC" in file.name for file in public_files(software)):
        newest = max(versions, key=Version.parse)
        return EasyBuildDependency(name=software, version=newest, suffix=suffix, toolchain="system")
    return None
