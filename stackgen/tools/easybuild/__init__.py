"""All that is particular to EasyBuild."""

import importlib.util
import posixpath
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stackgen.errors import Problem
from stackgen.model import Build, Package, ProvidedSoftware, Site, Stack
from stackgen.model.imported import Topic
from stackgen.model.tools import Toolchain
from stackgen.tools.easybuild.render import files
from stackgen.tools.interface import Backend, ProbeReport, ToolOverride
from stackgen.tools.rendered import RenderedFiles

if TYPE_CHECKING:
    from stackgen.building.builder import Builder
    from stackgen.building.identity import BuildIdentity
    from stackgen.model.adopted import AdoptedInstallation
    from stackgen.resolve.collections import Collection
    from stackgen.runtimes.findings import ToolAvailability
    from stackgen.store import Installation
    from stackgen.tools.evidence import BuildEvidence
    from stackgen.tools.found import AdoptableInstallation, RefusedInstallation
    from stackgen.tools.importing.lists import BuildList
    from stackgen.tools.importing.run import Importer
    from stackgen.tools.reuse import Audience, OfferedInstallation, ReusableBuild, UserSetup


class EasyBuildBackend(Backend):
    name, title, file_kind = "easybuild", "EasyBuild", "easyconfig"
    list_key = "easyconfigs"

    def render(self, stack: Stack) -> RenderedFiles:
        rendered = files.render_easybuild(stack)
        rendered.notices += [f"EasyBuild: {each.message}" for each in self.bound_to_fail(stack)]
        # A package that is only a dependency of another may be there for Spack alone.
        needed = {each.name for p in stack.packages.values() for each in p.recipe.dependencies}
        if unbuilt := [n for n in stack.packages if n not in needed and not stack.builds_of(n)]:
            rendered.notices.append(f"EasyBuild: the site has no build of {', '.join(unbuilt)}")
        return rendered

    def render_upstream(
        self, stack: Stack, builds: "Mapping[Build, BuildEvidence]"
    ) -> RenderedFiles:
        from stackgen.tools.easybuild.upstream.files import render_upstream

        return render_upstream(stack, builds)

    def package_files(self, package: Package, stack: Stack) -> tuple[list[str], dict[str, bytes]]:
        names: list[str] = []
        found: dict[str, bytes] = {}
        for build in stack.builds_of(package.name):
            if self.name not in build.skipped and not build.adopted:
                folder, name = posixpath.split(files.easyconfig_path(build))
                names.append(name)
                own = files.easybuild_files(build, stack.site).files
                found |= {path.removeprefix(f"{folder}/"): own[path] for path in own}
        return names, found

    def module(self, build: Build) -> str:
        return build.module

    def install_folder_command(self, folder: Path) -> list[str]:
        return ["eb", "--easystack", str(folder / files.EASYSTACK), "--robot", str(folder)]

    def collection(self, root: Path, may_run: bool) -> "Collection":
        from stackgen.tools.easybuild.collection.easyconfigs import Easyconfigs

        return Easyconfigs(root)

    def installed_in(
        self, folder: Path, modules: Sequence[Path], known: "Mapping[str, AdoptedInstallation]"
    ) -> "Iterable[AdoptableInstallation | RefusedInstallation]":
        from stackgen.tools.easybuild.collection.trees import installed_in

        return () if (folder / ".spack-db").is_dir() else installed_in(folder, modules, known)

    def read_list(self, document: dict[str, Any], site: Site) -> "BuildList":
        from stackgen.tools.easybuild.collection.easystacks import read_easystack

        return read_easystack(document)

    def offered(self, installed: "ReusableBuild") -> "OfferedInstallation":
        from stackgen.tools.easybuild.user_builds import offered

        return offered(installed)

    def offered_by_site(self, site: Site) -> dict[str, Any]:
        from stackgen.tools.easybuild.user_builds import offered_by_site

        return offered_by_site(site)

    def user_setup(self, audiences: "Sequence[Audience]", syntax: str) -> "UserSetup":
        from stackgen.tools.easybuild.user_builds import user_setup

        return user_setup(audiences, syntax)

    def identity(self) -> "type[BuildIdentity]":
        from stackgen.tools.easybuild.identity import EasyBuildIdentity

        return EasyBuildIdentity

    def builder(self) -> "type[Builder]":
        from stackgen.tools.easybuild.builder import EasyBuildBuilder

        return EasyBuildBuilder

    def uninstall(self, unused: "Iterable[Installation]", kept: "Iterable[Installation]") -> None:
        """Each installation is wholly inside its own folder."""

    def overrides(self, build: Build) -> Iterable[ToolOverride]:
        from stackgen.tools.easybuild.overrides import overrides

        return overrides(build)

    def restated_in(self, section: Mapping[str, Any]) -> Iterable[Topic]:
        from stackgen.tools.easybuild.overrides import restated_in

        return restated_in(section)

    def importer(self) -> "Importer":
        from stackgen.tools.easybuild.importer import EasyconfigImporter

        return EasyconfigImporter()

    def probe(self, stack: Stack, scratch: Path) -> ProbeReport:
        from stackgen.tools.easybuild.probe import probe

        return probe(stack, scratch)

    def unknown_settings(self, stack: Stack) -> Iterable[tuple[bool, Problem]]:
        from stackgen.tools.easybuild.parameter_names import unknown_parameters

        return unknown_parameters(stack)

    def bound_to_fail(self, stack: Stack) -> Iterable[Problem]:
        from stackgen.tools.easybuild.real_toolchain import REMEDY, why_it_needs_one

        for build in stack.for_tool(self.name):
            if reason := why_it_needs_one(build):
                yield Problem(reason, build.package.file, ("easybuild",), REMEDY)

    def newest_version(self, provided: ProvidedSoftware, toolchain: Toolchain) -> str | None:
        from stackgen.tools.easybuild.newest import newest_version

        return newest_version(provided.easybuild, toolchain) if provided.easybuild else None

    def examine(self, site: Site) -> "ToolAvailability":
        from stackgen.tools.easybuild.probe import examine

        return examine()

    def installed_version(self) -> str | None:
        return "" if shutil.which("eb") or importlib.util.find_spec("easybuild") else None
