"""Meson, with Ninja."""

from typing import Any

from stackgen.model.build import Build
from stackgen.model.text import Text
from stackgen.systems.base import BuildSystem
from stackgen.systems.drafting.findings import DetectedProject, SourceTree
from stackgen.systems.drafting.meson import read_meson


class Meson(BuildSystem):
    name = "meson"
    commands = {
        "configure": "meson setup {build} --prefix={prefix} --libdir=lib --buildtype=release"
        " -Dwrap_mode=nodownload",
        "build": "ninja -j {jobs}",
        "test": "meson test --print-errorlogs",
        "install": "ninja install",
    }
    out_of_tree = True
    easyblocks = ("MesonNinja",)
    spack_base = "MesonPackage"
    spack_phases = {"configure": "meson", "build": "build", "install": "install"}
    spack_runner = "ninja"
    spack_folder = "root_mesonlists_dir"
    spack_arguments = "meson_args"
    signs = {"meson.build": 30}

    def assignment(self, name: str, value: Text, is_list: bool = False) -> Text:
        if name.startswith("-"):
            return super().assignment(name, value, is_list)
        return Text.of(f"-D{name}=", value)

    def easyblock_fits(self, build: Build, modules: set[str]) -> bool:
        return not build.steps.settings or {"Meson", "Ninja"} <= modules

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        if {"Meson", "Ninja"} <= modules:
            return super().easybuild_parameters(build, options, modules)
        # MesonNinja insists on EasyBuild's own modules of both tools.
        return {
            "easyblock": "ConfigureMake",
            "configure_cmd": "meson setup easybuild_obj --libdir=lib --buildtype=release",
            "configopts": options,
            "build_cmd": "ninja -C easybuild_obj",
            "install_cmd": "ninja -C easybuild_obj install",
        }

    def read_project(self, tree: SourceTree, found: DetectedProject) -> None:
        read_meson(tree, found)
