"""A recipe's files, edits, steps, passes and components as shell commands.

Both tools run these same commands. `hooks` go around the steps of the tool's own easyblock or base
class. Where those cannot do what the recipe says, `whole` is the entire build.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from stackgen.model.components import Component, component_folder
from stackgen.model.consistency import map_texts, texts_in
from stackgen.model.flags import ValueCase
from stackgen.model.options import BuildPass, BuildSettings
from stackgen.model.origin import component_origin
from stackgen.model.recipe import Recipe
from stackgen.model.source import Patch
from stackgen.model.spec import ALWAYS, Spec
from stackgen.model.steps import PHASES, Phase, Step
from stackgen.model.text import Kind, Part, Placeholder, Text
from stackgen.systems import system_of
from stackgen.systems.base import Hints
from stackgen.systems.files import copy_line, edit_line
from stackgen.systems.functions import UNPACK, USE_PREFIX
from stackgen.systems.patching import APPLY, EXACTLY
from stackgen.systems.shell import (
    CommandWords,
    Node,
    ShellLine,
    WhenTesting,
    first,
    quote,
    quoted,
    run,
    when,
)
from stackgen.systems.unknown_options import CHECKED, NOTED, over_passes
from stackgen.systems.variables import variables

MOST_COMPONENTS = 200
"""A script is one argument of bash, which Linux limits to 128 KiB."""

_OWN_FOLDERS: tuple[Kind, ...] = ("top", "work", "files")
PREFIX, SOURCE, BUILD = (Text.parse(f"{{{name}}}") for name in ("prefix", "source", "build"))
TOP, WORK, FILES = (Text.of(Placeholder(kind)) for kind in _OWN_FOLDERS)

_NO_PASS = BuildPass.model_construct()


@dataclass(frozen=True)
class ScriptPlan:
    """A recipe's or a build's way of building."""

    settings: BuildSettings
    components: Mapping[str, Sequence[Component]]
    languages: Collection[str]
    has_source: bool = True
    has_wheel: bool = False
    """Whether its own source may be a wheel."""
    patches: Sequence[Patch] = ()
    """Patches of its own source that the tool does not apply."""
    exact: Spec | None = ALWAYS
    """The condition under which patches take no fuzz."""
    needed: Mapping[str, Sequence[Node]] = field(default_factory=dict)
    """The `needed_options` of each component, and under "" its own."""
    hints: Mapping[str, Hints] = field(default_factory=dict)
    """For each build system, the options that the tool's class would pass."""

    def hooks(self) -> dict[Phase | None, list[Node]]:
        """What runs before each phase, and under `None`, after the last."""
        own = self._own()
        found: dict[Phase | None, list[Node]] = {each: own.before(each) for each in PHASES}
        if own.system.out_of_tree and self.settings.steps.before_configure:
            found["configure"].insert(0, ShellLine(Text.of("mkdir -p ", BUILD)))
        found["configure"][:0] = own.preparing(self.patches)
        found[None] = [*own.copying(), *own.last()]
        return found

    def whole(self) -> list[Node]:
        before: list[Node] = []
        after: list[Node] = []
        for name, cases in self.components.items():
            for nodes, is_first in ((before, True), (after, False)):
                if any(case.first == is_first for case in cases):
                    nodes += first(
                        (case.when, self._component(name, case) if case.first == is_first else ())
                        for case in cases
                    )
        own = self._own()
        middle = [*own.preparing(self.patches), *own.passes(self.languages)]
        if before:
            middle = [ShellLine(Text.of("use_prefix"), function=USE_PREFIX), *middle]
        return [*before, *(middle if self.has_source else ()), *after, *own.last()]

    def _own(self) -> "_TreeCommands":
        return _TreeCommands(self, "", self.settings, (TOP, SOURCE, BUILD), self.has_wheel)

    def _component(self, name: str, component: Component) -> list[Node]:
        origin = component_origin(component)
        top = folder = Text.of(WORK, "/", quoted(component_folder(name, component)))
        nodes: list[Node] = [
            ShellLine(Text.of(f"(echo {quote(f'Building {name} {component.version}')}")),
            ShellLine(Text.of("use_prefix"), function=USE_PREFIX),
        ]
        if origin.extension:
            top = Text.of(folder, ".source")
            subdir = component.subdir.at(component.version).plain if component.subdir else ""
            words = f" {origin.extension} {quote(subdir)}"
            nodes.append(ShellLine(Text.of("unpack ", folder, words), function=UNPACK))
        elif origin.type == "executable":
            nodes.append(ShellLine(Text.of("chmod +x ", folder, "/*")))
        source = _below(
            top, component.subdir.at(component.version).plain if component.subdir else ""
        )
        build = Text.of(folder, ".build") if system_of(component).out_of_tree else source
        tree = _TreeCommands(self, name, component, (top, source, build), origin.is_wheel)
        return [
            *nodes,
            *variables(tree.settings, component, self.languages),
            *tree.preparing(component.patches),
            *tree.passes(self.languages),
            *tree.last(),
            ShellLine(Text.of(")")),
        ]


