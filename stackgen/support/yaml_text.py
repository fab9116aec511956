"""Writes documents as YAML in the layout that people give recipes, which PyYAML's dumper lacks."""

import json
import re
import sys
from functools import lru_cache
from typing import Any

WIDTH = 100

_PLAIN = re.compile(r"[\w$/(+~^=.][ -~]*(?<![ :])|--?[A-Za-z-][!-~]*(?<!:)", re.ASCII)
_ENDS_PLAIN = re.compile(r": | #|\A\.\.\.|\A---")
_TYPED = re.compile(r"true|false|yes|no|null|~|=|-?[0-9]+", re.IGNORECASE)
_FLOW_SIGNS = re.compile(r"[][{},?]")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f]")
_COLLECTIONS = (list, dict)
_MAX_KEY = 200


class Unquoted(str):
    """A scalar that had no quotes and that YAML would take for a boolean, a number or null."""

    __slots__ = ()


def dump_inline(value: Any) -> str:
    """Any value on one line."""
    is_collection = isinstance(value, _COLLECTIONS)
    return (_flow(value, sys.maxsize) or "") if is_collection else _scalar(value, True)


def dump(document: Any, indent: int = 0) -> str:
    """A mapping or a list in block style."""
    lines: list[str] = []
    _block(document, indent, lines)
    return "\n".join([*lines, ""])


def dump_sections(document: dict[str, Any]) -> str:
    """A mapping, with a blank line around each key that takes several lines."""
    parts = [dump({key: value}) for key, value in document.items()]
    tall = [part.count("\n") > 1 and ": |" not in part.partition("\n")[0] for part in parts]
    gaps = [False, *map(max, tall, tall[1:])]
    return "".join(f"\n{part}" if gap else part for gap, part in zip(gaps, parts, strict=True))


def python_value(value: Any) -> Any:
    """How `parameters` and `attributes` spell a Python value."""
    if isinstance(value, str) and (value.isascii() or not _SURROGATE.search(value)):
        return value
    if isinstance(value, list):
        return [python_value(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [python_value(item) for item in value]}
    if isinstance(value, dict):
        reserved = "<<" in value or list(value) in (["tuple"], ["literal"])
        if not reserved and all(
            isinstance(key, str) and key.isprintable() and len(key) < _MAX_KEY for key in value
        ):
            return {key: python_value(item) for key, item in value.items()}
    elif value is None or (isinstance(value, int) and abs(value) < 10**17):
        return value
    return {"literal": repr(value)}


@lru_cache(maxsize=2**15, typed=True)
def _scalar(value: Any, flow: bool = False) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    if value and isinstance(value, Unquoted):
        return str(value)
    plain = _PLAIN.fullmatch(value) and not (_ENDS_PLAIN.search(value) or _TYPED.fullmatch(value))
    if plain and not (flow and _FLOW_SIGNS.search(value)):
        return value
    if ('"' in value or "\\" in value) and "'" not in value and value.isprintable():
        return f"'{value}'"
    quoted = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _flow(value: Any, room: int) -> str | None:
    """A list or a mapping on one line, if it fits in `room`."""
    parts, is_list = [], isinstance(value, list)
    for key in value:
        start, item = ("", key) if is_list else (f"{_scalar(key, True)}: ", value[key])
        if not isinstance(item, _COLLECTIONS):
            if isinstance(item, str) and len(item) > room:
                return None
            part = start + _scalar(item, True)
        elif inner := _flow(item, room - len(start)):
            part = start + inner
        else:
            return None
        if (room := room - len(part) - 2) < 0:
            return None
        parts.append(part)
    return f"[{', '.join(parts)}]" if is_list else f"{{{', '.join(parts)}}}"


def _block(value: Any, indent: int, lines: list[str]) -> None:
    margin = " " * indent
    in_list = isinstance(value, list)
    for key in value:
        item = key if in_list else value[key]
        start = f"{margin}-" if in_list else f"{margin}{_scalar(key)}:"
        if isinstance(item, str) and _is_paragraph(item):
            lines.append(f"{start} |{'' if item.endswith(chr(10)) else '-'}")
            lines += [line and f"{margin}  {line}" for line in item.splitlines()]
        elif not isinstance(item, _COLLECTIONS):
            lines.append(f"{start} {_scalar(item)}")
        elif not item:
            lines.append(f"{start} {item}")
        elif _is_brief(item, in_list) and (line := _flow(item, WIDTH - len(start))):
            lines.append(f"{start} {line}")
        elif in_list:
            first = len(lines)
            _block(item, indent + 2, lines)
            lines[first] = start + lines[first][len(start) :]
        else:
            lines.append(start)
            _block(item, indent + 2, lines)


def _is_brief(item: list[Any] | dict[str, Any], in_list: bool) -> bool:
    if isinstance(item, list):
        return {list, dict}.isdisjoint(map(type, item))
    is_case = not {"tuple", "variant", "follows", "when"}.isdisjoint(item)
    return (is_case and "description" not in item) or (in_list and "easybuild" not in item)


def _is_paragraph(text: str) -> bool:
    if "\n" not in text or text[0].isspace() or text.endswith("\n\n"):
        return False
    return not (
        text.rstrip("\n")[-1].isspace() or _CONTROL.search(text) or _UNPRINTABLE.search(text)
    )
