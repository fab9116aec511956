"""The levels of a compiler and MPI hierarchy, and the modules that open them.

Core/gnu/14.3.0                      opens Compiler/gnu/14.3.0/
Compiler/gnu/14.3.0/openmpi/5.0.8    opens MPI/gnu/14.3.0/openmpi/5.0.8/
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from stackgen.building.identity import BuildIdentity
from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.site import ProvidedSoftware
from stackgen.model.toolchains import parts_of
from stackgen.model.tools import Toolchain
from stackgen.runtimes.shell import program_folders
from stackgen.tools.module_text import ModuleCode, load, prepend_path, set_variable, text

CORE = "Core"
_COMPILER_VARIABLES = {"c": "CC", "cxx": "CXX", "fortran": "FC"}


@dataclass(frozen=True)
class HierarchyLevel:
    """A folder of the hierarchy."""

    compiler: str = ""
    """The module of its toolchain; nothing for the site's top-level one."""
    mpi: str = ""

    @property
    def folder(self) -> str:
        if self.mpi:
            return f"MPI/{self.compiler or CORE}/{self.mpi}"
        return f"Compiler/{self.compiler}" if self.compiler else CORE

    @property
    def opened_by(self) -> tuple[str, ...]:
        return tuple(name for name in (self.compiler, self.mpi) if name)


class Hierarchy:
    """The place of each build of one identity."""

    def __init__(self, identity: BuildIdentity) -> None:
        self.identity, self.site = identity, identity.stack.site
        views = map(self.site.for_toolchain, ("", *self.site.toolchains))
        tops = [Toolchain.parse(each.easybuild.toolchain) for each in views]
        parts = (part for top in tops for part in parts_of(top).values())
        self._parts = {part.module for part in parts if identity.tool == "easybuild"}
        self._mpi: dict[Build, ResolvedDependency | None] = {}
        for build in identity.builds:
            links = [link for link in build.links if link.at_run_time]
            inherited = (self._mpi.get(link.build) for link in links if link.build)
            found = next(filter(_is_mpi, links), None) or next(filter(None, inherited), None)
            self._mpi[build] = None if _provides_mpi(build) else found

    def name(self, build: Build) -> str:
        """A module's name, without what its level says."""
        if not self._toolchain(build):
            return self.identity.module(build)
        recipe, tool = build.recipe, self.identity.tool
        suffix = build.suffix.removeprefix(f"-{build.toolchain_name}")
        return f"{recipe.module_name(tool)}/{recipe.version_in(tool, build.version)}{suffix}"

    def level(self, build: Build) -> HierarchyLevel:
        mpi = None if self._is_part(build) else self._mpi[build]
        return HierarchyLevel(
            self._compiler_module(build), self._mpi_module(build, mpi) if mpi else ""
        )

    def own_opening(self, build: Build, file: str) -> list[ModuleCode]:
        """What the module of an MPI that stackgen builds needs, in order to open its level."""
        if not _provides_mpi(build) or self._is_part(build):
            return []
        return _opening("mpi", HierarchyLevel(self._compiler_module(build), self.name(build)), file)

    def openers(self, build: Build, loaded: Iterable[str]) -> dict[str, bytes]:
        """The modules that lead to a build's level and are no build's own, by file.

        `loaded` are the modules that the build's own module loads.
        """
        level, mpi = self.level(build), self._mpi[build]
        files: dict[str, bytes] = {}
        if level.compiler:
            programs = self.site.compiler_programs(build.compiler)
            own = self.site.provided_compiler(build.compiler)
            if str(build.toolchain) in loaded:
                body = [load(str(build.toolchain))]
            else:
                body = _giving(own) if own else []
                body += [load(self.name(build.own_compiler))] if build.own_compiler else []
                body += [
                    set_variable(_COMPILER_VARIABLES[language], [program])
                    for language, program in programs.items()
                    if language != "fortran" or not (own and own.prefix) or Path(program).exists()
                ]
            about = f"The {build.toolchain_name} toolchain, and the software built with it"
            files |= self._opener(
                HierarchyLevel(), "compiler", HierarchyLevel(level.compiler), about, body
            )
        if mpi and level.mpi and not self._is_beside(mpi, build):
            body = [load(self.name(mpi.build))] if mpi.build else []
            body += _giving(mpi.provided) if mpi.provided else []
            about = f"{level.mpi}, and the software built with it"
            files |= self._opener(HierarchyLevel(level.compiler), "mpi", level, about, body)
        return files

    def _is_part(self, build: Build) -> bool:
        """Whether EasyBuild's toolchain loads it. That is done from `Core`, by its flat name."""
        is_flat = build.collected and not build.toolchain_name
        return bool(is_flat) or self.identity.module(build) in self._parts

    def _toolchain(self, build: Build) -> str:
        return "" if not build.toolchain_name or self._is_part(build) else build.toolchain_name

    def _is_beside(self, mpi: ResolvedDependency, build: Build) -> bool:
        """Whether the MPI is a build of the same toolchain, so that its module opens the level."""
        own = mpi.build
        return bool(own and own.toolchain_name == build.toolchain_name and not self._is_part(own))

    def _opener(
        self,
        within: HierarchyLevel,
        family: str,
        opens: HierarchyLevel,
        about: str,
        body: list[ModuleCode],
    ) -> dict[str, bytes]:
        settings, whatis = self.site.modules, text(about)
        file = f"{within.folder}/{opens.opened_by[-1]}{settings.ending}"
        header = "Generated by stackgen."
        statements = [
            ModuleCode(f"-- {header}", f"#%Module\n# {header}"),
            ModuleCode(f"whatis({whatis.lua})", f"module-whatis {whatis.tcl}"),
            *body,
            *_opening(family, opens, file),
        ]
        return {
            file: "".join(f"{each.in_syntax(settings.syntax)}\n" for each in statements).encode()
        }

    def _compiler_module(self, build: Build) -> str:
        if not self._toolchain(build):
            return ""
        versions = build.compiler.versions if build.compiler else None
        version = build.toolchain.version or (versions and versions.single) or "system"
        provided = self.site.provided_compiler(build.compiler)
        taken = [build.toolchain.name, provided.module if provided else None]
        taken += [self.name(build.own_compiler)] if build.own_compiler else []
        return f"{_apart_from(build.toolchain_name, taken)}/{version}"

    def _mpi_module(self, build: Build, mpi: ResolvedDependency) -> str:
        if mpi.build:
            name = self.name(mpi.build)
            return name if self._is_beside(mpi, build) else f"with-{name}"
        assert mpi.provided
        known, spec = mpi.provided.easybuild, mpi.provided.spack
        name = spec.name if spec and mpi.provided_as == "mpi" else mpi.provided_as
        taken = [mpi.provided.module, (known.module or known.name) if known else None]
        return f"{_apart_from(name, taken)}/{mpi.version or 'system'}"


