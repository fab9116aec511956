"""Shell commands with conditions in them, which both tools' renderers turn into the same script.

In a recipe the conditions are open, and Spack decides them. In a build they are decided already.
"""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from stackgen.model.flags import ValueCase
from stackgen.model.options import OptionCase
from stackgen.model.spec import ALWAYS, Spec
from stackgen.model.text import Part, Placeholder, Text
from stackgen.systems.base import BuildSystem

_PATHS = ("prefix", "source", "build", "top", "work", "files", "jobs")
_FITS_ONE_LINE = re.compile(r"([^;#&\n]|&&|>&)*(?<!\\)")


@dataclass(frozen=True, slots=True)
class CommandWords:
    """The options and the arguments that end a command."""

    system: BuildSystem
    options: Mapping[Text, tuple[OptionCase, ...]]
    arguments: Sequence[ValueCase]


@dataclass(frozen=True, slots=True)
class ShellLine:
    """Shell code: `text`, then `words`, then `end`."""

    text: Text
    words: CommandWords | None = None
    end: str = ""
    function: Text = field(default_factory=Text)
    """The definition of a shell function that it calls."""


@dataclass(frozen=True, slots=True)
class ShellVariable:
    """Sets an environment variable, or adds a word to it."""

    name: str
    value: Text
    adds: bool = False
    default: str = ""
    """What is added to where the variable is empty."""

    @property
    def line(self) -> ShellLine:
        if not self.adds:
            return ShellLine(Text.of(f"export {self.name}=", quoted(self.value)))
        own = f"${{{self.name}:-{self.default}}}"
        if re.fullmatch(r"[\w =+.,/-]*", self.value.plain):
            return ShellLine(Text.of(f'export {self.name}="', f"{own} {self.value}".strip(), '"'))
        return ShellLine(Text.of(f'export {self.name}="{own} "', quoted(self.value)))


@dataclass(frozen=True, slots=True)
class ShellCases:
    """The nodes of the first case whose condition holds."""

    cases: Sequence[tuple[Spec, Sequence["Node"]]]


@dataclass(frozen=True, slots=True)
class WhenTesting:
    """Nodes that run only where the package's own tests are asked for."""

    nodes: Sequence["Node"]


Node = ShellLine | ShellVariable | ShellCases | WhenTesting


def when(condition: Spec, *nodes: Node) -> list[Node]:
    return [ShellCases([(condition, nodes)])] if condition and nodes else list(nodes)


def first(
    cases: Iterable[tuple[Spec, Sequence[Node]]], otherwise: Sequence[Node] = ()
) -> list[Node]:
    """The nodes of the first case that holds."""
    kept = []
    for condition, nodes in cases:
        if not condition:
            otherwise = nodes
            break
        kept.append((condition, nodes))
    if not kept:
        return list(otherwise)
    return [ShellCases([*kept, (ALWAYS, otherwise)] if otherwise else kept)]


def leaves(nodes: Iterable[Node]) -> Iterator[ShellLine | ShellVariable]:
    """Every line and variable, whatever its conditions."""
    for node in nodes:
        if isinstance(node, ShellCases):
            for _, inner in node.cases:
                yield from leaves(inner)
        elif isinstance(node, WhenTesting):
            yield from leaves(node.nodes)
        else:
            yield node


def functions(nodes: Iterable[Node]) -> list[Node]:
    """The definitions of the shell functions that `nodes` call."""
    needed = (
        each.function for each in leaves(nodes) if isinstance(each, ShellLine) and each.function
    )
    return [ShellLine(text) for text in dict.fromkeys(needed)]


def quote(text: str) -> str:
    """One shell word. Quotes split `%(`, which EasyBuild would take for a template."""
    if "%(" not in text:
        return shlex.quote(text)
    return "".join(map(shlex.quote, re.split(r"(?<=%)(?=\()", text)))


def quoted(text: Text | str) -> Text:
    """`text` as one shell word, in which only the placeholders are filled in."""
    pieces: list[Part] = []
    for part in Text.of(text).parts:
        if isinstance(part, str):
            pieces.append(
                f"'{part}'" if part.endswith("%") and quote(part) == part else quote(part)
            )
        else:
            pieces += [part] if part.kind in _PATHS else ['"', part, '"']
    return Text.of(*pieces) or Text.of("''")


def pattern(text: Text | str) -> Text:
    """`text` as one shell word in which `*`, `?` and `[...]` match names."""
    pieces: list[Text | str] = []
    for part in Text.of(text).parts:
        if isinstance(part, Placeholder):
            pieces.append(quoted(Text.of(part)))
            continue
        for index, piece in enumerate(re.split(r"([*?]|\[!?[\w.-]+\])", part)):
            pieces.append(piece if index % 2 or not piece else quoted(piece))
    return Text.of(*pieces)


def run(folder: Text, command: Text) -> ShellLine:
    """A user's command, in a shell of its own that starts in `folder` and stops at an error."""
    # A placeholder may become a variable, which the command's own quotes must not hide.
    hides = command.placeholders and re.search(r"['\\%]", command.plain)
    if hides or "%(" in command.plain or not _FITS_ONE_LINE.fullmatch(command.plain):
        command = Text.of("bash -ec ", quoted(command))
    return ShellLine(Text.of("(cd ", folder, " && ", command, ")"))
