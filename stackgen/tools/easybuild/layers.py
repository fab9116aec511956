"""Where the tree keeps what EasyBuild builds from its own easyconfigs.

All builds share one folder for that. But what stands on a toolchain that the site builds has a
layer: a folder named after those installations, so that it is built anew when they are.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from stackgen.building.builder import Builder, BuildJob
from stackgen.model.build import Build, with_dependencies
from stackgen.model.toolchains import known_toolchains, parts_of, with_subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.support.digests import digest

_MODULES = "modules/all"
_FOLDER = re.compile(r"easybuild-[0-9a-f]+")


def own_parts(builds: Iterable[Build]) -> list[Build]:
    """Those of `builds` that may be a toolchain, or that one of their toolchains loads."""
    builds = list(builds)
    toolchains = {build.toolchain for build in builds}
    modules = {part.module for each in toolchains for part in parts_of(each).values()}
    return [
        build
        for build in builds
        if build.collected or build.module in modules or _is_toolchain(build)
    ]


def _is_toolchain(build: Build) -> bool:
    name = build.recipe.name_in("easybuild") if build.toolchain.is_system else ""
    return any(each.name == name for each in known_toolchains())


def folders(builder: Builder) -> list[Path]:
    """The shared folder and all layers."""
    found = builder.store.installations.glob("easybuild-*")
    return [each for each in found if _FOLDER.fullmatch(each.name)]


class ModuleLayers:
    """The folders as one job sees them."""

    def __init__(self, builder: Builder, job: BuildJob) -> None:
        self._builder, self._job, self._store = builder, job, builder.store
        builds = with_dependencies([job.build])
        self.shared = self._folder([])
        self.parts = [each for each in own_parts(builds) if each in job.needs]
        """The site's own builds that the job's toolchains consist of."""
        own = {each.toolchain for each in builds if not each.toolchain.is_system}
        own |= {Toolchain.parse(each.module) for each in self.parts if _is_toolchain(each)}
        below = {each for top in own for each in with_subtoolchains(top)}
        self._toolchains = sorted({*below, *known_toolchains()}, key=str) if self.parts else []

    def folder_of(self, easyconfig: str) -> Path:
        """Where one of EasyBuild's own files is installed."""
        stem = easyconfig.removesuffix(".eb")
        for toolchain in self._toolchains:
            label = f"{toolchain.name}-{toolchain.version}"
            if stem == label or f"-{label}-" in f"{stem}-":
                return self._layer(toolchain, is_itself=stem == label)
        return self.shared

    def lacks(self, easyconfig: str) -> bool:
        """Whether it belongs in a layer, and none has it. Other copies are of no use."""
        if self.folder_of(easyconfig) == self.shared:
            return False
        files = (file for layer in self._layers() for file in (layer / _MODULES).glob("*/*"))
        names = (f"{f.parent.name}-{f.name.removesuffix('.lua').removeprefix('.')}" for f in files)
        return easyconfig.removesuffix(".eb") not in names

    def module_path(self) -> list[Path]:
        """The module folders that exist, the layers first."""
        found = (each / _MODULES for each in (*self._layers(), self.shared))
        return [self._store.inside(each) for each in found if each.is_dir()]

    def _layers(self) -> list[Path]:
        if not self.parts:
            return []
        own = [self._layer(each, itself) for each in self._toolchains for itself in (False, True)]
        # Those of its dependencies stand on some of the same installations.
        theirs = (each.parent.parent for each in self._job.module_path)
        names = [each.name for each in (*theirs, *own) if _FOLDER.fullmatch(each.name)]
        layers = map(self._store.folder, dict.fromkeys(names))
        return [each for each in layers if each != self.shared and each.is_dir()]

    def _layer(self, toolchain: Toolchain, is_itself: bool) -> Path:
        modules = {part.module for part in parts_of(toolchain).values()}
        # What is on GCCcore may link to the site's zlib, which is on GCCcore too.
        beside = () if is_itself else with_subtoolchains(toolchain)
        parts = (each for each in self.parts if each.module in modules or each.toolchain in beside)
        return self._folder(sorted(self._job.needs[each].key for each in parts))

    def _folder(self, keys: list[str]) -> Path:
        name = digest(self._builder.runtime.image_id, self._store.seen_at, *keys)
        return self._store.folder(f"easybuild-{name}")
