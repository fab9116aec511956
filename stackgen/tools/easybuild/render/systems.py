"""The parameters that build: the easyblock, its options, and the commands around its steps."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.model.build import Build
from stackgen.model.flags import ValueCase
from stackgen.model.gpu import EASYBUILD_PARAMETER
from stackgen.model.machine import target_flags
from stackgen.model.options import BuildSettings, OptionCase
from stackgen.model.site import Site
from stackgen.model.spec import ALWAYS
from stackgen.model.steps import PHASES, Arguments, Phase
from stackgen.model.text import Placeholder, Text
from stackgen.support.easyconfig_syntax import literal
from stackgen.systems import system_of
from stackgen.systems.base import Hints
from stackgen.systems.options import spell
from stackgen.systems.script import MOST_COMPONENTS, ScriptPlan, bootstrap, without_stubs
from stackgen.systems.scripting import is_scripted
from stackgen.systems.shell import (
    Node,
    ShellCases,
    ShellLine,
    ShellVariable,
    WhenTesting,
    functions,
    quote,
)
from stackgen.systems.unknown_options import CHECKED
from stackgen.systems.variables import (
    COMPILER_VARIABLES,
    FLAG_VARIABLES,
    OPTIMISATION,
    expected_variables,
    flag_variables,
)
from stackgen.tools.easybuild.render.commands import shell_code, shell_word, shell_words
from stackgen.tools.easybuild.render.guards import options_needed_by
from stackgen.tools.easybuild.render.passes import as_lists, can_iterate, each_pass

_STEP_OF = {"configure": "config", "build": "build", "install": "install"}
# What EasyBuild sets by itself on the system toolchain.
_MINIMAL = {"c": "gcc", "cxx": "g++"}


def optimisation(build: Build) -> str:
    """The compiler flags for the build's target; empty where the site names none."""
    if not build.target or not build.recipe.compiled_languages:
        return ""
    try:
        return target_flags(build.target, build.compiler)
    except ValueError as error:
        raise InputError(f"{build.spec}: cannot aim at target {build.target}: {error}") from None


def architectures(build: Build, site: Site, modules: set[str]) -> dict[str, list[str]]:
    gpus = list(build.gpus)
    if "CUDA" in modules and not any(each.platform == "cuda" for each in gpus):
        # CMakeMake refuses to run beside CUDA without them.
        gpus += [each for each in site.gpus if each.platform == "cuda"]
    parameters: dict[str, list[str]] = {}
    for each in gpus:
        parameters.setdefault(EASYBUILD_PARAMETER[each.platform], []).append(each.easybuild)
    return parameters


def system_parameters(build: Build, site: Site, modules: set[str], guarded: bool) -> dict[str, Any]:
    """`modules` are the names of the easyconfig's own dependencies."""
    if build.recipe.is_native:
        return {}
    build = _testing(build) if site.deploy.run_tests else build
    return _ParameterWriter(build, site, modules, guarded).parameters()


def _testing(build: Build) -> Build:
    """`build` with the options that follow the tests switched on."""
    system = system_of(build.recipe.build)
    tables = (build.recipe.build.options, build.request.options if build.request else {})
    switched = {
        system.switch(name.plain, case, False): system.switch(name.plain, case, True)
        for table in tables
        for name, cases in table.items()
        for case in cases
        if case.follows
    }
    arguments = tuple(switched.get(each, each) for each in build.steps.arguments)
    return replace(build, steps=replace(build.steps, arguments=arguments))


def runs_script(build: Build, modules: set[str]) -> bool:
    settings = build.steps.settings or build.recipe.build
    fits = system_of(build.recipe.build).easyblock_fits(build, modules)
    return is_scripted("easybuild", settings, build.steps.components, fits, can_iterate(build))


def _plan(build: Build, site: Site) -> ScriptPlan:
    recipe, steps = build.recipe, build.steps
    return ScriptPlan(
        steps.settings or recipe.build,
        {name: (each,) for name, each in steps.components.items()},
        recipe.compiled_languages,
        has_source=bool(steps.source),
        has_wheel=bool(steps.source and steps.source.origin.is_wheel),
        exact=None if build.version in recipe.tolerate.fuzz else ALWAYS,
        needed=options_needed_by(build, site),
    )


def _without_wrappers(files: Iterable[object]) -> str:
    """A command that leaves a compiler's name where a file names its temporary RPATH wrapper."""
    names = " ".join(literal(quote(str(each))) for each in files)
    edit = "sed -Ei --follow-symlinks 's#/[[:alnum:]_.+@/-]*/rpath_wrappers/[^/]+/##g'"
    return f'cd %(installdir)s && for f in {names}; do [ ! -f "$f" ] || {edit} "$f"; done'


