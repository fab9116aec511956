"""Stand-ins for what a package's methods learn only at build time: the spec and the prefixes."""

import re
from dataclasses import dataclass
from typing import Any

from stackgen.model.text import Placeholder, Text
from stackgen.tools.importing.evaluator import Function, Host, UnknownError
from stackgen.tools.spack.importing.conditions import flag_of

MARK = "\ue000"
"""Encloses a placeholder in evaluated text."""

_TRUE_METHODS = ("format", "join", "libs", "lower", "replace", "split", "strip", "upper")


def text_of(value: Any) -> Text:
    """Evaluated text, with its placeholders."""
    if not isinstance(value, str | int | Symbol) or isinstance(value, bool):
        raise UnknownError("this value is not text")
    pieces = str(value).split(MARK)
    return Text.of(*(Placeholder.parse(p) if n % 2 else p for n, p in enumerate(pieces)))


class Symbol(Host):
    """Text that is known only at build time. It can be joined to other text, and nothing more."""

    def __init__(self, placeholder: str, rest: str = "") -> None:
        self.label, self._rest = placeholder, rest

    def __repr__(self) -> str:
        return f"{MARK}{self.label}{MARK}{self._rest}"

    def __add__(self, other: Any) -> Any:
        return str(self) + (str(other) if isinstance(other, Symbol) else other)

    def __radd__(self, other: Any) -> Any:
        return other + str(self)


class Prefix(Symbol):
    """Spack's `Prefix`, of which every attribute is a subfolder."""

    def attribute(self, name: str) -> Any:
        if name in _TRUE_METHODS:
            self.refuse()
        return Prefix(self.label, f"{self._rest}/{name}")


@dataclass(frozen=True, eq=False, repr=False)
class Test(Host):
    """Whether the spec meets a condition."""

    condition: str
    label = "a condition"

    def negated(self) -> "Test":
        flag = flag_of(self.condition)
        if not flag:
            self.refuse()
        return Test(("~" if flag[1] else "+") + flag[0])


class RunTests(Host):
    label = "self.run_tests"


@dataclass(frozen=True, eq=False, repr=False)
class Option(Host):
    """What `define` and its like give: an option's name, and one case of it."""

    name: str
    case: Any
    label = "an option"


class SpecSymbol(Host):
    """The spec of the package, or with `name` that of a dependency."""

    label = "spec"

    def __init__(self, name: str = "") -> None:
        self._start = f"{name}." if name else ""

    def test(self, condition: Any) -> Test:
        if self._start or not isinstance(condition, str) or not condition.strip():
            self.refuse()
        return Test(condition)

    def attribute(self, name: str) -> Any:
        if name == "satisfies":
            return Function(name, self.test)
        if name in ("prefix", "version"):
            return (Prefix if name == "prefix" else Symbol)(self._start + name)
        return super().attribute(name)

    def __getitem__(self, name: Any) -> "SpecSymbol":
        if not (isinstance(name, str) and re.fullmatch(r"[a-z0-9-]+", name)):
            self.refuse()
        return SpecSymbol(name)

    def __contains__(self, condition: Any) -> bool:
        self.refuse()


def self_members(helpers: tuple[str, ...], variants: dict[str, Any]) -> dict[str, Any]:
    """What `self` offers in the methods of a package with these on/off and other variants."""

    def define(name: str, value: Any) -> Option:
        if isinstance(value, RunTests):
            return Option(name, {"follows": "tests"})
        if isinstance(value, Test):
            flag = flag_of(value.condition)
            if flag and flag[1]:
                return Option(name, {"variant": flag[0]})
            return Option(name, [{"value": "ON", "when": value.condition}, "OFF"])
        if isinstance(value, bool):
            return Option(name, "ON" if value else "OFF")
        items = value if isinstance(value, list | tuple) else [value]
        return Option(name, ";".join(str(text_of(item)) for item in items))

    def from_variant(name: str, variant: str | None = None) -> Option:
        return Option(name, {"variant": variant or name.lower()})

    def switch(verb: str, name: str, variant: str | None = None) -> list[Option]:
        variant = variant or name
        if "values" in variants[variant]:
            return [Option(f"{verb}-{{value}}", {"each": variant})]
        return [Option(f"{verb}-{name}", {"variant": variant})]

    functions: dict[str, Any] = {
        "define": define,
        "define_from_variant": from_variant,
        "enable_or_disable": lambda name, *, variant=None: switch("enable", name, variant),
        "with_or_without": lambda name, *, variant=None: switch("with", name, variant),
    }
    return {
        **{name: Function(name, functions[name]) for name in helpers},
        "spec": SpecSymbol(),
        "prefix": Prefix("prefix"),
        "version": Symbol("version"),
        "run_tests": RunTests(),
    }
