"""CMake."""

import re
from collections.abc import Mapping
from typing import Any

from stackgen.model.build import Build
from stackgen.model.options import BuildSettings, OptionCase
from stackgen.model.text import LIBDIR, Text
from stackgen.systems.base import BuildSystem
from stackgen.systems.drafting.cmake import read_cmake
from stackgen.systems.drafting.findings import Findings, Tree


class CMake(BuildSystem):
    tools = {"cmake": ("build",)}
    own_variants = ("build_type",)
    switch_words = ("ON", "OFF")
    separator = ";"
    commands = {
        "configure": "cmake -S . -B {build} -DCMAKE_INSTALL_PREFIX={prefix}"
        " -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_RPATH={prefix}/lib"
        " -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON -DCMAKE_INSTALL_LIBDIR:PATH=lib",
        "build": "make -j {jobs}",
        "test": "ctest --output-on-failure --no-tests=error",
        "install": "make install",
    }
    out_of_tree = True
    easyblocks = ("CMakeMake", "CMakeNinja")
    easybuild_switches = {"build_shared_libs": "BUILD_SHARED_LIBS"}
    spack_base = "CMakePackage"
    spack_base_needs = ("gmake", "ninja")
    spack_phases = {"configure": "cmake", "build": "build", "install": "install"}
    spack_folder = "root_cmakelists_dir"
    spack_arguments = "cmake_args"
    spack_helpers = ("define", "define_from_variant")
    signs = {"CMakeLists.txt": 20}

    def assignment(self, name: str, value: Text, is_list: bool = False) -> Text:
        if name.startswith("-"):
            return super().assignment(name, value, is_list)
        return Text.of(f"-D{name}=", value)

    def implied_options(self, settings: BuildSettings) -> Mapping[Text, tuple[OptionCase, ...]]:
        return {} if settings.sets("CMAKE_INSTALL_LIBDIR") else _LIBDIR

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        if not build.is_pinned:
            # Without a type, a project that declares it a PATH makes it absolute.
            options = re.sub(
                r"(?<!\S)-DCMAKE_INSTALL_LIBDIR=", "-DCMAKE_INSTALL_LIBDIR:PATH=", options
            )
        return super().easybuild_parameters(build, options, modules)

    def read_project(self, tree: Tree, found: Findings) -> None:
        read_cmake(tree, found)


_LIBDIR = {Text.of("CMAKE_INSTALL_LIBDIR"): (OptionCase.model_construct(value=Text.of(LIBDIR)),)}
