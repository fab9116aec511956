"""The specs of a `spack.yaml`, with its definitions and matrices written out."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.model.spec import Spec
from stackgen.model.versions import VersionRange
from stackgen.resolve.conditions import has_setting

MOST_SPECS = 10_000
_REFERENCE = re.compile(r"\$([%^]?)(\S+)")
_OWN_PART = re.compile(r"([^%^]*)([^^]*)(.*)", re.DOTALL)


class SpecLists:
    """Each method raises `InputError` for what it cannot write out."""

    def __init__(self) -> None:
        self._defined: dict[str, list[str]] = {}

    def define(self, definition: Any, path: FieldPath) -> None:
        if not isinstance(definition, dict):
            raise _refusal(path, "expected a name with a list")
        if "when" in definition:
            message = "`when` is Python, which stackgen does not run"
            raise _refusal((*path, "when"), message, "keep the definition that holds for this site")
        for name, entries in definition.items():
            own = self.expand(entries, (*path, name))
            self._defined[name] = _limited([*self._defined.get(name, ()), *own], path)

    def expand(self, entries: Any, path: FieldPath) -> list[str]:
        if not isinstance(entries := entries or [], list):
            raise _refusal(path, "expected a list of specs")
        found: list[str] = []
        for index, entry in enumerate(entries):
            _limited(found := [*found, *self._entry(entry, (*path, index))], path)
        return found

    def _entry(self, entry: Any, path: FieldPath) -> Iterator[str]:
        if isinstance(entry, dict) and list(entry.values()) == [""] and "@" in next(iter(entry)):
            entry = f"{next(iter(entry))}:"
        if isinstance(entry, str) and (reference := _REFERENCE.fullmatch(entry)):
            if reference[2] not in self._defined:
                raise _refusal(path, f'no definition named "{reference[2]}" comes before this')
            yield from (reference[1] + each for each in self._defined[reference[2]])
        elif isinstance(entry, str):
            yield " ".join(entry.split())
        elif (
            isinstance(entry, dict) and "matrix" in entry and entry.keys() <= {"matrix", "exclude"}
        ):
            yield from self._matrix(entry, path)
        else:
            keys = (
                ", ".join(sorted(entry.keys() - {"matrix"})) if isinstance(entry, dict) else "this"
            )
            raise _refusal(path, f"{keys} cannot be honoured: expected a spec or a matrix")

    def _matrix(self, entry: dict[str, Any], path: FieldPath) -> Iterator[str]:
        if not isinstance(entry["matrix"], list):
            raise _refusal((*path, "matrix"), "expected a list of lists")
        rows = [self.expand(row, (*path, "matrix", n)) for n, row in enumerate(entry["matrix"])]
        if math.prod(map(len, rows)) > MOST_SPECS:
            raise _refusal(path, f"this has more than the limit of {MOST_SPECS} specs")
        excluded = self.expand(entry.get("exclude"), (*path, "exclude"))
        for text in map(_joined, product(*rows)):
            try:
                if not any(_satisfies(Spec.parse(text), Spec.parse(each)) for each in excluded):
                    yield text
            except ValueError as error:
                message = f'`exclude` cannot be decided for "{text}": {error}'
                raise _refusal((*path, "exclude"), message, "list the specs one by one") from None


def _joined(pieces: Sequence[str]) -> str:
    """The name comes first, and every variant before any compiler or dependency."""
    named_first = sorted(pieces, key=lambda each: not re.match(r"[\w-]+(?![\w-]*[=:])", each))
    parts = [match.groups() for match in map(_OWN_PART.fullmatch, named_first) if match]
    words = (part.strip() for column in zip(*parts, strict=True) for part in column)
    return " ".join(filter(None, words)).replace(" @", "@")


def _satisfies(spec: Spec, wanted: Spec) -> bool:
    """As Spack has it for abstract specs: all that `wanted` asks is stated."""
    own, pins = dict(spec.variants), {each.name: each for each in spec.dependencies}
    return (
        wanted.name in ("", spec.name)
        and _within(spec.versions, wanted.versions)
        and all(has_setting(own.get(name), setting) for name, setting in wanted.variants)
        and set(wanted.machine) <= set(spec.machine)
        and (
            not wanted.compiler
            or bool(spec.compiler and _satisfies(spec.compiler, wanted.compiler))
        )
        and all(x.name in pins and _satisfies(pins[x.name], x) for x in wanted.dependencies)
    )


def _within(own: VersionRange | None, wanted: VersionRange | None) -> bool:
    if not wanted or own == wanted:
        return True
    if own and not own.single:
        raise ValueError("it has a range of versions")
    return bool(own and own.single and own.single in wanted)


def _limited(specs: list[str], path: FieldPath) -> list[str]:
    if len(specs) > MOST_SPECS:
        raise _refusal(path, f"this has more than the limit of {MOST_SPECS} specs")
    return specs


def _refusal(path: FieldPath, message: str, remedy: str = "") -> InputError:
    return InputError(Problem(message, path=path, remedy=remedy))
