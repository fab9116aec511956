"""All that is particular to Spack."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stackgen.errors import StackgenError
from stackgen.model import Build, Package, Site, Stack
from stackgen.model.imported import Topic
from stackgen.tools.interface import Backend, ProbeReport, ToolOverride
from stackgen.tools.rendered import RenderedFiles
from stackgen.tools.spack.render.environment import spack_spec
from stackgen.tools.spack.render.files import render_spack, spack_module
from stackgen.tools.spack.render.package import spack_package_files
from stackgen.tools.spack.render.shadowing import builtin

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


class SpackBackend(Backend):
    name, title, file_kind = "spack", "Spack", "spack-package"
    list_key = "spack"

    def render(self, stack: Stack) -> RenderedFiles:
        return render_spack(stack)

    def render_upstream(
        self, stack: Stack, builds: "Mapping[Build, BuildEvidence]"
    ) -> RenderedFiles:
        from stackgen.tools.spack.upstream.files import render_upstream

        return render_upstream(stack, builds)

    def package_files(self, package: Package, stack: Stack) -> tuple[list[str], dict[str, bytes]]:
        if self.name in package.recipe.skipped or not package.is_a_recipe:
            return [], {}
        return ["package.py"], spack_package_files(package, stack, [builtin(stack)]).files

    def module(self, build: Build) -> str:
        return spack_module(build)

    def install_folder_command(self, folder: Path) -> list[str]:
        return ["spack", "-e", str(folder), "install"]

    def install_command(self, wanted: Build | Package, stack: Stack) -> list[str]:
        if isinstance(wanted, Build) and wanted.collected:
            entry = wanted.request and wanted.request.collection
            return ["spack", "install", entry] if entry else []
        if isinstance(wanted, Build):
            return ["spack", "install", spack_spec(wanted, stack)]
        return ["spack", "install", wanted.recipe.name_in(self.name)]

    def collection(self, root: Path, may_run: bool) -> "Collection":
        from stackgen.tools.spack.collection.packages import SpackPackages

        return SpackPackages(may_run)

    def installed_in(
        self, folder: Path, modules: Sequence[Path], known: "Mapping[str, AdoptedInstallation]"
    ) -> "Iterable[AdoptableInstallation | RefusedInstallation]":
        from stackgen.tools.spack.collection.trees import installed_in

        return installed_in(folder, known)

    def still_needed(
        self, unused: "Iterable[Installation]", kept: "Iterable[Installation]"
    ) -> set[Path]:
        from stackgen.tools.spack.uninstall import still_needed

        return still_needed(
            {each.prefix for each in unused if each.tool == self.name},
            {each.prefix for each in kept},
        )

    def read_list(self, document: dict[str, Any], site: Site) -> "BuildList":
        from stackgen.tools.spack.collection.environments import read_environment

        return read_environment(document, site)

    def offered(self, installed: "ReusableBuild") -> "OfferedInstallation":
        from stackgen.tools.spack.user_builds import offered

        return offered(installed)

    def offered_by_site(self, site: Site) -> dict[str, Any]:
        from stackgen.tools.spack.user_builds import offered_by_site

        return offered_by_site(site)

    def user_setup(self, audiences: "Sequence[Audience]", syntax: str) -> "UserSetup":
        from stackgen.tools.spack.user_builds import user_setup

        return user_setup(audiences, syntax)

    def identity(self) -> "type[BuildIdentity]":
        from stackgen.tools.spack.identity import SpackIdentity

        return SpackIdentity

    def builder(self) -> "type[Builder]":
        from stackgen.tools.spack.stages import StagedBuilder

        return StagedBuilder

    def uninstall(self, unused: "Iterable[Installation]", kept: "Iterable[Installation]") -> None:
        from stackgen.tools.spack.uninstall import uninstall

        own = {each.prefix for each in unused if each.tool == self.name}
        uninstall(sorted(own - {each.prefix for each in kept}))

    def overrides(self, build: Build) -> Iterable[ToolOverride]:
        from stackgen.tools.spack.overrides import overrides

        own = build.recipe.spack
        return overrides(own.omit, own.code, own.attributes) if own else ()

    def restated_in(self, section: Mapping[str, Any]) -> Iterable[Topic]:
        from stackgen.tools.spack.overrides import overrides

        keys = section.get("omit", ()), section.get("code", ""), section.get("attributes", ())
        return (each.topic for each in overrides(*keys))

    def importer(self) -> "Importer":
        from stackgen.tools.spack.importer import PackageImporter

        return PackageImporter()

    def probe(self, stack: Stack, scratch: Path) -> ProbeReport:
        from stackgen.tools.spack.probe import probe

        return probe(stack, scratch)

    def examine(self, site: Site) -> "ToolAvailability":
        from stackgen.tools.spack.probe import examine

        return examine(site)

    def installed_version(self) -> str | None:
        from stackgen.tools.spack.host import find_spack

        try:
            return find_spack().version
        except StackgenError:
            return None