class _ParameterWriter:
    def __init__(self, build: Build, site: Site, modules: set[str], guarded: bool) -> None:
        self.build, self.site, self.modules, self.guarded = build, site, modules, guarded
        self.system, self.plan = system_of(build.recipe.build), _plan(build, site)
        self.settings = self.plan.settings

    def parameters(self) -> dict[str, Any]:
        options, settings = self._toolchain_options()
        exports = "".join(f"{line} && " for line in self._exports(settings))
        if runs_script(self.build, self.modules):
            parameters = self._script(exports)
        else:
            rounds = (
                _ParameterWriter(each, self.site, self.modules, self.guarded)
                for each in each_pass(self.build, self.site)
            )
            parameters = (
                as_lists([each._usual(exports) for each in rounds])
                if settings.passes
                else self._usual(exports)
            )
        if files := self.settings.records_compiler:
            commands = [*parameters.get("postinstallcmds", ()), _without_wrappers(files)]
            parameters["postinstallcmds"] = commands
        if self._may_lack_rpath():
            parameters["check_readelf_rpath"] = False
        return parameters | {
            "toolchainopts": options,
            "maxparallel": settings.jobs if settings.parallel else 1,
        }

    def _may_lack_rpath(self) -> bool:
        """EasyBuild wants an RPATH in every program, which only its own wrappers put there."""
        build = self.build
        if build.is_pinned:
            return False
        parts = (self.settings, *build.steps.components.values())
        if any(not (system_of(each).commands or (each.copies and each.is_plain)) for each in parts):
            return True
        compiler = self.site.compiler_programs(build.compiler).get("c", "gcc")
        return build.toolchain.is_system and compiler.removeprefix("/usr/bin/") != "gcc"

    def _toolchain_options(self) -> tuple[dict[str, Any], BuildSettings]:
        """The flags that the toolchain can take care of, and the settings without them."""
        build, flags = self.build, self.settings.flags
        if build.toolchain.is_system:
            return {}, self.settings
        options: dict[str, Any] = {"optarch": target} if (target := optimisation(build)) else {}
        if "flags" not in self.settings.model_fields_set:
            return options, self.settings
        switches = {"pic": "pic", "openmp": "openmp"}
        if build.is_pinned:
            # Only a toolchain with an MPI knows this one, and pins were made for theirs.
            switches["mpi"] = "usempi"
        for flag, option in switches.items():
            if (cases := getattr(flags, flag)) and cases[0].value:
                options[option] = True
        rest = flags.model_copy(update=dict.fromkeys(switches, ()))
        return options, self.settings.model_copy(update={"flags": rest})

    def _exports(self, settings: BuildSettings) -> Iterator[str]:
        build, languages = self.build, self.plan.languages
        if build.toolchain.is_system:
            yield from self._system_toolchain()
            yield from self._lines(expected_variables([settings, *build.steps.components.values()]))
        yield from self._lines(flag_variables(settings, settings, languages))
        for name, value in build.steps.env.items():
            yield f"export {name}={shell_word(value, build)}"

    def _system_toolchain(self) -> Iterator[str]:
        """It sets no flags, ignores `optarch`, and knows no compiler but `gcc` and `g++`."""
        build, languages = self.build, self.plan.languages
        programs = {"fortran": "gfortran"} | self.site.compiler_programs(build.compiler)
        words = []
        for language in languages:
            # By its name alone, EasyBuild's RPATH wrapper is found in its place.
            program = programs.get(language, "").removeprefix("/usr/bin/")
            if program and program != _MINIMAL.get(language):
                words += [f"{name}={quote(program)}" for name in COMPILER_VARIABLES[language]]
        if words and not build.is_pinned:
            yield "export " + " ".join(words)
        if flags := optimisation(build):
            flags = flags if self.system.out_of_tree else f"{OPTIMISATION} {flags}"
            names = [name for language in languages for name in FLAG_VARIABLES[language]]
            yield "export " + " ".join(f'{name}="{flags} ${name}"' for name in names)

    def _script(self, exports: str) -> dict[str, Any]:
        plan, steps = self.plan, self.build.steps
        if len(steps.components) > MOST_COMPONENTS:
            message = f"{self.build.spec} has more than the limit of {MOST_COMPONENTS} components"
            place = (self.build.package.file, ("components",))
            raise InputError(Problem(message, *place, "split it into several recipes"))
        if not steps.settings:
            spelled = tuple(ValueCase(value=each) for each in steps.arguments)
            arguments = Arguments(**dict.fromkeys(self.system.option_phases, spelled))
            plain = {"options": {}, "arguments": arguments, "copies": steps.copies}
            plan = replace(plan, settings=self.settings.model_copy(update=plain))
        systems = [system_of(each) for each in (self.settings, *steps.components.values())]
        plan = replace(plan, hints=self._hints())
        starts = dict.fromkeys(filter(None, (each.easybuild_exports for each in systems)))
        # EasyBuild finds the folder for PYTHONPATH by itself.
        paths = {
            n: f for each in systems for n, f in each.search_paths.items() if n != "PYTHONPATH"
        }
        return {
            "modextrapaths": paths,
            "easyblock": "ConfigureMake",
            "skipsteps": ["configure", "build"],
            "preinstallopts": exports,
            "install_cmd": "\n".join(["set -e", *starts, *self._with_functions(plan.whole())]),
        }

    def _hints(self) -> dict[str, Hints]:
        build, modules = self.build, self.modules
        own = Text.parse("{env.EBROOTPYTHON}/bin/python")
        python = [OptionCase(value=own)] if "Python" in modules else []
        gpus = architectures(build, self.site, modules).get(EASYBUILD_PARAMETER["cuda"], [])
        return {
            each.system: system_of(each).script_hints(build.recipe, python)
            | system_of(each).easybuild_hints(modules, gpus)
            for each in (self.settings, *build.steps.components.values())
        }

    def _usual(self, exports: str) -> dict[str, Any]:
        build, system, settings = self.build, self.system, self.settings
        options = " ".join(shell_words(build.steps.arguments, build))
        parameters = system.easybuild_parameters(build, options, self.modules)
        hooks = self.plan.hooks() if build.steps.settings else {}
        by_default = not build.recipe.easybuild or build.recipe.easybuild.defaults
        guards: dict[Phase, list[Node]] = {}
        if self.guarded and by_default:
            settings = system.completed(settings)
            guards = {"configure": self._checking(), "install": without_stubs(build.recipe)}
            if any(map(system.reported_name, self._configure_words())):
                parameters |= system.easybuild_unchecked
        elif self.guarded and not system.easybuild_unchecked:
            guards = {"configure": self._checking()}
        waiting: list[Node] = []
        for phase in PHASES:
            waiting += hooks.get(phase, ())
            waiting += bootstrap(settings, by_default=by_default) if phase == "configure" else ()
            waiting += guards.get(phase, ())
            if (step := _STEP_OF[phase]) not in system.easybuild_steps:
                continue
            commands = self._with_functions(waiting)
            if phase != "install" and self._writes_early(phase):
                commands.insert(0, "mkdir -p %(installdir)s")
                parameters["keeppreviousinstall"] = True
            parameters[f"pre{step}opts"] = exports + "".join(f"{each} && " for each in commands)
            waiting = []
            if words := shell_words((each.value for each in settings.arguments.of(phase)), build):
                parameters[f"{step}opts"] = " ".join(
                    [parameters.get(f"{step}opts", ""), *words]
                ).strip()
        last = hooks.get(None, [])
        if commands := self._with_functions(last):
            together = [" && ".join(commands)] if functions(last) else commands
            parameters["postinstallcmds"] = [exports + each for each in together]
        return parameters

    def _configure_words(self) -> list[str]:
        more = (each.value for each in self.settings.arguments.configure)
        return [each.plain for each in (*self.build.steps.arguments, *more)]

    def _checking(self) -> list[Node]:
        """The easyblock writes the command that configures, so a function takes on its name."""
        if not (needed := self.plan.needed[""]):
            return []
        program = self.system.commands["configure"].split()[0]
        function = Text.of(f'{program}() {{ checked command {program} "$@"; }}')
        return [*needed, ShellLine(function, function=CHECKED)]

    def _writes_early(self, phase: str) -> bool:
        """EasyBuild empties the prefix before it installs. Spack keeps what a step put there."""
        own = self.settings.steps
        steps = (
            own.before_configure if phase == "configure" else own.after_configure + own.before_build
        )
        return any(Placeholder("prefix") in step.run.placeholders for step in steps)

    def _with_functions(self, nodes: list[Node]) -> list[str]:
        nodes = list(self._chosen(nodes))
        return self._lines([*functions(nodes), *nodes]) if nodes else []

    def _chosen(self, nodes: Iterable[Node]) -> Iterator[ShellLine | ShellVariable]:
        for node in nodes:
            if isinstance(node, ShellCases):
                raise AssertionError("a build's conditions are decided")
            if isinstance(node, WhenTesting):
                yield from self._chosen(node.nodes if self.site.deploy.run_tests else ())
            else:
                yield node

    def _lines(self, nodes: Iterable[Node]) -> list[str]:
        joined: list[ShellLine | ShellVariable] = []
        for node in self._chosen(nodes):
            last = joined[-1] if joined else None
            if (
                isinstance(node, ShellVariable)
                and isinstance(last, ShellVariable)
                and node.adds
                and last.adds
                and node.name == last.name
            ):
                joined[-1] = replace(last, value=Text.of(last.value, " ", node.value))
            else:
                joined.append(node)
        return [
            self._line(each.line if isinstance(each, ShellVariable) else each) for each in joined
        ]

    def _line(self, line: ShellLine) -> str:
        build = self.build
        words: list[Text] = []
        if given := line.words:
            words += spell(
                given.system,
                given.options,
                build.recipe,
                build.version,
                build.variants,
                self.site.deploy.run_tests,
            )
            words += [each.value for each in given.arguments]
        return " ".join([shell_code(line.text, build), *shell_words(words, build)]) + line.end
