"""A package's methods for building: its folder, its arguments and its environment."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from stackgen.model.installed import ModuleValue
from stackgen.model.options import OptionCase, ValueCase
from stackgen.model.origin import subdir_of
from stackgen.model.spec import Spec
from stackgen.model.text import Text, installed
from stackgen.model.versions import VersionRange
from stackgen.support.python_syntax import (
    Block,
    Method,
    Statement,
    branches,
    call,
    prefixed,
    string,
)
from stackgen.tools.spack.render.options import OptionCode
from stackgen.tools.spack.render.spelling import Spelling, covering, grouped


def building_methods(spelling: Spelling) -> Iterator[Method]:
    recipe = spelling.recipe
    if spelling.has_subdir and not recipe.is_native:
        yield _source_folder(spelling)
        if attribute := recipe.system.spack_folder:
            yield [f"{attribute} = source_folder"]
    if body := _variables(spelling, recipe.build.env):
        yield [Block("def setup_build_environment(self, env)", body)]
    if body := _variables(spelling, recipe.module.env) + list(_paths(spelling)):
        yield [Block("def setup_run_environment(self, env)", body)]
    yield from recipe.system.spack_methods(_SystemCode(spelling))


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
    implied = recipe.system.implied_options(recipe.build)
    options = {
        **recipe.build.options,
        **(implied if not recipe.spack or recipe.spack.defaults else {}),
    }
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


class _SystemCode:
    """What a build system may ask for while it writes its methods."""

    def __init__(self, spelling: Spelling) -> None:
        self.spelling, self.recipe, self.options = spelling, spelling.recipe, _options(spelling)
        self.has_options = bool(self.options) and "options" in self.recipe.system.keys
        self.text, self.test = spelling.text, spelling.test

    def arguments(self, then: str = "") -> list[Statement]:
        system = self.recipe.system
        code = OptionCode(self.spelling, system, defines="define" in system.spack_helpers)
        return [*code.statements(self.options), then] if then else code.returning(self.options)

    def in_source(self, body: list[Statement]) -> list[Statement]:
        inside = Block("with working_dir(self.source_folder)", body)
        return [inside] if self.spelling.has_subdir else body
