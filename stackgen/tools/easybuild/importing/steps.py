"""Turns one of EasyBuild's steps into a recipe's options, variables, arguments and commands.

EasyBuild runs `preXopts COMMAND Xopts` in one shell. That is taken apart where each piece means the
same by itself. Otherwise, as after a `cd`, the whole line takes the place of the system's command.
"""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from stackgen.model.steps import Phase
from stackgen.model.text import Text
from stackgen.systems import BuildSystem
from stackgen.tools.easybuild.importing.parameters import ParameterError, PendingParameters, about
from stackgen.tools.easybuild.importing.shell_syntax import ASSIGNMENT, ChainedCommand, commands_of
from stackgen.tools.easybuild.importing.texts import COMMAND, TextConverter
from stackgen.tools.easybuild.importing.variables import FLAGS
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.options import option_of
from stackgen.tools.importing.steps import NO_COMMAND, autoreconf_switches, hook_name

Section = dict[str, Any]
"""A recipe's `build:` section for one easyconfig, and so with no `when`."""

_PARAMETERS: dict[Phase, tuple[str, str]] = {
    "configure": ("preconfigopts", "configopts"),
    "build": ("prebuildopts", "buildopts"),
    "install": ("preinstallopts", "installopts"),
}
STEP_PARAMETERS = tuple(name for pair in _PARAMETERS.values() for name in pair)

_CHANGE_THE_SHELL = frozenset(
    ("source", ".", "set", "unset", "export", "eval", "ulimit", "umask", "shopt", "pushd", "alias")
)


@dataclass(frozen=True, slots=True)
class EasyblockStep:
    phase: Phase
    usual: str
    """The system's own command, as a recipe spells it."""
    own: str = ""
    """The easyconfig's command in place of that, with its templates."""
    own_parameter: str = ""
    ending: str = ""
    """What follows the options."""


