"""A build: a recipe resolved for a site.

It has one version, every variant set and every condition decided. Its texts hold only the
placeholders that are unknown until the tool runs: prefixes, the source folder and the environment.
Builds compare by identity, since a chain of them can be thousands deep.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap

from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.collected import CollectedBuild
from stackgen.model.fields import Tool
from stackgen.model.gpu import GpuArch
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.resolved_steps import Steps
from stackgen.model.site import BuildRequest, ProvidedSoftware, Site
from stackgen.model.spec import Setting, Spec, spell_variant
from stackgen.model.system_rules import DependencyType
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version


@dataclass(frozen=True, slots=True)
class ResolvedDependency:
    """A dependency, and what meets it: another build, or something that the site provides."""

    name: str
    """The name in the recipe, which may be that of a virtual package."""
    types: frozenset[DependencyType]
    build: "Build | None" = None
    provided: ProvidedSoftware | None = None
    provided_as: str = ""
    """The key of `provided` in the site."""
    pinned: bool = False
    """Whether it stands for one of a build's exact EasyBuild dependencies, which Spack ignores."""
    implied: bool = False
    """Whether EasyBuild's toolchain stands for it, so that an easyconfig does not list it."""
    compiles: bool = False
    """Whether it is the compiler, which the site builds."""
    only: Tool | None = None
    """The tool that it is for, where the other has another supplier or none."""

    @property
    def version(self) -> Version | None:
        supplier = self.build or self.provided
        assert supplier is not None
        return supplier.version

    def counts_for(self, tool: Tool) -> bool:
        if self.only:
            return self.only == tool
        return not (self.compiles and self.implied if tool == "easybuild" else self.pinned)

    @property
    def at_run_time(self) -> bool:
        return "link" in self.types or "run" in self.types


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Build:
    """One installation to make."""

    package: Package
    version: Version
    variants: Mapping[str, Setting]
    """Every variant that this build has, with `cuda_arch` and `amdgpu_target`."""
    gpus: tuple[GpuArch, ...]
    toolchain: Toolchain
    compiler: Spec | None
    target: str | None
    suffix: str
    links: tuple[ResolvedDependency, ...]
    provides: tuple[Spec, ...]
    steps: Steps
    skipped: Mapping[Tool, str]
    """The tools that cannot make this build, each with the reason."""
    request: BuildRequest | None
    """The site's entry; nothing for a build that is there only as a dependency."""
    partition: str = ""
    """The partition that it is made for: a name, `common`, or nothing."""
    toolchain_name: str = ""
    """Its toolchain's name under the site's `toolchains`; nothing for the site's own."""
    decided: Recipe | None = None
    """Its recipe, where the languages, the variants or `build` differ from build to build."""
    collected: CollectedBuild | None = None
    """What it is made from, where that is no recipe."""

    @property
    def adopted(self) -> AdoptedInstallation | None:
        return self.collected.adopted if self.collected else None

    @property
    def recipe(self) -> Recipe:
        return self.decided or self.package.recipe

    @property
    def name(self) -> str:
        return self.package.name

    @property
    def spec(self) -> str:
        """The build in Spack's spelling, under the recipe's own name and version."""
        variants = starmap(spell_variant, self.variants.items())
        return " ".join([f"{self.name}@{self.version}", *variants])

    @property
    def module(self) -> str:
        """The name that tells it from the site's other builds, as in `CLBlast/1.6.3-GCC-14.3.0`.

        It is spelled as EasyBuild would. `Backend.module` has the name that each tool writes.
        """
        if self.collected:
            return self.collected.module
        version = self.recipe.version_in("easybuild", self.version)
        return f"{self.recipe.name_in('easybuild')}/{version}{self.toolchain.label}{self.suffix}"

    @property
    def dependencies(self) -> list["Build"]:
        """The builds that this one needs directly."""
        return list(dict.fromkeys(link.build for link in self.links if link.build))

    @property
    def own_compiler(self) -> "Build | None":
        """The site's build of its compiler."""
        return next((link.build for link in self.links if link.compiles), None)

    @property
    def is_pinned(self) -> bool:
        """Whether the site gives EasyBuild its exact dependencies."""
        return bool(self.request and self.request.easybuild.pins_dependencies)

    @property
    def is_hidden(self) -> bool:
        if self.request:
            return self.request.hidden
        return bool(self.collected and self.collected.hidden)

    def link(self, name: str) -> ResolvedDependency:
        return next(link for link in self.links if link.name == name)

    def __repr__(self) -> str:
        return f"<Build {self.module}>"


