"""Which files an easyconfig's checksum lets through, as EasyBuild's `verify_checksum` decides."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from stackgen.tools.importing.digests import Digests

_TYPES = ("adler32", "crc32", "md5", "sha1", "sha256", "sha512", "size")
_BY_LENGTH = {32: "md5", 64: "sha256"}
_VALUE = re.compile("(0x)?[0-9a-fA-F]+")
_MOST = 100
_INVALID = ""


class _RefusedError(Exception):
    """EasyBuild stops here, whatever the file is."""


def accepted(stated: Any, name: str) -> Digests | None:
    """The checksums of which the file `name` must have one; `None` if EasyBuild cannot use them.

    Those that must hold together are joined, as in `("sha256+size", "5f70...+1024")`.
    """
    ways: list[Digests] = []
    # EasyBuild stops at a bad alternative, so those before it still count.
    with suppress(_RefusedError, RecursionError):
        for way in islice(_ways(stated, name), _MOST):
            ways.append(tuple(dict.fromkeys(way)))
    if not ways:
        return None
    if not all(ways):
        return ()
    joined = (("+".join(t for t, _ in way), "+".join(v for _, v in way)) for way in ways)
    return tuple(dict.fromkeys(joined))


def _ways(stated: Any, name: str) -> Iterator[Digests]:
    """All of a list must hold, and one of a tuple."""
    if stated is None or stated == []:
        yield ()
        return
    first, *rest = stated if isinstance(stated, list) else [stated]
    heads: Iterator[Digests]
    match first:
        case dict() if name in first:
            heads = _ways(first[name], name)
        case str() if len(first) in _BY_LENGTH:
            heads = _one(_BY_LENGTH[len(first)], first)
        case tuple([kind, value]) if kind in _TYPES:
            heads = _one(kind, value)
        case tuple() if first:
            # EasyBuild reads no further in a list than its first tuple of alternatives.
            heads, rest = (way for each in first for way in _ways(each, name)), []
        case _:
            raise _RefusedError
    for head in heads:
        for tail in _ways(rest, name):
            yield head + tail


def _one(kind: str, value: Any) -> Iterator[Digests]:
    if type(value) is not (int if kind == "size" else str) or not _VALUE.fullmatch(str(value)):
        raise _RefusedError
    yield ((kind, str(value)),)


def converted(checksums: Any) -> list[Any]:
    """An easyconfig's own `checksums` as EasyBuild reads them. An extension's stay as written."""
    listed = checksums if isinstance(checksums, list | tuple | dict | str) else [checksums]
    return list(map(_converted, listed))


def _converted(stated: Any, depth: int = 0, is_in_table: bool = False) -> Any:
    """As `to_checksums` has it: only the outermost list stays one, and a tuple holds no `None`."""
    match stated:
        case None | str():
            return stated
        case dict() if not is_in_table:
            return {name: _converted(each, 0, True) for name, each in stated.items()}
        case (str(), int()):
            return tuple(stated)
        case (str(), str()):
            return tuple(stated) if depth else stated
        case list() if not depth and None not in stated:
            return [_converted(each, 1, is_in_table) for each in stated]
        case list() | tuple() if depth < 2 and None not in stated:
            return tuple(_converted(each, 2, is_in_table) for each in stated)
    return _INVALID
