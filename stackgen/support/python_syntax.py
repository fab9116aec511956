"""Writes Python as Spack's packages have it: double quotes, 99 columns, valid in Python 3.6."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

WIDTH = 99
INDENT = "    "


@dataclass(slots=True)
class BracketGroup:
    """Brackets around items, which are spread over lines where one line is too short."""

    start: str
    items: Sequence["Code"]
    end: str
    is_call: bool = False

    def __str__(self) -> str:
        lone = "," if len(self.items) == 1 and self.start[-1] == "(" and not self.is_call else ""
        return f"{self.start}{', '.join(map(str, self.items))}{lone}{self.end}"


Code = str | BracketGroup


def string(text: str) -> str:
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    if text.count('"') > text.count("'"):
        return repr(text)
    # With a double quote at its end, `repr` always puts single ones around it.
    escaped = repr(f'{text}"')[1:-2].replace("\\'", "'").replace('"', '\\"')
    return f'"{escaped}"'


def value(data: object) -> Code:
    """Any literal."""
    if isinstance(data, str):
        return string(data)
    if isinstance(data, dict):
        return BracketGroup(
            "{", [prefixed(f"{value(k)}: ", value(v)) for k, v in data.items()], "}"
        )
    if isinstance(data, list | tuple):
        start, end = "[]" if isinstance(data, list) else "()"
        return BracketGroup(start, [value(item) for item in data], end)
    if isinstance(data, set) and data:
        return BracketGroup("{", sorted(str(value(item)) for item in data), "}")
    return repr(data)


def prefixed(prefix: str, code: Code) -> Code:
    if isinstance(code, str):
        return prefix + code
    return BracketGroup(prefix + code.start, code.items, code.end, code.is_call)


def call(function: str, *arguments: Code, **keywords: Code | None) -> BracketGroup:
    """A call; a keyword with no code is left out."""
    items = list(arguments)
    for name, code in keywords.items():
        if code:
            items.append(prefixed(f"{name}=", code))
    return BracketGroup(f"{function}(", items, ")", True)


def lines(code: Code, depth: int, suffix: str = "") -> list[str]:
    """`code` as a statement, `depth` levels deep."""
    indent = INDENT * depth
    flat = f"{indent}{code}{suffix}"
    if isinstance(code, str) or len(flat) <= WIDTH or not code.items:
        return [flat]
    body = [indent + INDENT + ", ".join(map(str, code.items))]
    if not code.is_call or len(body[0]) > WIDTH:
        comma = "" if code.is_call and len(code.items) == 1 else ","
        body = [line for item in code.items for line in lines(item, depth + 1, comma)]
    return [indent + code.start, *body, indent + code.end + suffix]


@dataclass(slots=True)
class Block:
    """A statement that ends in a colon, with its body."""

    head: Code
    body: Sequence["Statement"]


Statement = Code | Block
Method = list[Statement]


def layout(statements: Iterable[Statement], depth: int = 1) -> list[str]:
    """Statements as the lines of a class body."""
    laid_out: list[str] = []
    for statement in statements:
        if isinstance(statement, str):
            laid_out.append(INDENT * depth + statement)
        elif isinstance(statement, Block):
            laid_out += lines(statement.head, depth, ":") + layout(statement.body, depth + 1)
        else:
            laid_out += lines(statement, depth)
    return laid_out


def branches(cases: Iterable[tuple[str, Sequence[Statement]]]) -> list[Statement]:
    """`if`, `elif` and `else` for (test, body) pairs; an empty test always holds."""
    statements: list[Statement] = []
    for test, body in cases:
        if not test:
            return [*statements, Block("else", body)] if statements else list(body)
        statements.append(Block(f"{'elif' if statements else 'if'} {test}", body))
    return statements


def docstring(text: str) -> str:
    """A class's docstring, with the lines after the first indented as Spack's are."""
    escaped = re.sub(r"[^\n -\[\]-~]", lambda found: repr(found[0])[1:-1], text)
    escaped = re.sub(r'"(?="|\Z)', r'\\"', escaped) if '"' in text else escaped
    return '"""' + re.sub(r"\n(?!\n)", "\n" + INDENT, escaped) + '"""'