def licence_group(build: Build) -> str | None:
    """The build's `group`, or else its easyconfig's, which then holds for both tools."""
    request = build.request
    if request and request.group:
        return request.group
    own = build.recipe.easybuild
    of_version = own.versions.get(build.version) if own else None
    for section in (request.easybuild if request else None, of_version, own):
        if section and "group" in section.parameters:
            group = section.parameters["group"]
            # EasyBuild also takes a name together with a message for those who are not members.
            name = group[0] if group and isinstance(group, tuple | list) else group
            return str(name) if name else None
    return None


def with_dependencies(builds: Iterable[Build]) -> list[Build]:
    """`builds` and all that they need, each after its dependencies."""
    done: dict[Build, None] = {}
    pending = [(build, False) for build in reversed(list(builds))]
    while pending:
        build, ready = pending.pop()
        if ready:
            done[build] = None
        elif build not in done:
            pending.append((build, True))
            pending += [(needed, False) for needed in reversed(build.dependencies)]
    return list(done)


@dataclass(frozen=True, eq=False)
class Stack:
    """A site's builds, and the packages that go with them."""

    site: Site
    packages: Mapping[str, Package]
    """The selected packages and those that they depend on, with or without a build."""
    builds: tuple[Build, ...]
    """Each build after those that it needs."""
    partition: str = ""
    """The partition whose builds these are, and as which `site` is seen."""

    @cached_property
    def _index(self) -> dict[tuple[str, Version | None], list[Build]]:
        index: dict[tuple[str, Version | None], list[Build]] = {}
        for build in self.builds:
            for version in (None, build.version):
                index.setdefault((build.name, version), []).append(build)
        return index

    @cached_property
    def build_tools(self) -> set[str]:
        """The names of what some build needs only while it is being built."""
        return {link.name for build in self.builds for link in build.links if not link.at_run_time}

    def builds_of(self, name: str, version: Version | None = None) -> list[Build]:
        return list(self._index.get((name, version), ()))

    def for_tool(self, tool: Tool) -> list[Build]:
        """The builds that a tool makes, each with only the links that count for that tool."""
        if tool not in self._by_tool:
            copies: dict[Build | None, Build] = {}
            for build in self.builds:
                if any(link.build in copies or not link.counts_for(tool) for link in build.links):
                    kept = (link for link in build.links if link.counts_for(tool))
                    links = (replace(x, build=copies.get(x.build, x.build)) for x in kept)
                    copies[build] = replace(build, links=tuple(links))
            own = (copies.get(build, build) for build in self._needed_by(tool))
            self._by_tool[tool] = tuple(own)
        return list(self._by_tool[tool])

    @cached_property
    def of_recipes(self) -> "Stack":
        """The stack without the builds that have no recipe. Links to those stay."""
        builds = tuple(each for each in self.builds if not each.collected)
        return self if len(builds) == len(self.builds) else replace(self, builds=builds)

    def _needed_by(self, tool: Tool) -> list[Build]:
        """A dependency is left out where all its users give this tool another in its place."""
        is_needed: dict[Build, bool] = {}
        for build in reversed(self.builds):
            own = is_needed[build] = bool(build.request) or is_needed.get(build, True)
            for link in (each for each in build.links if each.build):
                assert link.build
                is_used = own and link.only in (None, tool)
                is_needed[link.build] = is_needed.get(link.build, False) or is_used
        return [each for each in self.builds if is_needed[each] and tool not in each.skipped]

    @cached_property
    def _by_tool(self) -> dict[Tool, tuple[Build, ...]]:
        return {}
