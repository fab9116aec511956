"""Turns what an argument method returns, or the variables that a method sets, into cases."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.options import OptionCase
from stackgen.model.spec import spell_variant
from stackgen.model.text import Text
from stackgen.systems import BuildSystem
from stackgen.tools.importing.evaluator import HostFunction, UnknownError, call_value
from stackgen.tools.importing.options import option_of
from stackgen.tools.importing.versioning import when
from stackgen.tools.spack.importing.architectures import Architectures
from stackgen.tools.spack.importing.branching import Guard, KeyedValue
from stackgen.tools.spack.importing.choices import RUNS_TESTS, VariantChoices
from stackgen.tools.spack.importing.specs import OwnSpec
from stackgen.tools.spack.importing.symbols import Prefix, marked, string_of, text_of

_SWITCH = OptionCase.model_construct()
_VERBS = {"enable_or_disable": ("enable", "disable"), "with_or_without": ("with", "without")}


@dataclass(frozen=True, eq=False, repr=False)
class DefinedOption(KeyedValue):
    """What `define` and its like give: an option's name, and one key of its case."""

    name: str
    kind: str
    value: str
    label = "an option"


@dataclass(frozen=True)
class TracedCase:
    name: str
    value: Any
    guard: Guard


class OptionHelpers:
    """The methods with which Spack's base classes spell options."""

    def __init__(self, spec: OwnSpec, methods: Iterable[str]) -> None:
        self._spec, self._methods = spec, set(methods)

    def functions(self, names: Iterable[str]) -> dict[str, HostFunction]:
        return {name: HostFunction(name, getattr(self, name)) for name in names}

    def define(self, name: Any, value: Any) -> DefinedOption:
        if isinstance(value, bool):
            return DefinedOption(string_of(name), "value", "ON" if value else "OFF")
        items = value if isinstance(value, list | tuple | Architectures) else [value]
        return DefinedOption(string_of(name), "value", ";".join(map(string_of, items)))

    def define_from_variant(self, name: str, variant: str | None = None) -> DefinedOption | str:
        variant = variant or name.lower()
        if self._spec.default and PLATFORM_OF_VARIANT.get(variant) in self._spec.choices.gpus:
            return DefinedOption(name, "variant", variant)
        if variant not in self._spec.choices.variants:
            raise KeyError(variant)
        if self._spec.is_the_recipes(variant):
            return DefinedOption(name, "variant", variant)
        is_there = self._spec.has_variant(variant)
        return self.define(name, self._spec.value(variant)) if is_there else ""

    def enable_or_disable(self, *args: Any, **keywords: Any) -> list[Any]:
        return self._switches("enable_or_disable", *args, **keywords)

    def with_or_without(self, *args: Any, **keywords: Any) -> list[Any]:
        return self._switches("with_or_without", *args, **keywords)

    def _switches(
        self, method: str, name: str, activation_value: Any = None, variant: str | None = None
    ) -> list[Any]:
        spec, variant, (on, off) = self._spec, variant or name, _VERBS[method]
        definition = spec.choices.only_definition(variant)
        if not definition or any(each.startswith(f"{method}_") for each in self._methods):
            raise UnknownError(f"only Spack can tell the switches for {variant}")
        is_boolean = isinstance(definition.default, bool) and not definition.values
        if not (is_boolean or definition.values):
            raise UnknownError(f"only Spack can tell the values of {variant}")
        if activation_value is None and spec.is_the_recipes(variant):
            option = (name, "variant") if is_boolean else ("{value}", "each")
            return [DefinedOption(f"{on}-{option[0]}", option[1], variant)]
        if not spec.has_variant(variant):
            return []
        switches = []
        for word in definition.values or [name]:
            if not spec.ask(spell_variant(variant, is_boolean or (word,))):
                switches.append(f"--{off}-{word}")
                continue
            value = activation_value
            if isinstance(value, str) and value == "prefix":
                value = Prefix(marked(f"{word}.prefix"))
            elif value is not None:
                value = call_value(value, word)
            is_bare = value is None or (isinstance(value, str) and not value)
            switches.append(f"--{on}-{word}" + ("" if is_bare else f"={string_of(value)}"))
        return switches


