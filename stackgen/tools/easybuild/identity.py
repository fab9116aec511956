"""What a build is to EasyBuild."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stackgen.building.encoding import counted_fields
from stackgen.building.identity import BuildIdentity
from stackgen.model.build import Build
from stackgen.model.deployment import DeploySettings
from stackgen.model.site import Site
from stackgen.store.circumstances import ExternalInput
from stackgen.tools.easybuild.configuration import HARMLESS_OPTIONS, circumstances
from stackgen.tools.easybuild.render.files import easybuild_files, easyconfig_path
from stackgen.tools.easybuild.render.parameters import sections_of
from stackgen.tools.easybuild.site_options import site_options

MODULE_PARAMETERS = {
    *("description", "homepage", "whatis", "docurls", "docpaths", "usage", "examples", "citing"),
    *("site_contacts", "upstream_contacts", "moduleclass", "hidden", "modaliases", "modloadmsg"),
    *("modunloadmsg", "modextrapaths", "modextravars", "modluafooter", "modtclfooter"),
    *("moduleloadnoconflict", "recursive_module_unload"),
}


class EasyBuildIdentity(BuildIdentity):
    tool = "easybuild"
    harmless_options = HARMLESS_OPTIONS

    @staticmethod
    def site_arguments(deploy: DeploySettings) -> Sequence[str]:
        return deploy.easybuild_options

    def module(self, build: Build) -> str:
        return build.module

    def compilers(self, build: Build) -> dict[str, str]:
        compilers = super().compilers(build)
        if build.toolchain.is_system:
            return compilers
        # The toolchain's module brings them. Only a site's named toolchain says which they are.
        own = self.stack.site.for_toolchain(build.toolchain_name).easybuild.toolchain
        is_named = build.toolchain_name and own == str(build.toolchain)
        return {name: Path(path).name for name, path in compilers.items()} if is_named else {}

    def has_another_compiler(self, build: Build) -> bool:
        """Whether the build is on the system toolchain, and is not for the system's own GCC."""
        compilers = self.compilers(build) if build.toolchain.is_system else {}
        elsewhere = {os.path.dirname(each) for each in compilers.values()} - {"", "/usr/bin"}
        return bool(build.recipe.compiled_languages and (elsewhere or not is_gcc(compilers)))

    def _tool_settings(self, build: Build) -> dict[str, object]:
        site, own = self.stack.site, dict[str, object]()
        if build.collected:
            return dict(site_options(build, site))
        if sections := tuple(filter(None, _sections(build))):
            own["easybuild"] = {str(number): each for number, each in enumerate(sections, 1)}
        if build.toolchain.is_system and build.recipe.compiled_languages:
            own["provided_compiler"] = site.provided_compiler(build.compiler)
        if any(link.name == "cuda" for link in build.links) and not build.gpus:
            own["site_gpus"] = tuple(map(str, site.gpus))
        if self.has_another_compiler(build):
            own["compilers"] = self.compilers(build)
        return own

    def _module_settings(self, build: Build) -> object:
        modules = self.stack.site.modules
        sections = tuple((each.parameters, each.omit) for each in sections_of(build))
        return (
            () if build.collected else tuple(filter(any, sections)),
            modules.syntax,
            modules.scheme,
        )

    def _configuration(self) -> Iterator[ExternalInput]:
        site = self.stack.site
        if self.system.is_container:
            variables = site.container.env if self.settings.site_config else {}
            return circumstances(self.settings.arguments, variables, with_files=False)
        variables = dict(os.environ) if self.settings.site_config else {}
        return circumstances(self.settings.arguments, variables, self.settings.site_config)


def _sections(build: Build) -> Iterator[dict[str, object]]:
    """What each `easybuild:` section says about the build's files."""
    for section in sections_of(build):
        own = counted_fields(section, {"parameters", "omit"})
        stated = dict(
            sorted(p for p in section.parameters.items() if p[0] not in MODULE_PARAMETERS)
        )
        # Code that is not ours may read the suffix.
        is_read = section.easyblock or build.recipe.is_native or "versionsuffix" in repr(stated)
        more = {
            "parameters": stated,
            "omit": set(section.omit) - MODULE_PARAMETERS,
            "files": {file: build.package.files[file] for file in section.files},
            "suffix": build.suffix if is_read else "",
        }
        yield own | {name: value for name, value in more.items() if value}


def files_by_name(build: Build, site: Site, guarded: bool = True) -> dict[str, bytes]:
    """The easyconfig, then the files that go beside it."""
    easyconfig, files = Path(easyconfig_path(build)), easybuild_files(build, site, guarded).files
    beside = {str(Path(path).relative_to(easyconfig.parent)): files[path] for path in files}
    return {easyconfig.name: beside[easyconfig.name], **beside}


def is_gcc(compilers: Mapping[str, str]) -> bool:
    """Whether these are the programs that EasyBuild takes and wraps on the system toolchain."""
    return {Path(each).name for each in compilers.values()} <= {"gcc", "g++", "gfortran"}
