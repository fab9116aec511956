"""Writes values as an easyconfig has them: single quotes, 120 columns, one entry a line."""

import re

WIDTH = 120

_BEFORE_TEMPLATE = re.compile(r"%+(?=\(\w+\)s)")
_PLAIN_BLOCK = re.compile(r'(?:[^\\"\n]|"(?!""|\Z)|(?<![ \t])\n)*')


class EasyBuildConstant(str):
    """One of EasyBuild's own names, such as `SYSTEM`, which is written without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


SYSTEM = EasyBuildConstant("SYSTEM")
EXTERNAL_MODULE = EasyBuildConstant("EXTERNAL_MODULE")


def literal(text: str) -> str:
    """`text` as EasyBuild reads it back: `%` is special only before `(word)s`."""
    return _BEFORE_TEMPLATE.sub(r"\g<0>\g<0>", text) if "%(" in text else text


def assignment(name: str, value: object) -> str:
    """The statement that sets one parameter."""
    start = f"{name} = "
    if type(value) is str:
        if name == "description" and (block := _block(start, value)):
            return block
        if len(line := start + repr(value)) <= WIDTH:
            return line
    listed = name in ("dependencies", "builddependencies", "patches", "sanity_check_paths")
    return start + _value(value, "", len(start), spread=listed)


def _block(start: str, text: str) -> str:
    block = f'{start}"""{text}"""'
    lines = block.split("\n")
    fits = all(len(line) <= WIDTH and line.isprintable() for line in lines)
    return block if fits and _PLAIN_BLOCK.fullmatch(text) else ""


def _value(value: object, indent: str, used: int, spread: bool = False) -> str:
    flat = "{" + ", ".join(sorted(map(repr, value))) + "}" if value and type(value) is set else ""
    flat = flat or repr(value)
    if not value or (not spread and used + len(flat) < WIDTH):
        return flat
    inner = indent + "    "
    if type(value) is str:
        pieces = "".join(f"{inner}{piece!r}\n" for piece in _pieces(value, WIDTH - len(inner)))
        return f"(\n{pieces}{indent})"
    if isinstance(value, dict):
        starts = {key: f"{inner}{key!r}: " for key in value}
        rows = [start + _value(value[key], inner, len(start)) for key, start in starts.items()]
        brackets = "{}"
    elif isinstance(value, list | tuple):
        rows = [inner + _value(item, inner, len(inner)) for item in value]
        brackets = "[]" if isinstance(value, list) else "()"
    else:
        return flat
    return brackets[0] + "\n" + "".join(f"{row},\n" for row in rows) + indent + brackets[1]


def _pieces(text: str, width: int) -> list[str]:
    """Cut `text` after spaces and line ends where that is enough, and anywhere where it is not."""
    lines = re.findall(r"[^\n]*\n+|[^\n]+", text)
    cut = ([line] if len(repr(line)) <= width else _wrapped(line, width) for line in lines)
    return [piece for pieces in cut for piece in pieces]


def _wrapped(line: str, width: int) -> list[str]:
    pieces = [""]
    for word in re.findall(r"[^ \n]* *\n+|[^ \n]* +|[^ \n]+", line):
        if len(repr(pieces[-1] + word)) <= width:
            pieces[-1] += word
            continue
        pieces.append("")
        for character in word if len(repr(word)) > width else [word]:
            if len(repr(pieces[-1] + character)) > width:
                pieces.append("")
            pieces[-1] += character
    return [piece for piece in pieces if piece]
