"""A package's methods for building: its folder, its arguments and its environment."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import dropwhile

from stackgen.model.by_version import BuildCases
from stackgen.model.installed import ModuleValue
from stackgen.model.options import OptionCase
from stackgen.model.origin import subdir_of
from stackgen.model.recipe import Recipe
from stackgen.model.source import Patch
from stackgen.model.spec import Spec
from stackgen.model.steps import PHASES, Phase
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
from stackgen.systems import system_of
from stackgen.systems.base import Hints
from stackgen.systems.patching import exact_versions
from stackgen.systems.script import ScriptPlan, bootstrap, without_stubs
from stackgen.systems.scripting import is_scripted
from stackgen.systems.shell import Node, first
from stackgen.systems.unknown_options import needed_options
from stackgen.systems.variables import expected_variables, variables
from stackgen.tools.spack.render import guards, script
from stackgen.tools.spack.render.directives import is_left_out
from stackgen.tools.spack.render.options import OneBuildCase, OptionCode
from stackgen.tools.spack.render.spelling import RecipeSpeller, covering, grouped, values_of_rivals

_Options = dict[Text, tuple[OptionCase, ...]]
_USES_BASE = re.compile(r"\bdef (?!test_|url_for_version)|\bextends\(|python_p")


class BuildMethods:
    """How one recipe's package builds: by its base class, or by stackgen's script."""

    def __init__(self, spelling: RecipeSpeller, guarded: bool = True) -> None:
        self.spelling, self.recipe, self.guarded = spelling, spelling.recipe, guarded
        recipe, section = self.recipe, self.recipe.spack
        self.is_written = not (section and "build" in section.omit)
        origins = spelling.origins.values()
        of_site = _options_of_site(spelling)
        self.plan = ScriptPlan(
            recipe.build.model_copy(update={"options": _options(recipe, of_site)}),
            recipe.components,
            recipe.compiled_languages,
            has_source=any(origins),
            has_wheel=any(each and each.is_wheel for each in origins),
            patches=patches_by_script(recipe),
            exact=exact_versions(recipe),
            needed=_needed(recipe, of_site),
            hints=_hints(spelling),
        )
        # A section's own methods were written for the base class.
        has_code = section and (section.bases or section.after or _USES_BASE.search(section.code))
        self.keeps_base = (
            bool(has_code)
            or not self.is_written
            or (
                system_of(recipe.build).spack_base_fits(spelling.stack.site)
                and recipe.name_in("spack") not in system_of(recipe.build).spack_base_needs
            )
        )
        self.cases: list[tuple[str, BuildMethods]] = []
        """Where `build` has cases: the test for each, and its own script."""
        if isinstance(recipe.build, BuildCases):
            self.keeps_base = False
            self.cases = [
                (spelling.test(case.when), BuildMethods(spelling.of_case(case.settings), guarded))
                for case in recipe.build.cases
            ]
        self.is_scripted = is_scripted("spack", recipe.build, recipe.components, self.keeps_base)

    @property
    def base(self) -> str:
        return system_of(self.recipe.build).spack_base if self.keeps_base else "Package"

    def attributes(self) -> Iterator[Statement]:
        if not self.is_written:
            return
        if not (self.recipe.build.parallel or self.cases):
            yield "parallel = False"
        if (
            self.is_scripted
            and not self.cases
            and len(system_of(self.recipe.build).spack_phases) > 1
        ):
            yield 'phases = ["install"]'
        for _, settings in self.recipe.all_settings:
            for path in settings.records_compiler:
                folder, name = posixpath.split(path)
                root = string(folder) if folder else None
                yield call(
                    "filter_compiler_wrappers",
                    string(name),
                    relative_root=root,
                    ignore_absent="True",
                )

    def methods(self) -> Iterator[Method]:
        spelling, recipe, system = self.spelling, self.recipe, system_of(self.recipe.build)
        if self.guarded:
            yield from guards.exact_patches(spelling, len(recipe.patches) > len(self.plan.patches))
        if spelling.has_subdir and self.is_written and not recipe.is_native:
            yield _source_folder(spelling)
            if system.spack_folder and not self.cases:
                yield [f"{system.spack_folder} = source_folder"]
        if not self.is_written:
            return
        nodes = expected_variables([settings for _, settings in recipe.all_settings])
        if self.cases:
            yield from self._of_cases(nodes)
            return
        nodes += variables(recipe.build, recipe.build, self.plan.languages)
        late = script.are_late(nodes)
        setting = script.environment(spelling, nodes, late)
        if setting and not late:
            yield [Block("def setup_build_environment(self, env)", setting)]
        if body := self._run_environment():
            yield [Block("def setup_run_environment(self, env)", body)]
        start = setting if late else []
        if self.is_scripted:
            yield guards.without_jobserver(spelling, "install")
            body = [*start, *script.running(spelling, self.plan.whole())]
            yield [Block("def install(self, spec, prefix)", body)]
            return
        yield from system.spack_methods(_SystemCode(spelling, self.plan.settings.options))
        if self.guarded and (needed := self.plan.needed[""]):
            yield guards.known_options(spelling, needed)
        yield from self._hooks(start)

    def _of_cases(self, expected: list[Node]) -> Iterator[Method]:
        def install(case: BuildMethods) -> list[Statement]:
            settings, spelling = case.recipe.build, case.spelling
            nodes = [*expected, *variables(settings, settings, case.plan.languages)]
            setting = script.environment(spelling, nodes, late=True)
            return [*setting, *script.running(spelling, case.plan.whole())]

        if body := self._run_environment():
            yield [Block("def setup_run_environment(self, env)", body)]
        yield guards.without_jobserver(self.spelling, "install")
        body = branches((test, install(case)) for test, case in self.cases)
        yield [Block("def install(self, spec, prefix)", body)]

    def _run_environment(self) -> list[Statement]:
        spelling, module = self.spelling, self.recipe.module
        body = [*_variables(spelling, module.env, "env.set"), *_paths(spelling)]
        body += _variables(spelling, module.prepend, "env.prepend_path", separator='" "')
        systems = [system_of(each) for _, each in self.recipe.all_settings if self.is_scripted]
        for name, folder in {
            n: f for each in systems for n, f in each.search_paths.items()
        }.items():
            path = spelling.text(installed(Text.parse(folder)))
            body.append(call("env.prepend_path", string(name), path))
        return body

    def _hooks(self, start: list[Statement]) -> Iterator[Method]:
        spelling, recipe = self.spelling, self.recipe
        phases = system_of(recipe.build).spack_phases
        hooks: dict[Phase | None, list[Node]]
        if recipe.build.is_plain:
            hooks = {"configure": self.plan.hooks()["configure"]} if self.plan.patches else {}
        else:
            hooks = self.plan.hooks()
        system = system_of(recipe.build)
        adds = not recipe.spack or recipe.spack.defaults
        knows_make = "gmake" in (*system.rules.tools, *system.spack_base_needs)
        may_run_make = adds and recipe.compiled_languages and not knows_make
        is_capped = recipe.build.jobs and system.spack_runner
        if any(hooks.values()) or is_capped or (self.guarded and may_run_make):
            yield guards.without_jobserver(spelling, next(iter(phases.values())))
        if is_capped:
            cap = f"{system.spack_runner}.jobs = min(make_jobs, {recipe.build.jobs})"
            yield [
                f'@run_before("{next(iter(phases.values()))}")',
                Block("def limit_jobs(self)", [cap]),
            ]
        if self.guarded and adds:
            hooks["install"] = [*hooks.get("install", ()), *without_stubs(recipe)]
        waiting: list[Node] = []
        for phase in PHASES:
            waiting += hooks.get(phase, ())
            if phase in phases:
                if body := [*start, *script.running(spelling, waiting)]:
                    yield [
                        f'@run_before("{phases[phase]}")',
                        Block(f"def before_{phase}(self)", body),
                    ]
                start, waiting = [], []
        if body := script.running(spelling, hooks.get(None, ())):
            yield ['@run_after("install")', Block("def after_install(self)", body)]
        # Spack's own phase refuses to run unless the package depends on all of the autotools.
        if system_of(recipe.build).bootstrap and (recipe.build.autoreconf or adds):
            body = script.running(spelling, bootstrap(recipe.build)) or ["pass"]
            yield [Block(f"def {phases['configure']}(self, spec, prefix)", body)]


def patches_by_script(recipe: Recipe) -> list[Patch]:
    """Spack must be told a patch's level. Patches that follow one without wait for it."""
    rest = dropwhile(lambda patch: not patch.guess_level, recipe.patches)
    return [patch for patch in rest if patch.file]


