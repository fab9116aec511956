"""Reads YAML into lists, mappings and text. No scalar is converted: `1.10` stays `1.10`."""

import os
import re
import stat
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from stackgen.errors import InputError, Problem
from stackgen.model.fields import Unquoted
from stackgen.support.files import read_file

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 64
MAX_ALIASED_VALUES = 200_000
"""How many values aliases may add to a file, so that a small file cannot grow without end."""
MAX_ALIASED_TEXT = 8 * 2**20
"""How many characters they may add. Checking and rendering copy a text for each of its aliases."""

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
RETYPE_SPACES = "there is a no-break space here, as from a web page; type a plain one"

_TYPED_WORDS = {"true", "false", "yes", "no", "null"}
_NEEDS_QUOTES = 'put the value in quotes, as in "@1.2:", "%gcc" or "{prefix}/lib"'
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_NO_KEY = object()


def read_bytes(path: Path | str) -> bytes:
    """A file's content, refused past `MAX_BYTES`."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(Problem("this is not a plain file", str(path)))
        if status.st_size > MAX_BYTES:
            raise InputError(Problem(f"larger than the limit of {MAX_BYTES >> 20} MiB", str(path)))
        return read_file(path)
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(path))) from None


def parse_document(content: bytes, file: str = "") -> Any:
    """The one document in `content`."""
    tree = _DocumentBuilder(file)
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


def _extent(value: Any) -> tuple[int, int]:
    """The characters in a value, and the levels of its lists and mappings."""
    if isinstance(value, str):
        return len(value), 0
    parts = list(map(_extent, [*value, *value.values()] if isinstance(value, dict) else value))
    return sum(size for size, _ in parts), 1 + max((levels for _, levels in parts), default=0)


@lru_cache(maxsize=4096)
def _plain_scalar(text: str) -> str:
    looks_typed = text.lower() in _TYPED_WORDS or text.removeprefix("-").isdecimal()
    return Unquoted(text) if looks_typed else text


class _DocumentBuilder:
    """Builds values from parser events, without recursion and within the limits."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.document: Any = ""
        self.problems: list[Problem] = []
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._aliased = 0
        self._aliased_text = 0

    def read(self, events: Iterable[Any]) -> None:
        """This loop is a tenth of most commands' time, so its state is in local variables."""
        outer: list[tuple[Any, Any, Sequence[Any], str | None, int]] = []
        parent: Any = None
        key: Any = _NO_KEY
        merged: Sequence[Any] = ()
        for count, event in enumerate(events):
            kind = type(event)
            if kind is ScalarEvent:
                value = _plain_scalar(event.value) if event.implicit[0] else event.value
                if event.tag and not event.tag.endswith(":str"):
                    self._refuse(event, f'YAML reads "{event.tag}" as a tag', _NEEDS_QUOTES)
                if event.anchor:
                    self._anchors[event.anchor] = value, 1
            elif kind is MappingStartEvent or kind is SequenceStartEvent:
                if len(outer) >= MAX_DEPTH:
                    self._refuse(event, _TOO_DEEP)
                outer.append((parent, key, merged, event.anchor, count + self._aliased))
                parent, key, merged = {} if kind is MappingStartEvent else [], _NO_KEY, ()
                continue
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                value = parent
                for mapping in merged:
                    value = {**mapping, **value}
                parent, key, merged, anchor, start = outer.pop()
                if anchor:
                    self._anchors[anchor] = value, count + self._aliased - start
            elif kind is AliasEvent:
                value = self._alias(event, len(outer))
            else:
                continue
            if key is not _NO_KEY:
                if key == "<<" and (mappings := _mappings(value)):
                    merged = [*merged, *mappings]
                else:
                    parent[key] = value
                key = _NO_KEY
            elif type(parent) is dict:
                is_usual = type(value) is str and value not in parent
                key = value if is_usual else self._key(value, parent, event)
            elif parent is not None:
                parent.append(value)
            elif self.document != "" and value != "":
                self._refuse(event, "the file holds a second document", "keep one, after `---`")
            else:
                self.document = self.document or value

    def _key(self, value: Any, mapping: dict[str, Any], event: Any) -> str:
        if not isinstance(value, str):
            self._refuse(event, "a key must be text", _NEEDS_QUOTES)
        if value in mapping:
            self._note(event, f'the key "{value}" is repeated', "keep one of the two")
        return str(value)

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            self._refuse(event, f'no anchor named "{event.anchor}"', _NEEDS_QUOTES)
        value, size = self._anchors[event.anchor]
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            self._refuse(event, f"aliases add more than the limit of {MAX_ALIASED_VALUES} values")
        characters, levels = _extent(value)
        self._aliased_text += characters
        if self._aliased_text > MAX_ALIASED_TEXT:
            message = f"aliases add more than the limit of {MAX_ALIASED_TEXT >> 20} MiB of text"
            self._refuse(event, message, "use fewer aliases, or shorter texts")
        if depth + levels > MAX_DEPTH:
            self._refuse(event, _TOO_DEEP)
        return value

    def _note(self, event: Any, message: str, remedy: str) -> None:
        line = event.start_mark.line + 1
        self.problems.append(Problem(message, self.file, line=line, remedy=remedy))

    def _refuse(self, event: Any, message: str, remedy: str = "") -> None:
        self._note(event, message, remedy)
        raise InputError(*self.problems)
