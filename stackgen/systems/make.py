"""A Makefile with no configure step."""

from collections.abc import Iterator, Mapping
from typing import Any

from stackgen.model.build import Build
from stackgen.model.options import BuildSettings, OptionCase
from stackgen.model.text import Placeholder, Text
from stackgen.support.python_syntax import Block, Method, value
from stackgen.systems.base import BuildSystem, SpackCode

_PREFIX = Placeholder("prefix")


class Make(BuildSystem):
    keys = (*BuildSystem.keys, "targets", "install_targets")
    tools = {"gmake": ("build",)}
    switch_words = ("1", "0")
    order_matters = True
    commands = {"build": "make -j {jobs}", "test": "make check", "install": "make"}
    option_phases = ("build", "install")
    easybuild_steps = ("build", "install")
    easybuild_options = "installopts"
    spack_base = "MakefilePackage"
    spack_phases = {"build": "build", "install": "install"}
    spack_folder = "build_directory"
    signs = {"GNUmakefile": 60, "Makefile": 61, "makefile": 62}

    def implied_options(self, settings: BuildSettings) -> Mapping[Text, tuple[OptionCase, ...]]:
        values = [case.value for cases in settings.options.values() for case in cases if case.value]
        values += [each.value for each in (*settings.arguments.build, *settings.arguments.install)]
        installs = settings.install_targets and all(each.when for each in settings.steps.install)
        if not installs or settings.sets("PREFIX") or any(_PREFIX in each.parts for each in values):
            return {}
        return {Text.of("PREFIX"): (OptionCase(value=Text.of(_PREFIX)),)}

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        return {
            "easyblock": "ConfigureMake",
            "skipsteps": ["configure"],
            "buildopts": " ".join((options, *build.recipe.build.targets)).strip(),
            "installopts": options,
            **install_command(build),
        }

    def spack_methods(self, code: SpackCode) -> Iterator[Method]:
        settings = code.recipe.build
        yield [Block("def make_args(self)", code.arguments())]
        for step, targets in (("build", settings.targets), ("install", settings.install_targets)):
            body = "return self.make_args()" + (f" + {value(list(targets))}" if targets else "")
            yield ["@property", Block(f"def {step}_targets(self)", [body])]


def install_command(build: Build) -> dict[str, str]:
    command = "make " + " ".join(build.recipe.build.install_targets)
    return {} if command == "make install" else {"install_cmd": command}
