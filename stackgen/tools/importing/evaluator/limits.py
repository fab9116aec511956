"""The bounds within which a file is read and evaluated."""

import ast
import warnings
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from stackgen.errors import InputError, Problem

MAX_FILE_BYTES = 2_000_000
MAX_STEPS = 500_000
MAX_SIZE = 20_000_000
"""The characters that one file may build or look through in all; an item counts as `ITEM`."""
MAX_DEPTH = 24
MAX_NUMBER = 2**63
ITEM = 16

_CONTAINERS = (list, tuple, dict, set)


class UnknownError(Exception):
    """An expression has no value that can be known without running the file."""


class RaisedError(UnknownError):
    """Python itself would raise an exception here."""


class LimitError(Exception):
    """The file asks for more time or memory than any package needs."""


class EvaluationBudget:
    """What is left of one file's bounds. Work is paid for before it is done."""

    def __init__(self) -> None:
        self.steps = MAX_STEPS
        self.size = MAX_SIZE

    def step(self, count: int = 1) -> None:
        self.steps -= count
        if self.steps < 0:
            raise LimitError(f"evaluating it takes more than {MAX_STEPS:,} steps")

    def spend(self, size: int) -> None:
        self.size -= max(size, 0)
        if self.size < 0:
            raise LimitError(f"its values come to more than {MAX_SIZE // 10**6} MB")

    def weigh(self, value: object, depth: int = 0) -> int:
        """Pay for one walk through `value`, which may share parts or hold itself; its size."""
        if not isinstance(value, _CONTAINERS):
            size = len(value) + ITEM if type(value) is str else ITEM
            self.spend(size)
            return size
        if depth > MAX_DEPTH:
            raise LimitError(f"a value is nested more than {MAX_DEPTH} deep")
        self.spend(ITEM)
        parts = (*value, *value.values()) if isinstance(value, dict) else value
        return ITEM + sum([self.weigh(part, depth + 1) for part in parts])


@dataclass(frozen=True)
class ParsedScript:
    """A file of Python, parsed and never run."""

    path: Path
    lines: list[str]
    tree: ast.Module

    def segment(self, node: ast.stmt) -> str:
        """The lines of a statement, with its decorators."""
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        return "\n".join(self.lines[first - 1 : node.end_lineno])


def parse(path: Path) -> ParsedScript:
    """Read `path` as Python does, or raise `InputError`."""

    def refuse(message: str, remedy: str = "", line: int = 0) -> InputError:
        return InputError(Problem(message, str(path), remedy=remedy, line=line))

    try:
        if not path.is_file():
            raise refuse("not a regular file, or a link to nothing")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise refuse(f"larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        data = path.read_bytes()
    except OSError as error:
        raise refuse(error.strerror or str(error)) from None
    try:
        text = decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        raise refuse("not UTF-8 text", "save it as UTF-8") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ParsedScript(path, text.split("\n"), ast.parse(text))
    except SyntaxError as error:
        raise refuse(f"not valid Python 3: {error.msg}", line=error.lineno or 0) from None
    except ValueError as error:
        raise refuse(f"not valid Python 3: {error}") from None
    except (RecursionError, MemoryError):
        raise refuse("nested too deeply to parse") from None