class _TreeCommands:
    """The commands for one source tree: the recipe's own, or a component's."""

    def __init__(
        self,
        plan: ScriptPlan,
        name: str,
        settings: BuildSettings,
        folders: tuple[Text, Text, Text],
        has_wheel: bool,
    ) -> None:
        self.system, self.has_wheel = system_of(settings), has_wheel
        self.top, self.source, self.build = folders
        self.exact, self.needed = plan.exact, plan.needed.get(name, ())
        hints = plan.hints.get(settings.system, {})
        self.hints = {key: cases for key, cases in hints.items() if not settings.sets(key.plain)}
        settings = self.system.completed(settings)
        self.version = settings.version if isinstance(settings, Component) else None
        self.parallel, self.jobs = settings.parallel, settings.jobs
        self.has_several_passes = len(settings.passes) > 1
        self.settings = map_texts(settings, self._here) if self.version else settings

    def _here(self, text: Text) -> Text:
        def own(each: Placeholder) -> Part | Text:
            if each.kind == "jobs" and not self.parallel:
                return "1"
            if each.kind == "jobs" and self.jobs and self.version:
                return Placeholder("jobs", str(self.jobs))
            return {"source": self.source, "build": self.build}.get(each.kind, each)

        return (text.at(self.version) if self.version else text).fill(own)

    def preparing(self, patches: Iterable[Patch]) -> list[Node]:
        nodes: list[Node] = []
        for patch in patches:
            folder, file = _below(self.top, patch.subdir), _below(FILES, str(patch.file))
            level = "any" if patch.guess_level else patch.level
            command = Text.of("(cd ", folder, " && apply_patch ", file, f" {level}")
            exactly = [ShellLine(Text.of(command, f" {EXACTLY})"), function=APPLY)]
            cases = [] if self.exact is None else [(self.exact, exactly)]
            nodes += when(
                patch.when, *first(cases, [ShellLine(Text.of(command, ")"), function=APPLY)])
            )
        for added in self.settings.files:
            name = posixpath.join(added.to, added.name or posixpath.basename(added.file))
            copy = Text.of("install -D ", _below(FILES, added.file), " ", _below(self.top, name))
            nodes += when(added.when, ShellLine(copy))
        for edit in self.settings.edits:
            nodes += when(edit.when, edit_line(edit, self.top))
        return nodes

    def _steps(self, *steps: Step) -> list[Node]:
        return [node for step in steps for node in when(step.when, run(self.source, step.run))]

    def before(self, phase: Phase, one: BuildPass = _NO_PASS) -> list[Node]:
        own, more = self.settings.steps, one.steps
        if phase == "configure":
            return self._steps(*own.before_configure, *more.before_configure)
        if phase == "build":
            configured = (*own.after_configure, *more.after_configure)
            return self._steps(*configured, *own.before_build, *more.before_build)
        return [
            *self._steps(*own.after_build, *more.after_build),
            *([] if self.system.tests_when_installed else self._testing(one)),
            *self._steps(*own.before_install, *more.before_install),
        ]

    def last(self) -> list[Node]:
        tests = self._testing(_NO_PASS) if self.system.tests_when_installed else []
        if tests:
            use = ShellLine(Text.of("use_prefix"), function=USE_PREFIX)
            tests = [WhenTesting([use]), *tests]
        return [*self._steps(*self.settings.steps.after_install), *tests]

    def _testing(self, one: BuildPass) -> list[Node]:
        def commands(command: Text) -> list[Node]:
            if command.plain != "true":
                return [] if command.plain == "false" else [run(self.build, command)]
            takes_options = "build" in self.system.option_phases
            options = {**self.settings.options, **one.options} if takes_options else {}
            return [self._command("test", CommandWords(self.system, options, ()))]

        nodes = first((case.when, commands(case.run)) for case in self.settings.test_suite)
        return [WhenTesting(nodes)] if nodes else []

    def passes(self, languages: Collection[str]) -> list[Node]:
        if not self.settings.passes:
            return self._pass(_NO_PASS)
        nodes: list[Node] = [
            ShellLine(Text.of("top=$(cd ", self.top, " && pwd); fresh=$(mktemp -d); cd /")),
            ShellLine(Text.of('cp -a "$top/." "$fresh"')),
        ]
        restore = Text.of('find "$top" -mindepth 1 -delete; cp -a "$fresh/." "$top"')
        if self.system.out_of_tree:
            restore = Text.of("rm -rf ", self.build, "; ", restore)
        runs: list[Node] = []
        for one in self.settings.passes:
            body = [*variables(one, self.settings, languages), *self._pass(one)]
            runs += when(one.when, ShellLine(Text.of("(", restore)), *body, ShellLine(Text.of(")")))
        nodes += over_passes(runs) if self.needed and self.has_several_passes else runs
        return [*nodes, ShellLine(Text.of('rm -rf "$fresh"'))]

    def _pass(self, one: BuildPass) -> list[Node]:
        nodes: list[Node] = []
        if self.system.out_of_tree:
            nodes.append(ShellLine(Text.of("mkdir -p ", self.build)))
        for phase in PHASES:
            others = (*one.steps.in_place_of(phase), *self.settings.steps.in_place_of(phase))
            cases = [(step.when, [run(self.source, step.run)]) for step in others]
            name = self.system.function.partition("(")[0]
            if name and any(name in step.run.plain for step in others):
                definition = Text.parse(self.system.function)
                nodes.append(ShellLine(Text.of(f"export -f {name}"), function=definition))
            nodes += self.before(phase, one)
            if phase == "install" and self.system.without_stubs:
                nodes.append(ShellLine(self._here(Text.parse(self.system.without_stubs))))
            nodes += first(cases, self._usual(phase, one))
        return [*nodes, *self.copying(), *self._steps(*one.steps.after_install)]

    def _usual(self, phase: Phase, one: BuildPass) -> list[Node]:
        settings, system = self.settings, self.system
        if phase == "install" and not (system.commands or settings.copies):
            copy = Text.of(
                "tar -cf - --exclude=./.components --exclude=./.files . | tar -xpf - -C "
            )
            return [
                ShellLine(Text.of("(set -o pipefail; cd ", self.source, " && ", copy, PREFIX, ")"))
            ]
        if phase not in system.commands or (phase == "install" and not settings.install_targets):
            return []
        options = {}
        if phase in system.option_phases:
            implied = system.implied_options(settings) if self.version else {}
            options = {**self.hints, **settings.options, **implied, **one.options}
        arguments = [*settings.arguments.of(phase), *one.arguments.of(phase)]
        if "targets" in system.rules.keys and phase != "configure":
            targets = settings.targets if phase == "build" else settings.install_targets
            arguments += [ValueCase(value=Text.of(target)) for target in targets]
        words = CommandWords(system, options, arguments)
        if phase != "configure":
            return [self._command(phase, words)]
        checking = [ShellLine(Text.of("needed_options=")), *self.needed] if self.needed else []
        return [*bootstrap(settings, self.source), *checking, self._command(phase, words)]

    def _command(self, name: str, words: CommandWords) -> ShellLine:
        folder = self.source if name == "configure" else self.build
        command = self._here(Text.parse(self.system.command(name, self.has_wheel)))
        function = Text.parse(self.system.function) if name == "install" else Text()
        if name == "configure" and self.needed:
            check, function = ("noted", NOTED) if self.has_several_passes else ("checked", CHECKED)
            command = Text.of(f"{check} ", command)
        return ShellLine(Text.of("(cd ", folder, " && ", command), words, ")", function)

    def copying(self) -> list[Node]:
        copies = self.settings.copies
        return [node for each in copies for node in when(each.when, copy_line(each, self.source))]


def bootstrap(
    settings: BuildSettings, source: Text = SOURCE, by_default: bool = True
) -> list[Node]:
    """What generates the script that configures, for a system that has one."""
    if not (commands := system_of(settings).bootstrap):
        return []
    always, if_missing = ([run(source, Text.of(command))] for command in commands)
    cases = [(case.when, always if case.value else []) for case in settings.autoreconf]
    return first(cases, if_missing if by_default else ())


def without_stubs(recipe: Recipe) -> list[Node]:
    """For the tool's own class: what a script always runs, if the recipe may link CUDA's stubs."""
    command = system_of(recipe.build).without_stubs
    names = [*recipe.gpus, *(each.name for each in recipe.dependencies)]
    names += [text.plain for text in texts_in(recipe.build)]
    if command and any(re.search(r"cuda|nvhpc|stubs", name) for name in names):
        # A tool's own section can move the folder to build in.
        return [ShellLine(Text.parse(command).fill(lambda _: WORK))]
    return []


def _below(folder: Text, path: str) -> Text:
    path = posixpath.normpath(path)
    return folder if path == "." else Text.of(folder, "/", quoted(path))
