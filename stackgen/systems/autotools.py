"""A `configure` script and make."""

import re
from collections.abc import Iterator
from typing import Any

from stackgen.model.build import Build
from stackgen.model.options import OptionCase
from stackgen.model.text import Text
from stackgen.support.python_syntax import Block, Method, Statement, prefixed, value
from stackgen.systems.base import BuildSystem, SpackCode
from stackgen.systems.drafting.autotools import read_autotools
from stackgen.systems.drafting.findings import DetectedProject, SourceTree
from stackgen.systems.make import Make, install_command

_OPPOSITES = {"enable": "disable", "disable": "enable", "with": "without", "without": "with"}


class Autotools(BuildSystem):
    name = "autotools"
    switch_words = ("yes", "no")
    order_matters = True
    commands = {"configure": "./configure --prefix={prefix}", **Make.commands}
    bootstrap = ("autoreconf -fi", "test -e configure || autoreconf -fi")
    warns_of_options = True
    needs_every_option = True
    easybuild_unchecked = {"unrecognized_configure_options": "ignore"}
    easyblocks = ("ConfigureMake",)
    has_bootstrap = True
    spack_base = "AutotoolsPackage"
    spack_base_needs = ("gnuconfig",)
    spack_phases = {"configure": "autoreconf", "build": "build", "install": "install"}
    spack_folder = "configure_directory"
    spack_arguments = "configure_args"
    spack_helpers = ("enable_or_disable", "with_or_without")
    signs = {"configure": 40, "configure.ac": 41}

    def assignment(self, name: str, value: Text, is_list: bool = False) -> Text:
        if value.plain in ("ON", "OFF") and name.partition("-")[0] in _OPPOSITES:
            return self._feature(name, value.plain == "ON")
        is_flag = re.fullmatch(r"[a-z][a-z0-9]*(-.*)?", name)
        return super().assignment(f"--{name}" if is_flag else name, value, is_list)

    def switch(self, name: str, case: OptionCase, state: bool) -> Text:
        if case.on is not None or re.fullmatch(r"[A-Z]\w*", name):
            return super().switch(name, case, state)
        return self._feature(name, state)

    def _feature(self, name: str, state: bool) -> Text:
        verb, _, feature = name.lstrip("-").partition("-")
        if verb not in _OPPOSITES:
            verb, feature = "enable", name.lstrip("-")
        return Text.of(f"--{verb if state else _OPPOSITES[verb]}-{feature}")

    def reported_name(self, argument: str) -> str:
        found = re.match(rf"(--({'|'.join(_OPPOSITES)})-[\w.+*-]+)(=|$)", argument)
        return found[1] if found else ""

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        targets = {"buildopts": " ".join(build.recipe.build.targets), **install_command(build)}
        return super().easybuild_parameters(build, options, modules) | targets

    def spack_methods(self, code: SpackCode) -> Iterator[Method]:
        yield from super().spack_methods(code)
        settings = code.recipe.build
        if settings.targets:
            yield [prefixed("build_targets = ", value(list(settings.targets)))]
        if settings.install_targets != ("install",):
            yield [prefixed("install_targets = ", value(list(settings.install_targets)))]

    def spack_reading_configure(self, check: list[Statement]) -> Method:
        body: list[Statement] = [
            'log = join_path(self.build_directory, "config.log")',
            Block("if not os.path.exists(log)", ["return"]),
            Block('with open(log, errors="replace") as file', ["output = file.read()"]),
        ]
        return ['@run_after("configure")', Block("def check_options(self)", [*body, *check])]

    def read_project(self, tree: SourceTree, found: DetectedProject) -> None:
        read_autotools(tree, found)
