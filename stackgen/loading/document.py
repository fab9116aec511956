"""Reads YAML into lists, mappings and text. No scalar is converted: `1.10` stays `1.10`."""

import re
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from stackgen.errors import InputError, Problem
from stackgen.model.fields import Unquoted

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 64
MAX_ALIASED_VALUES = 200_000
"""How many values aliases may add to a file, so that a small file cannot grow without end."""

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
RETYPE_SPACES = "there is a no-break space here, as from a web page; type a plain one"

_TYPED_WORDS = {"true", "false", "yes", "no", "null"}
_NEEDS_QUOTES = 'put the value in quotes, as in "@1.2:", "%gcc" or "{prefix}/lib"'
_NO_KEY = object()


def read_bytes(path: Path) -> bytes:
    """A file's content, refused past `MAX_BYTES`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(Problem("this is not a plain file", str(path)))
        if status.st_size > MAX_BYTES:
            raise InputError(Problem(f"larger than the limit of {MAX_BYTES >> 20} MiB", str(path)))
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(path))) from None


def parse_document(content: bytes, file: str = "") -> Any:
    """The one document in `content`."""
    tree = _Tree(file)
    try:
        tree.read(iter(LOADER(content).get_event, None))
    except yaml.MarkedYAMLError as error:
        raise InputError(*tree.problems, _syntax_problem(error, content, file)) from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        remedy = "save the file as UTF-8, with no control characters"
        raise InputError(Problem(error.reason, file, line=line, remedy=remedy)) from None
    if tree.problems:
        raise InputError(*tree.problems)
    return tree.document


def _syntax_problem(error: yaml.MarkedYAMLError, content: bytes, file: str) -> Problem:
    mark = error.problem_mark
    lines = content.splitlines()
    row = min(mark.line if mark else 0, len(lines) - 1)
    if error.context_mark and re.search("quoted|flow|simple key", error.context or ""):
        row = min(error.context_mark.line, row)
    line = lines[row].decode(errors="replace") if lines else ""
    if NO_BREAK_SPACE.encode() in b"".join(lines[max(row - 1, 0) : row + 1]):
        remedy = RETYPE_SPACES
    elif line.startswith("```"):
        remedy = "remove the Markdown fence"
    elif "\t" in line[: len(line) - len(line.lstrip()) + 1]:
        remedy = "indent with spaces, not tabs"
    elif re.search(r"(:|-|\[|,) +[@%`*{]|: .*:( |$)", line):
        remedy = _NEEDS_QUOTES
    else:
        remedy = "check the indentation, quotes and brackets here and on the line before"
    message = f"not valid YAML: {error.problem}"
    return Problem(message, file, line=row + 1, excerpt=line.strip()[:200], remedy=remedy)


def _mappings(value: Any) -> list[Any]:
    """What the merge key `<<` is given, if that is one mapping or several."""
    listed = value if type(value) is list else [value]
    return listed if all(type(each) is dict for each in listed) else []


@dataclass(slots=True)
class _Open:
    """A list or a mapping that is being read."""

    value: Any
    anchor: str | None
    first_count: int
    key: Any = _NO_KEY
    merged: Sequence[Any] = ()


class _Tree:
    """Builds values from parser events, without recursion and within the limits."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.document: Any = ""
        self.problems: list[Problem] = []
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = self._aliased = 0

    def read(self, events: Iterable[Any]) -> None:
        for event in events:
            self._count += 1
            if type(event) is not yaml.ScalarEvent:
                self._structure(event)
                continue
            value = event.value
            if event.tag and not event.tag.endswith(":str"):
                self._refuse(event, f'YAML reads "{event.tag}" as a tag', _NEEDS_QUOTES)
            looks_typed = value.lower() in _TYPED_WORDS or value.removeprefix("-").isdecimal()
            if looks_typed and event.implicit[0]:
                value = Unquoted(value)
            if event.anchor:
                self._anchors[event.anchor] = value, 1
            self._place(value, event)

    def _structure(self, event: Any) -> None:
        kind = type(event)
        if kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(self._open) >= MAX_DEPTH:
                self._refuse(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
            empty: Any = {} if kind is yaml.MappingStartEvent else []
            self._open.append(_Open(empty, event.anchor, self._count))
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done = self._open.pop()
            for mapping in done.merged:
                done.value = {**mapping, **done.value}
            if done.anchor:
                self._anchors[done.anchor] = done.value, self._count - done.first_count
            self._place(done.value, event)
        elif kind is yaml.AliasEvent:
            self._place(self._alias(event), event)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            self._refuse(event, f'no anchor named "{event.anchor}"', _NEEDS_QUOTES)
        value, size = self._anchors[event.anchor]
        self._count += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            self._refuse(event, f"aliases add more than the limit of {MAX_ALIASED_VALUES} values")
        return value

    def _place(self, value: Any, event: Any) -> None:
        if not self._open:
            if self.document != "" and value != "":
                self._refuse(event, "the file holds a second document", "keep one, after `---`")
            self.document = self.document or value
            return
        parent = self._open[-1]
        if type(parent.value) is list:
            parent.value.append(value)
        elif parent.key is _NO_KEY:
            if not isinstance(value, str):
                self._refuse(event, "a key must be text", _NEEDS_QUOTES)
            if value in parent.value:
                self._note(event, f'the key "{value}" is repeated', "keep one of the two")
            parent.key = str(value)
        else:
            if parent.key == "<<" and (merged := _mappings(value)):
                parent.merged = [*parent.merged, *merged]
            else:
                parent.value[parent.key] = value
            parent.key = _NO_KEY

    def _note(self, event: Any, message: str, remedy: str) -> None:
        line = event.start_mark.line + 1
        self.problems.append(Problem(message, self.file, line=line, remedy=remedy))

    def _refuse(self, event: Any, message: str, remedy: str = "") -> None:
        self._note(event, message, remedy)
        raise InputError(*self.problems)
