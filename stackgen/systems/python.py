"""A Python package, which pip installs."""

from collections.abc import Iterator
from typing import Any

from stackgen.model.build import Build
from stackgen.model.components import Component
from stackgen.model.options import BuildSettings
from stackgen.model.site import Site
from stackgen.model.text import Text
from stackgen.support.python_syntax import Block, Method
from stackgen.systems.base import BuildSystem, SpackCode
from stackgen.systems.drafting.findings import DetectedProject, SourceTree
from stackgen.systems.drafting.python import read_python

# Debian's Python installs below PREFIX/local, unless it takes itself for a virtual environment.
_PIP = (
    "pip_install() {{\n"
    "  {python} -c 'import runpy, sys; sys.real_prefix = sys.prefix\n"
    'runpy.run_module("pip", run_name="__main__")\' install --prefix={prefix} \\\n'
    '    --no-deps --no-index --no-build-isolation --ignore-installed --no-cache-dir "$@"\n}}'
)


class Python(BuildSystem):
    name = "python"
    commands = {"install": "pip_install .", "test": "{python} -m pytest"}
    function = _PIP
    option_phases = ("install",)
    tests_when_installed = True
    easyblocks = ("PythonPackage",)
    easybuild_steps = ("install",)
    easybuild_options = "installopts"
    spack_base = "PythonPackage"
    spack_base_needs = ("py-pip", "py-wheel")
    spack_runner = ""
    spack_folder = "build_directory"
    search_paths = {"PYTHONPATH": "{python.site_packages}"}
    # Only a source distribution has a PKG-INFO; many other projects have a pyproject.toml.
    signs = {"PKG-INFO": 10, "setup.py": 50, "pyproject.toml": 70}

    def assignment(self, name: str, value: Text, is_list: bool = False) -> Text:
        return Text.of(f"--config-settings={name}=", value)

    def command(self, name: str, has_wheel: bool) -> str:
        if name == "install" and has_wheel:
            return 'pip_install "$(ls ./*.whl 2>/dev/null || echo .)"'
        return self.commands[name]

    def easyblock_fits(self, build: Build, modules: set[str]) -> bool:
        """Without EasyBuild's own Python, it would take the one that runs EasyBuild."""
        source = build.steps.source
        return "Python" in modules and not (source and source.origin.base_name.endswith(".whl"))

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        # The recipe's `imports` say what to check; the easyblock would guess a module's name.
        parameters = {"easyblock": "PythonPackage", "installopts": options}
        return parameters | {"options": {"modulename": False}}

    def spack_base_fits(self, site: Site) -> bool:
        """It insists on Spack's packages of pip and wheel, and on an unpatched Python's layout."""
        return not any(each.is_external for each in site.provided.get("python", ()))

    def spack_needs(self, settings: BuildSettings, site: Site) -> list[str]:
        names = [] if settings.backend else ["py-setuptools"]
        if self.spack_base_fits(site):
            return [*names, "py-pip", "py-wheel"] if isinstance(settings, Component) else names
        return [name for name in (*names, "py-pip", "py-wheel") if name in site.provided]

    def spack_methods(self, code: SpackCode) -> Iterator[Method]:
        if code.has_options:
            body = code.arguments(then='return dict(arg.split("=", 2)[1:] for arg in args)')
            yield [Block("def config_settings(self, spec, prefix)", body)]

    def read_project(self, tree: SourceTree, found: DetectedProject) -> None:
        read_python(tree, found)


def import_check(module: str) -> Text:
    """A command that succeeds if `module` imports, and not from the folder that it runs in."""
    return Text.parse(f"cd / && {{python}} -s -c 'import {module}'")
