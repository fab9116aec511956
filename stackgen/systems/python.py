"""A Python package, which pip installs."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from email.parser import HeaderParser
from typing import Any

from stackgen.model.build import Build
from stackgen.model.text import Text
from stackgen.support.easyconfig_syntax import Constant
from stackgen.support.python_syntax import Block, Method
from stackgen.systems.base import BuildSystem, SpackCode
from stackgen.systems.drafting.findings import Findings, Tree

# Debian's Python installs below PREFIX/local, unless it takes itself for a virtual environment.
_PIP = (
    "{python} -c 'import runpy, sys; sys.real_prefix = sys.prefix;"
    ' runpy.run_module("pip", run_name="__main__")\' install --prefix={prefix}'
    " --no-deps --no-index --no-build-isolation --ignore-installed --no-cache-dir"
)


class Python(BuildSystem):
    keys = (*BuildSystem.keys, "backend")
    compiles = False
    tools = {"python": ("build", "run")}
    commands = {"install": _PIP, "test": "{python} -m pytest"}
    option_phases = ("install",)
    tests_when_installed = True
    easyblocks = ("PythonPackage",)
    easybuild_steps = ("install",)
    easybuild_options = "installopts"
    spack_base = "PythonPackage"
    spack_folder = "build_directory"
    spack_dependencies = ("py-setuptools",)
    # Only a source distribution has a PKG-INFO; many other projects have a pyproject.toml.
    signs = {"PKG-INFO": 10, "setup.py": 50, "pyproject.toml": 70}

    def assignment(self, name: str, value: Text, is_list: bool = False) -> Text:
        return Text.of(f"--config-settings={name}=", value)

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        parameters: dict[str, Any] = {"easyblock": "PythonPackage", "installopts": options}
        if "Python" not in modules:
            # `pip check` would judge all the other packages of a Python that is not EasyBuild's.
            parameters["sanity_pip_check"] = False
            if not any(link.provided and link.provided.module for link in build.links):
                parameters["allow_system_deps"] = [("Python", Constant("SYS_PYTHON_VERSION"))]
        # The recipe's sanity section says what to check; the module's name is only a guess.
        return parameters | {"options": {"modulename": False}}

    def spack_methods(self, code: SpackCode) -> Iterator[Method]:
        if code.has_options:
            body = code.arguments(then='return dict(arg.split("=", 2)[1:] for arg in args)')
            yield [Block("def config_settings(self, spec, prefix)", body)]

    def read_project(self, tree: Tree, found: Findings) -> None:
        fields: dict[str, object] = {}
        with suppress(tomllib.TOMLDecodeError, RecursionError, ValueError, TypeError):
            fields |= tomllib.loads(tree.texts.get("pyproject.toml", "")).get("project", {})
        metadata = HeaderParser().parsestr(tree.texts.get("PKG-INFO", ""))

        def stated(key: str, header: str) -> str:
            value = metadata.get(header) or fields.get(key)
            return value if isinstance(value, str) else ""

        found.name, found.version = stated("name", "Name"), stated("version", "Version")
        found.summary, found.homepage = stated("description", "Summary"), stated("", "Home-page")
        found.licence = stated("license", "License-Expression")
        needs = metadata.get_all("Requires-Dist") or fields.get("dependencies")
        if isinstance(needs, list) and (needs := [n for n in map(str, needs) if "extra" not in n]):
            found.warnings.append(
                f"add its Python requirements as dependencies: {', '.join(needs)}"
            )


def import_check(module: str) -> Text:
    """A command that succeeds if `module` imports, and not from the folder that it runs in."""
    return Text.parse(f"cd / && {{python}} -s -c 'import {module}'")
