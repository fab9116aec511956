"""The values that evaluation has besides Python's plain data."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

from stackgen.tools.importing.evaluator.limits import UnknownError


class HostObject:
    """An object of ours that an evaluated file can reach.

    The file sees `attribute`, `call` and the operators that a subclass defines, and never a real
    attribute. Whatever a subclass leaves alone has no known value.
    """

    label = "this value"

    def refuse(self, *_: object) -> NoReturn:
        raise UnknownError(f"{self.label} is known only when the file runs")

    def attribute(self, name: str) -> Any:
        raise UnknownError(f"{self.label}.{name} is known only when the file runs")

    def call(self, /, *args: Any, **keywords: Any) -> Any:
        self.refuse()

    def __bool__(self) -> bool:
        self.refuse()

    def __eq__(self, other: object) -> bool:
        self.refuse()

    def __hash__(self) -> int:
        self.refuse()

    def __iter__(self) -> Iterator[Any]:
        self.refuse()

    def __repr__(self) -> str:
        self.refuse()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class HostFunction(HostObject):
    """A function of ours, which takes and gives evaluated values."""

    def __init__(self, label: str, function: Callable[..., Any]) -> None:
        self.label = label
        self._function = function

    def call(self, /, *args: Any, **keywords: Any) -> Any:
        return self._function(*args, **keywords)


class Namespace(HostObject):
    """A module, of which only the listed members are known."""

    def __init__(self, label: str, members: Mapping[str, Any]) -> None:
        self.label = label
        self._members = members

    def attribute(self, name: str) -> Any:
        if name not in self._members:
            return super().attribute(name)
        member = self._members[name]
        if isinstance(member, LazyValue):
            return member.look_up()
        return HostFunction(f"{self.label}.{name}", member) if callable(member) else member


class LazyValue:
    """A value that is looked up only if the file uses it, so that its use can be recorded."""

    def __init__(self, look_up: Callable[[], Any]) -> None:
        self.look_up = look_up


def is_plain(value: object) -> bool:
    """Whether `value`, already weighed, is data that a recipe can hold."""
    if type(value) is str:
        return True
    if isinstance(value, dict):
        return all(map(is_plain, value)) and all(map(is_plain, value.values()))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, int)
