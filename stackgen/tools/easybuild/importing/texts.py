"""An easyconfig's strings as text with placeholders. `UnknownError` means that one has none."""

import re
from collections.abc import Iterator, Mapping

from stackgen.model.text import Part, Placeholder, Text
from stackgen.tools.easybuild.importing.templates import TEMPLATE, resolve
from stackgen.tools.importing.evaluator import UnknownError

_PIECE = re.compile(
    r"""(?P<space>(?:[ \t]|\\\n)+)
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\`]|\\.)*)"
      | \\(?P<escaped>.)
      | (?P<bare>(?:[\w=/.,:+@^-]|%\(\w+\)s|%|\$\w+|\$\{\w+\})+)""",
    re.VERBOSE,
)
_IN_DOUBLE_QUOTES = re.compile(r"""\\([$`"\\])|\$(\w+)|\$\{(\w+)\}|(\$)""")
_VERSION_PARTS = {"version": "", "version_major": "major", "version_major_minor": "major_minor"}
_OF_THE_PACKAGE = re.compile(r"name.*|version(_.*)?|(github|bitbucket)_account")


def environment_name(software: str) -> str:
    """The end of `$EBROOT...` for a name."""
    return software.replace("+", "plus").replace("-", "min").replace(".", "").upper()


class Texts:
    """Converts the strings of one easyconfig."""

    def __init__(
        self, templates: Mapping[str, str], roots: Mapping[str, str], follows_version: bool
    ) -> None:
        """`roots` has the recipe's name for each dependency, by EasyBuild's."""
        self._templates = {k: v for k, v in templates.items() if _OF_THE_PACKAGE.fullmatch(k)}
        self._roots = {f"EBROOT{environment_name(name)}": key for name, key in roots.items()}
        self._placeholders = {"installdir": Placeholder("prefix")}
        for name, part in _VERSION_PARTS.items() if follows_version else ():
            if self._templates.pop(name, None):
                self._placeholders[name] = Placeholder("version", part)

    def text(self, value: object) -> Text:
        """A string that no shell sees. The versions of dependencies are EasyBuild's alone."""
        if not isinstance(value, str) or not value.isprintable():
            raise UnknownError("it is not one line of text")
        pieces = TEMPLATE.split(resolve(value, self._templates))
        parts: list[Part] = [pieces[0]]
        for signs, name, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            if signs != "%" or name not in self._placeholders:
                raise UnknownError(f"only EasyBuild knows %({name})s")
            parts += [self._placeholders[name], after]
        return Text.of(*parts)

    def words(self, value: object) -> list[Text]:
        """The words that a shell makes of a string."""
        if not isinstance(value, str):
            raise UnknownError("it lists several builds")
        words: list[list[Part | Text]] = [[]]
        position, value = 0, value.strip()
        while position < len(value):
            if not (piece := _PIECE.match(value, position)):
                raise UnknownError(f"it needs a shell, at: {value[position:][:30]}")
            position = piece.end()
            if piece["space"]:
                words.append([])
            elif piece["bare"] or piece["double"]:
                words[-1] += self._expanded(piece["bare"] or piece["double"], bool(piece["double"]))
            else:
                words[-1].append(self.text(piece["single"] or piece["escaped"] or ""))
        return [Text.of(*word) for word in words if word]

    def _expanded(self, source: str, quoted: bool) -> Iterator[Part | Text]:
        position = 0
        for match in _IN_DOUBLE_QUOTES.finditer(source):
            yield self.text(source[position : match.start()])
            position, name = match.end(), match[2] or match[3] or ""
            if match[1] or name in self._roots:
                yield match[1] or Placeholder("root", self._roots[name])
            elif not name.isidentifier():
                raise UnknownError(f"it needs a shell, at: {source[match.start() :][:30]}")
            elif name.startswith("EB"):
                raise UnknownError(f"only EasyBuild knows ${name}")
            elif quoted or name in COMPILER_VARIABLES:
                yield Placeholder("env", name)
            else:
                raise UnknownError(f"a shell splits ${name} into words")
        yield self.text(source[position:])


COMPILER_VARIABLES = ("CC", "CXX", "F77", "FC")
"""The variables that both tools set."""
