"""A Makefile with no configure step."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, cast

from stackgen.model.build import Build
from stackgen.model.flags import ValueCase
from stackgen.model.options import BuildPass, BuildSettings, OptionCase
from stackgen.model.text import Placeholder, Text
from stackgen.support.python_syntax import Block, Method, value
from stackgen.systems.base import BuildSystem, SpackCode
from stackgen.systems.drafting.findings import DetectedProject, SourceTree

_PREFIX = Placeholder("prefix")
_FOLDER = r"(?i:(?!DESTDIR)\w*(?:prefix|dir))=\{prefix\}"
_FOLDER_IN_COMMAND = re.compile(rf"(?<!\S)({_FOLDER}[\w./-]*)(?![^\s;])")

_Part = TypeVar("_Part", bound=BuildSettings | BuildPass)


class Make(BuildSystem):
    name = "make"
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

    def completed(self, settings: BuildSettings) -> BuildSettings:
        """The build gets the install's folders, since it may write them into a `.pc` file."""
        if settings.is_plain:
            return settings
        passes = {"passes": tuple(_telling_the_build(each, settings) for each in settings.passes)}
        return _telling_the_build(settings, settings).model_copy(update=passes)

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        return {
            "easyblock": "ConfigureMake",
            "skipsteps": ["configure"],
            "buildopts": " ".join((options, *build.recipe.build.targets)).strip(),
            "installopts": options,
            **install_command(build),
        }

    def read_project(self, tree: SourceTree, found: DetectedProject) -> None:
        text = tree.texts.get(found.evidence, "")
        if re.search(r"(?m)^prefix\s*[?:]?=", text) and not re.search(r"\bPREFIX\b", text):
            found.fixed["prefix"] = "{prefix}"
        elif not re.search(r"\bPREFIX\b", text):
            places = re.findall(r"(?m)^(\w+) *[?:]?= */usr/local((?:/[\w.-]+)*)/? *$", text)
            own = (each for each in places if re.search(r"(?i)inst|prefix|dest|bin|man", each[0]))
            found.fixed |= {name: f"{{prefix}}{rest}" for name, rest in own}
        if not re.search(r"(?m)^([\w -]* )?install\b[\w -]*:|^-?include ", text):
            found.unsettled.append(
                "the Makefile has no target `install`: set `install_targets: []`, and list what "
                "to install under `build.copy`"
            )

    def spack_methods(self, code: SpackCode) -> Iterator[Method]:
        settings = code.recipe.build
        yield [Block("def make_args(self)", code.arguments())]
        for step, targets in (("build", settings.targets), ("install", settings.install_targets)):
            body = "return self.make_args()" + (f" + {value(list(targets))}" if targets else "")
            yield ["@property", Block(f"def {step}_targets(self)", [body])]


def _telling_the_build(part: _Part, owner: BuildSettings) -> _Part:
    folders = [each for each in part.arguments.install if re.match(_FOLDER, each.value.plain)]
    for step in part.steps.install:
        words = _FOLDER_IN_COMMAND.findall(step.run.plain.replace('"', ""))
        folders += [ValueCase(value=Text.parse(word), when=step.when) for word in words]
    # Its own words come later, and so go over these.
    build: tuple[ValueCase, ...] = tuple(
        each
        for each in folders
        if each not in part.arguments.build and not owner.sets(each.value.plain.partition("=")[0])
    )
    arguments = part.arguments.model_copy(update={"build": (*build, *part.arguments.build)})
    return cast(_Part, part.model_copy(update={"arguments": arguments})) if build else part


def install_command(build: Build) -> dict[str, str]:
    command = "make " + " ".join(build.recipe.build.install_targets)
    return {} if command == "make install" else {"install_cmd": command}
