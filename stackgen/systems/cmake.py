"""CMake."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from stackgen.model.build import Build
from stackgen.model.options import BuildSettings, OptionCase
from stackgen.model.recipe import Recipe
from stackgen.model.text import LIBDIR, Text
from stackgen.support.python_syntax import Block, Method, Statement
from stackgen.systems.base import BuildSystem, Hints
from stackgen.systems.drafting.cmake import read_cmake
from stackgen.systems.drafting.findings import DetectedProject, SourceTree

_STUBS = '[^":]*/stubs(/lib|/lib64)?/?'
# Projects give switches of their own such names as CMAKE_USE_OPENSSL.
_OWN = re.compile(
    r"CMAKE_(?!USE_|WITH_|ENABLE_).*|CMAKE_USE_RELATIVE_PATHS|CMAKE_ENABLE_EXPORTS|BUILD_SHARED_LIBS"
)
_PYTHONS = ("PYTHON_EXECUTABLE", "Python_EXECUTABLE", "Python3_EXECUTABLE")


class CMake(BuildSystem):
    name = "cmake"
    own_variants = ("build_type",)
    switch_words = ("ON", "OFF")
    separator = ";"
    commands = {
        "configure": "cmake -S . -B {build} -DCMAKE_INSTALL_PREFIX={prefix}"
        " -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_LIBDIR:PATH=lib"
        " -DCMAKE_INSTALL_RPATH={prefix}/lib\\;{prefix}/lib64"
        " -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON -DCMAKE_VERBOSE_MAKEFILE=ON"
        " -DCMAKE_FIND_USE_PACKAGE_REGISTRY=OFF -DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON",
        "build": "make -j {jobs}",
        "test": "ctest --output-on-failure --no-tests=error",
        "install": "make install",
    }
    out_of_tree = True
    # CMake writes the RPATH as it installs, after the tools' compiler wrappers have had their say.
    without_stubs = (
        "find {build} -name cmake_install.cmake -exec sed -Ei -e '/NEW_RPATH/!b' -e :again"
        f""" -e 's#:{_STUBS}([":])#\\2#' -e 's#"{_STUBS}(:|("))#"\\3#' -e 't again' {{{{}}}} +"""
    )
    warns_of_options = True
    easybuild_exports = (
        'export CMAKE_INCLUDE_PATH="$CPATH" CMAKE_LIBRARY_PATH="$LIBRARY_PATH:$LD_LIBRARY_PATH"'
    )
    easyblocks = ("CMakeMake", "CMakeNinja")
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

    def reported_name(self, argument: str) -> str:
        """No project lacks CMake's own variables, though it may have no use for one."""
        found = re.match(r"-D([\w.+*/-]+)(:\w+)?=", argument)
        return found[1] if found and not _OWN.fullmatch(found[1]) else ""

    def script_hints(self, recipe: Recipe, python: Sequence[OptionCase]) -> Hints:
        hints = {Text.of(name): tuple(python) for name in _PYTHONS if python}
        if "build_type" in recipe.variants:
            hints[Text.of("CMAKE_BUILD_TYPE")] = (OptionCase(variant="build_type"),)
        return hints

    def easybuild_hints(self, modules: set[str], gpus: Sequence[str]) -> Hints:
        hints: dict[str, str] = {}
        if "Boost" in modules:
            hints |= {"BOOST_ROOT": "{env.EBROOTBOOST}", "Boost_NO_SYSTEM_PATHS": "ON"}
        if "CUDA" in modules:
            hints["CMAKE_CUDA_COMPILER"] = "{env.EBROOTCUDA}/bin/nvcc"
            hints["CMAKE_CUDA_HOST_COMPILER"] = "{cxx}"
        if "CUDA" in modules and gpus:
            hints["CMAKE_CUDA_ARCHITECTURES"] = ";".join(gpus).replace(".", "")
        return {Text.of(name): (OptionCase(value=Text.parse(v)),) for name, v in hints.items()}

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        if not build.is_pinned:
            # Without a type, a project that declares it a PATH makes it absolute.
            options = re.sub(
                r"(?<!\S)-DCMAKE_INSTALL_LIBDIR=", "-DCMAKE_INSTALL_LIBDIR:PATH=", options
            )
        parameters = super().easybuild_parameters(build, options, modules)
        match build.variants.get("build_type"):
            case (kind,) if kind != "Release" and "-DCMAKE_BUILD_TYPE" not in options:
                parameters["build_type"] = kind
        return parameters

    def spack_reading_configure(self, check: list[Statement]) -> Method:
        run = "output = cmake(*args, output=str.split, error=str.split)"
        body: list[Statement] = [
            "source = os.path.abspath(self.root_cmakelists_dir)",
            "args = [*self.std_cmake_args, *self.cmake_args(), source]",
            Block("with working_dir(self.build_directory, create=True)", [run]),
        ]
        return [Block("def cmake(self, spec, prefix)", [*body, *check])]

    def read_project(self, tree: SourceTree, found: DetectedProject) -> None:
        read_cmake(tree, found)


_LIBDIR = {Text.of("CMAKE_INSTALL_LIBDIR"): (OptionCase.model_construct(value=Text.of(LIBDIR)),)}