@lru_cache(maxsize=16)
def hierarchy_of(identity: BuildIdentity) -> Hierarchy:
    return Hierarchy(identity)


def _provides_mpi(build: Build) -> bool:
    return any(spec.name == "mpi" for spec in build.provides)


def _is_mpi(link: ResolvedDependency) -> bool:
    if link.build:
        return _provides_mpi(link.build)
    return "mpi" in (
        link.name,
        link.provided_as,
        *(link.provided.provides if link.provided else ()),
    )


def _apart_from(name: str, modules: Iterable[str | None]) -> str:
    """A module cannot load another one of its own name."""
    return f"with-{name}" if name in (each.partition("/")[0] for each in modules if each) else name


def _giving(provided: ProvidedSoftware) -> list[ModuleCode]:
    if provided.module:
        return [load(provided.module)]
    folders = program_folders([Path(provided.prefix)] if provided.prefix else [])
    return [prepend_path("PATH", [str(folder)]) for folder in folders]


def _opening(family: str, level: HierarchyLevel, file: str) -> list[ModuleCode]:
    """The level is found from the module's own file. A fixed path would lead a staged generation
    into the live one, or stay on a user's path after the next deploy."""
    top = ModuleCode(
        f"myFileName():sub(1, -{len(file) + 1})",
        f"[string range $ModulesCurrentModulefile 0 end-{len(file)}]",
    )
    return [
        ModuleCode(f'family("{family}")', f"family {family}"),
        prepend_path("MODULEPATH", [top, level.folder]),
    ]
