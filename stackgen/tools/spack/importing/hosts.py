"""Spack's objects, as far as a package's class body and its URL methods need them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from stackgen.model.versions import Version, VersionRange
from stackgen.tools.importing.evaluator import Evaluator, HostFunction, HostObject, Scope
from stackgen.tools.importing.spack_code import string_literal


class VerbatimCall(HostObject):
    """A call of Spack's that means nothing to a recipe, kept as Python to be written again."""

    def __init__(self, evaluator: Evaluator, text: str) -> None:
        evaluator.budget.spend(len(text))
        self._evaluator = evaluator
        self.label = self.text = text

    def attribute(self, name: str) -> "VerbatimCall":
        return VerbatimCall(self._evaluator, f"{self.text}.{name}")

    def call(self, /, *args: Any, **keywords: Any) -> "VerbatimCall":
        self._evaluator.budget.weigh((args, keywords))
        return VerbatimCall(self._evaluator, spell_call(self.text, args, keywords))


def spell(value: Any) -> str:
    """Python for an evaluated value, in the style of Spack's packages."""
    match value:
        case VerbatimCall():
            return value.text
        case SpackVersion() | str():
            return string_literal(str(value))
        case HostFunction():
            return value.label if value.label != "lambda" else value.refuse()
        case list():
            return f"[{', '.join(map(spell, value))}]"
        case tuple():
            return f"({', '.join(map(spell, value))}{',' * (len(value) == 1)})"
        case dict():
            return "{" + ", ".join(f"{spell(k)}: {spell(v)}" for k, v in value.items()) + "}"
    return repr(value)


def spell_call(function: str, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> str:
    parts = [*map(spell, args), *(f"{key}={spell(value)}" for key, value in keywords.items())]
    return f"{function}({', '.join(parts)})"


class SpackVersion(HostObject):
    """Spack's `Version`."""

    label = "version"

    def __init__(self, text: object) -> None:
        if not isinstance(text, str | int | float | SpackVersion):
            raise TypeError("a version is text")
        self.text = str(text)
        self._order = Version.parse(self.text)
        release = re.sub(r"(?<=[\d._-])(alpha|beta|rc)[._-]?\d*$", "", self.text)
        self._spans = [match.span() for match in re.finditer(r"[0-9]+|[A-Za-z]+", release)]

    def attribute(self, name: str) -> Any:
        separators = {"dotted": ".", "underscored": "_", "dashed": "-", "joined": ""}
        if name in separators:
            return SpackVersion(re.sub(r"[._-]", separators[name], self.text))
        methods: dict[str, Any] = {
            "up_to": lambda count: self[:count],
            "isdevelop": lambda: self._order.is_branch,
            "is_prerelease": lambda: self._order.is_prerelease,
            "satisfies": lambda other: self._order in VersionRange.parse(_text(other)),
        }
        if name in methods:
            return HostFunction(name, methods[name])
        if name in ("string", "version"):
            return self.text if name == "string" else (tuple(self), (3,))
        return super().attribute(name)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            spans = self._spans[index]
            return SpackVersion(self.text[spans[0][0] : spans[-1][1]])
        part = self.text[slice(*self._spans[index])]
        return int(part) if part.isdigit() else part

    def __len__(self) -> int:
        return len(self._spans)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, other: object) -> bool:
        return SpackVersion(other)._order in VersionRange.parse(self.text)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SpackVersion) and self._order == other._order

    def __hash__(self) -> int:
        return hash(self._order)

    def __lt__(self, other: "SpackVersion") -> bool:
        return self._order < other._order

    def __le__(self, other: "SpackVersion") -> bool:
        return self._order <= other._order

    def __repr__(self) -> str:
        return self.text


def _text(value: object) -> str:
    if not isinstance(value, str | SpackVersion):
        raise TypeError("expected text or a version")
    return str(value).removeprefix("@")


class VersionSpec(HostObject):
    """A spec of which only the version is known."""

    label = "spec"

    def __init__(self, version: SpackVersion) -> None:
        self._version = version

    def attribute(self, name: str) -> Any:
        if name == "satisfies":
            return HostFunction(name, self.__contains__)
        return self._version if name == "version" else super().attribute(name)

    def __contains__(self, condition: object) -> bool:
        if not (isinstance(condition, str) and re.fullmatch(r"@[\w.:,=-]+", condition)):
            self.refuse()
        return Version.parse(self._version.text) in VersionRange.parse(condition[1:])


class PackageInstance(HostObject):
    """`self`: the class's own attributes and methods, and whatever else a caller knows."""

    label = "self"

    def __init__(self, members: Scope, known: Mapping[str, Any]) -> None:
        self._members = members.maps[0]
        self._known = known

    def attribute(self, name: str) -> Any:
        if name in self._known:
            return self._known[name]
        member = self._members.get(name)
        if isinstance(member, HostFunction):
            return HostFunction(
                name, lambda *args, **keywords: member.call(self, *args, **keywords)
            )
        return (
            member
            if isinstance(member, str | int | list | tuple | dict)
            else super().attribute(name)
        )