def _source_folder(spelling: RecipeSpeller) -> Method:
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
    spelling: RecipeSpeller,
    table: Mapping[str, tuple[ModuleValue, ...]],
    function: str,
    **more: str,
) -> list[Statement]:
    return [
        statement
        for name, cases in table.items()
        for statement in branches(
            (spelling.test(c.when), [call(function, string(name), spelling.text(c.value), **more)])
            for c in cases
        )
    ]


def _paths(spelling: RecipeSpeller) -> Iterator[Statement]:
    for name, entries in spelling.recipe.module.paths.items():
        for entry in entries:
            prepend = call("env.prepend_path", string(name), spelling.text(installed(entry.path)))
            yield from branches([(spelling.test(entry.when), [prepend])])


def _needed(recipe: Recipe, of_site: _Options) -> dict[str, list[Node]]:
    found = {"": needed_options(recipe, recipe.build, of_site)}
    for name, cases in recipe.components.items():
        needed = [(case.when, needed_options(recipe, case)) for case in cases]
        found[name] = first(needed) if any(nodes for _, nodes in needed) else []
    return found


def _hints(spelling: RecipeSpeller) -> dict[str, Hints]:
    recipe = spelling.recipe
    python = [
        OptionCase(value=Text.parse("{python}"), when=each.when)
        for each in recipe.dependencies
        if each.name == "python" and each.type != ("test",) and not is_left_out(spelling, each)
    ]
    return {e.system: system_of(e).script_hints(recipe, python) for _, e in recipe.all_settings}