class StepWriter:
    """Adds steps to `section`."""

    def __init__(self, section: Section, system: BuildSystem, texts: TextConverter) -> None:
        self.section, self._system, self._texts = section, system, texts
        self.shares_variables = True
        """Whether a variable of one step may be set for the whole build."""

    def add(self, step: EasyblockStep, parameters: PendingParameters) -> None:
        names = _PARAMETERS[step.phase]
        before, after = map(parameters.take_text, names)
        if not (before.strip() or after.strip() or step.own):
            return
        try:
            if step.own:
                raise UnknownError("it has a command of its own")
            self._add_in_pieces(step.phase, before, after)
        except UnknownError:
            pieces = {names[0]: before, step.own_parameter: step.own, names[1]: after}
            line = " ".join(each.strip() for each in (before, step.own or COMMAND, after) if each)
            try:
                run = self.command(f"{line.strip()} {step.ending}", Text.parse(step.usual))
            except UnknownError as error:
                raise ParameterError(self._culprit(pieces, str(error)), str(error)) from None
            self.section.setdefault("steps", {})[step.phase] = run

    def skip(self, phase: Phase, parameters: PendingParameters) -> None:
        parameters.drop(*_PARAMETERS[phase])
        if phase in self._system.commands:
            self.section.setdefault("steps", {})[phase] = NO_COMMAND

    def append(self, hook: str, commands: Iterable[str]) -> None:
        if commands := list(commands):
            self.section.setdefault("steps", {}).setdefault(hook, []).extend(commands)

    def add_post_install(self, parameters: PendingParameters, anywhere: bool = False) -> None:
        """With `anywhere`, the commands must not depend on the folder that they start in."""
        listed = parameters.take("postinstallcmds") or ()
        with about("postinstallcmds"):
            if not (isinstance(listed, list | tuple) and all(type(each) is str for each in listed)):
                raise UnknownError("it is not a list of commands")
            commands = [self.command(each) for each in listed if each.strip()]
            for command in commands if anywhere else ():
                if not re.match(r"""cd ["']?\{|[^&;|]*\{prefix\}""", command):
                    raise UnknownError("a command starts in EasyBuild's own build folder")
            # The build's variables are gone when a script that these write is run.
            if kept := re.search(r"EB(ROOT|VERSION)\w+", " ".join(commands)):
                raise UnknownError(f"only EasyBuild's module sets ${kept[0]}")
        self.append("after_install", commands)

    def command(self, code: str, usual: Text | None = None) -> str:
        """`code`, made to start in the folder in which EasyBuild runs it."""
        text = str(self._texts.script(code, usual))
        if self._system.out_of_tree and not re.match(r"""cd ["']?[{/]""", text):
            return f"cd {{build}} && {text}"
        return text

    def _culprit(self, pieces: dict[str, str], reason: str) -> str:
        given = [name for name, code in pieces.items() if code]
        for name in given:
            try:
                self._texts.script(pieces[name])
            except UnknownError as error:
                if str(error) == reason:
                    return name
        return given[0]

    def _add_in_pieces(self, phase: Phase, before: str, after: str) -> None:
        """Changes nothing unless it succeeds."""
        *earlier, lead = commands_of(before)
        main, *later = commands_of(f"{COMMAND} {after}")
        if not (main.is_simple and lead.is_simple):
            raise UnknownError("it has a pipe")
        env = dict(self.section.get("env", {}))
        commands = [each for each in earlier if not self._sets_variables(each, env)]
        self._assign(lead.words[1:] if lead.program == "env" else lead.words, env)
        words = [self._texts.word(each) for each in main.words[1:]]
        hooks = {
            hook_name(phase, after=False): commands,
            hook_name(phase, after=True): [each for each in later if each.words],
        }
        _check_stays_in_folder(commands)
        scripts = {
            hook: self.command(" && ".join(each.text for each in listed))
            for hook, listed in hooks.items()
            if listed
        }
        if words and phase not in self._system.commands:
            raise UnknownError("there is no command to take its options")
        if env:
            self.section["env"] = env
        first = scripts.get("before_configure", "").split()
        if self._system.has_bootstrap and autoreconf_switches(first):
            self.section["autoreconf"] = bool(scripts.pop("before_configure"))
        for hook, script in scripts.items():
            self.append(hook, [script])
        self._add_words(phase, words)

    def _sets_variables(self, command: ChainedCommand, env: dict[str, str]) -> bool:
        if command.program == "export":
            self._assign(command.words[1:], env)
        elif command.is_simple and not command.programs:
            # Without `export`, only a variable that is exported already reaches the build.
            if any(word.partition("=")[0] not in FLAGS for word in command.words):
                raise UnknownError("it sets a variable of the shell")
            self._assign(command.words, env)
        elif command.words != ("unset", "LIBS"):
            if not _CHANGE_THE_SHELL.isdisjoint(command.programs):
                raise UnknownError("it changes the shell")
            return False
        return True

    def _assign(self, words: Sequence[str], env: dict[str, str]) -> None:
        for word in words:
            match = ASSIGNMENT.fullmatch(word)
            if not match or match[2] or not self.shares_variables:
                raise UnknownError("it is more than a variable")
            value = self._texts.word(match[3], splits=False)
            used = {each.name for each in value.placeholders if each.kind == "env"} - {match[1]}
            if env.setdefault(match[1], str(value)) != str(value) or not used.isdisjoint(env):
                raise UnknownError("the order of its variables matters")

    def _add_words(self, phase: Phase, words: list[Text]) -> None:
        options = [option_of(self._system, each) for each in words if phase == "configure"]
        table = {each[0]: str(each[1]) for each in options if each}
        # An option's value in a word of its own must stay behind it.
        if words and len(table) == len(words):
            self.section["options"] = table
        elif words:
            self.section.setdefault("arguments", {})[phase] = [str(each) for each in words]


def _check_stays_in_folder(commands: Sequence[ChainedCommand]) -> None:
    folders = ["."]
    for command in commands:
        if "cd" in command.programs and not command.text.startswith("("):
            if command.program != "cd" or len(command.words) != 2:
                raise UnknownError("it changes the folder")
            target = command.words[1]
            if target == "-":
                folders.append(folders[-2:][0])
            else:
                is_plain = re.fullmatch(r"[\w./+-]+", target)
                folders.append(posixpath.join(folders[-1], target) if is_plain else "/unknown/")
    if posixpath.normpath(folders[-1]) != ".":
        raise UnknownError("it changes the folder")