def cases_of(
    arguments: Iterable[tuple[Any, Guard]], system: BuildSystem, subdir: str
) -> Iterator[TracedCase]:
    """An option's case for each of a build system's arguments."""
    for item, guard in arguments:
        if isinstance(item, DefinedOption):
            value = str(text_of(item.value, subdir))
            yield TracedCase(
                item.name, value if item.kind == "value" else {item.kind: value}, guard
            )
        elif string_of(item):
            if not (option := option_of(system, text_of(item, subdir))):
                raise UnknownError("an argument is not an option")
            yield TracedCase(option[0], str(option[1]), guard)


def with_switches(
    cases: Sequence[TracedCase], system: BuildSystem, choices: VariantChoices
) -> list[TracedCase]:
    """`cases`, with a switch in place of each two that differ only in being on and off."""
    merged: list[TracedCase] = []
    for case in cases:
        switch = _switch(merged[-1], case, system, choices) if merged else None
        if switch:
            merged.pop()
        merged.append(switch or case)
    return merged


def _switch(
    on: TracedCase, off: TracedCase, system: BuildSystem, choices: VariantChoices
) -> TracedCase | None:
    if not (on.guard and isinstance(on.value, str) and isinstance(off.value, str)):
        return None
    *around, (question, answer) = on.guard
    if not answer or off.guard != (*around, (question, False)):
        return None
    if question == RUNS_TESTS:
        value = {"follows": "tests"}
    elif question.startswith("+") and choices.is_always_there(question[1:]):
        value = {"variant": question[1:]}
    else:
        return None
    spelled = [system.assignment(each.name, Text.parse(each.value)) for each in (on, off)]
    if spelled == [system.switch(on.name, _SWITCH, state) for state in (True, False)]:
        return TracedCase(on.name, value, tuple(around))
    if on.name == off.name and on.value and off.value and "{" not in on.value + off.value:
        return TracedCase(on.name, {**value, "on": on.value, "off": off.value}, tuple(around))
    return None


def table_of(
    cases: Sequence[TracedCase], choices: VariantChoices, last_wins: bool
) -> dict[str, Any]:
    """By name, the cases of which a recipe takes the first that holds.

    Two of one name must never hold together, unless the `last_wins`.
    """
    by_name: dict[str, list[TracedCase]] = {}
    for index, case in enumerate(cases):
        rivals = by_name.setdefault(case.name, [])
        overlaps = not all(choices.exclude(case.guard, each.guard) for each in rivals)
        if (overlaps and not last_wins) or (rivals and _overtakes(cases, index, choices)):
            raise UnknownError(f"{case.name} is set in ways that may overlap")
        rivals.insert(0 if overlaps else len(rivals), case)
    table = {}
    for name, listed in by_name.items():
        entries = []
        for index, case in enumerate(listed):
            earlier = [each.guard for each in listed[:index]]
            if not _is_covered(case.guard, earlier):
                conditions = choices.conditions(_loosened(case.guard, earlier))
                entries += [when(case.value, condition, "value") for condition in conditions]
        if entries:
            table[name] = entries[0] if len(entries) == 1 else entries
    return table


def _feature(name: str) -> Hashable:
    return re.sub(r"^-*(enable|disable|with|without)-|:\w+$", "", name)


def _overtakes(cases: Sequence[TracedCase], index: int, choices: VariantChoices) -> bool:
    """Whether a case, by joining its name's first, would come before one that it should undo."""
    case = cases[index]
    first = next(number for number, each in enumerate(cases) if each.name == case.name)
    return any(
        each.name != case.name
        and _feature(each.name) == _feature(case.name)
        and not choices.exclude(case.guard, each.guard)
        for each in cases[first:index]
    )


def _loosened(guard: Guard, earlier: Sequence[Guard]) -> Guard:
    """`guard` without the parts that the `earlier` cases make needless."""
    for question, answer in reversed(guard):
        rest = tuple(each for each in guard if each[0] != question)
        if _is_covered((*rest, (question, not answer)), earlier):
            guard = rest
    return guard


def _is_covered(guard: Guard, others: Sequence[Guard]) -> bool:
    """Whether one of `others` holds wherever `guard` does."""
    live = [other for other in others if not any((q, not a) in guard for q, a in other)]
    unsettled = [[each for each in other if each not in guard] for other in live]
    if not unsettled or [] in unsettled:
        return bool(unsettled)
    question = unsettled[0][0][0]
    return all(_is_covered((*guard, (question, answer)), live) for answer in (True, False))