def _options(recipe: Recipe, of_site: _Options) -> _Options:
    """The recipe's options, after the cases with which the site's builds override them."""
    implied = system_of(recipe.build).implied_options(recipe.build)
    options = {
        **recipe.build.options,
        **(implied if not recipe.spack or recipe.spack.defaults else {}),
    }
    return options | {name: cases + options.get(name, ()) for name, cases in of_site.items()}


def _options_of_site(spelling: RecipeSpeller) -> _Options:
    options: _Options = {}
    for build in reversed(spelling.builds):
        for name, cases in build.request.options.items() if build.request else ():
            this_build = Spec(
                versions=VersionRange.exactly(build.version), variants=tuple(build.variants.items())
            )
            rivals = values_of_rivals(build, spelling.stack)
            narrowed = tuple(
                OneBuildCase.model_construct(
                    **{**dict(case), "when": _narrow(case.when, this_build)},
                    unless=tuple(Spec(variants=((n, (v,)),)) for n, v in rivals),
                )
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

    def __init__(
        self, spelling: RecipeSpeller, options: Mapping[Text, tuple[OptionCase, ...]]
    ) -> None:
        self.spelling, self.recipe, self.options = spelling, spelling.recipe, options
        self.has_options = bool(self.options) and "options" in self.recipe.build.rules.keys
        self.text, self.test = spelling.text, spelling.test

    def arguments(self, then: str = "") -> list[Statement]:
        system = system_of(self.recipe.build)
        code = OptionCode(self.spelling, system, defines="define" in system.spack_helpers)
        return [*code.statements(self.options), then] if then else code.returning(self.options)

    def in_source(self, body: list[Statement]) -> list[Statement]:
        inside = Block("with working_dir(self.source_folder)", body)
        return [inside] if self.spelling.has_subdir else body
