"""A package's methods for building: its folder, its arguments and its environment."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace

from stackgen.model.arguments import implied_options
from stackgen.model.installed import ModuleValue
from stackgen.model.options import Copy, OptionCase, ValueCase
from stackgen.model.origin import subdir_of
from stackgen.model.spec import Spec
from stackgen.model.text import Placeholder, Text
from stackgen.model.versions import VersionRange
from stackgen.tools.spack.render.options import OptionCode
from stackgen.tools.spack.render.spelling import Spelling, covering, grouped
from stackgen.tools.spack.render.syntax import (
    Block,
    Statement,
    branches,
    call,
    prefixed,
    string,
    value,
)

Method = list[Statement]

_FOLDER_ATTRIBUTES = {
    "cmake": ["root_cmakelists_dir"],
    "meson": ["root_mesonlists_dir"],
    "autotools": ["configure_directory"],
    "make": ["build_directory"],
    "python": ["build_directory"],
}
_ARGUMENT_METHODS = {"cmake": "cmake_args", "meson": "meson_args", "autotools": "configure_args"}


def installed(path: Text) -> Text:
    """A path of the installation."""
    return Text.of(Placeholder("prefix"), Text.of("/", path) if path.plain.strip("./") else "")


def building_methods(spelling: Spelling) -> Iterator[Method]:
    recipe = spelling.recipe
    if spelling.has_subdir and not recipe.is_native:
        yield _source_folder(spelling)
        for attribute in _FOLDER_ATTRIBUTES.get(recipe.build.system, ()):
            yield [f"{attribute} = source_folder"]
    if body := _variables(spelling, recipe.build.env):
        yield [Block("def setup_build_environment(self, env)", body)]
    if body := _variables(spelling, recipe.module.env) + list(_paths(spelling)):
        yield [Block("def setup_run_environment(self, env)", body)]
    yield from _steps(spelling)


def _source_folder(spelling: Spelling) -> Method:
    recipe = spelling.recipe
    body: list[Statement] = []
    groups = grouped(recipe.versions, lambda version: subdir_of(recipe, version))
    for index, (subdir, versions) in enumerate(groups.items(), 1):
        path = call("join_path", "self.stage.source_path", string(subdir))
        answer = prefixed("return ", path if subdir else "self.stage.source_path")
        test = f'if self.spec.satisfies("@{covering(recipe, versions)}")'
        body.append(answer if index == len(groups) else Block(test, [answer]))
    return ["@property", Block("def source_folder(self)", body)]


def _variables(
    spelling: Spelling, table: Mapping[str, tuple[ValueCase | ModuleValue, ...]]
) -> list[Statement]:
    return [
        statement
        for name, cases in table.items()
        for statement in branches(
            (spelling.test(case.when), [call("env.set", string(name), spelling.text(case.value))])
            for case in cases
        )
    ]


def _paths(spelling: Spelling) -> Iterator[Statement]:
    for name, entries in spelling.recipe.module.paths.items():
        for entry in entries:
            prepend = call("env.prepend_path", string(name), spelling.text(installed(entry.path)))
            yield from branches([(spelling.test(entry.when), [prepend])])


def _options(spelling: Spelling) -> dict[Text, tuple[OptionCase, ...]]:
    """The recipe's options, after the cases with which the site's builds override them."""
    recipe = spelling.recipe
    implied = implied_options(recipe) if not recipe.spack or recipe.spack.defaults else {}
    options = {**recipe.build.options, **implied}
    for build in reversed(spelling.builds):
        for name, cases in build.request.options.items() if build.request else ():
            this_build = Spec(
                versions=VersionRange.exactly(build.version), variants=tuple(build.variants.items())
            )
            narrowed = tuple(
                case.model_copy(update={"when": _narrow(case.when, this_build)})
                for case in cases
                if not case.when.versions or build.version in case.when.versions
            )
            options[name] = narrowed + options.get(name, ())
    return options


def _narrow(condition: Spec, build: Spec) -> Spec:
    variants = dict(build.variants) | dict(condition.variants)
    return replace(condition, versions=build.versions, variants=tuple(variants.items()))


def _steps(spelling: Spelling) -> Iterator[Method]:
    settings = spelling.recipe.build
    system, options = settings.system, _options(spelling)
    code = OptionCode(spelling, system, defines=system == "cmake")
    if system == "copy":
        yield [Block("def install(self, spec, prefix)", _install(spelling, settings.copies))]
    elif system == "make":
        yield [Block("def make_args(self)", code.returning(options))]
        for step, targets in (("build", settings.targets), ("install", settings.install_targets)):
            more = f" + {value(list(targets))}" if targets else ""
            yield [
                "@property",
                Block(f"def {step}_targets(self)", [f"return self.make_args(){more}"]),
            ]
    elif system == "python" and options:
        settings_of = 'return dict(arg.split("=", 2)[1:] for arg in args)'
        yield [
            Block(
                "def config_settings(self, spec, prefix)", [*code.statements(options), settings_of]
            )
        ]
    elif system in _ARGUMENT_METHODS and options:
        yield [Block(f"def {_ARGUMENT_METHODS[system]}(self)", code.returning(options))]
    if system == "autotools" and settings.targets:
        yield [prefixed("build_targets = ", value(list(settings.targets)))]
    if system == "autotools" and settings.install_targets != ("install",):
        yield [prefixed("install_targets = ", value(list(settings.install_targets)))]


def _install(spelling: Spelling, copies: tuple[Copy, ...]) -> list[Statement]:
    body: list[Statement] = []
    for copy in copies or (Copy(dir="."),):
        destination = spelling.text(installed(Text.of(posixpath.normpath(copy.destination))))
        steps: list[Statement] = [call("install_tree", string(copy.dir or ""), destination)]
        if copy.files:
            steps = [call("mkdirp", destination), call("install", string(copy.files), destination)]
        body += branches([(spelling.test(copy.when), steps)])
    return [Block("with working_dir(self.source_folder)", body)] if spelling.has_subdir else body
