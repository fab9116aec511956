"""Python's operators, methods and built-in functions on plain data, each paid for first."""

import ast
import operator
import re
import string
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from stackgen.tools.importing.evaluator.limits import (
    ITEM,
    MAX_NUMBER,
    EvaluationBudget,
    LimitError,
    UnknownError,
)
from stackgen.tools.importing.evaluator.values import HostFunction, HostObject

_BINARY: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
}
_SET_METHODS = "add copy difference discard intersection union update"
_TEXT_METHODS = """capitalize casefold center count endswith find index isalnum isalpha isdigit
    islower isnumeric isupper join ljust lower lstrip partition removeprefix removesuffix replace
    rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title
    upper zfill format"""
_METHODS: dict[type, frozenset[str]] = {
    str: frozenset(_TEXT_METHODS.split()),
    list: frozenset(
        ("append", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse")
    ),
    tuple: frozenset(("count", "index")),
    dict: frozenset(("copy", "get", "items", "keys", "pop", "setdefault", "update", "values")),
    set: frozenset(_SET_METHODS.split()),
}
_CONSTANT_TIME = frozenset(("append", "add", "get", "setdefault", "extend", "update"))
_PERCENT_WIDTHS = re.compile(r"%(?:\([^)%]*\))?[-#0 +]*([\d*]*)(?:\.([\d*]*))?")


class Operations:
    """The operations of one file, all drawing on its budget."""

    def __init__(self, budget: EvaluationBudget, on_none_in_text: Callable[[], None]) -> None:
        self.budget = budget
        self._on_none_in_text = on_none_in_text

    def items(self, value: Any) -> list[Any]:
        """What a loop over `value` yields. A set is sorted, so that every run agrees."""
        if isinstance(value, set):
            self.budget.weigh(value)
            return sorted(value, key=repr)
        if not isinstance(value, HostObject):
            self.budget.spend(len(value) * ITEM)
        return list(value)

    def hashable(self, value: Any) -> Any:
        self.budget.weigh(value)
        return value

    def binary(self, op: ast.operator, left: Any, right: Any) -> Any:
        kind = type(op)
        if kind not in _BINARY:
            raise UnknownError(f"the operator {kind.__name__} is not evaluated")
        if left is None or right is None:
            self._on_none_in_text()
        if kind is ast.Mod and isinstance(left, str):
            self._pay_for_percent(left, right)
        elif kind is ast.Mult:
            for sequence, count in ((left, right), (right, left)):
                if isinstance(count, int):
                    self.budget.spend(_length(sequence) * count)
        elif kind is ast.Pow and abs(right) > MAX_NUMBER.bit_length():
            raise LimitError("a number is too large")
        elif kind is ast.Add:
            self.budget.spend(_length(left) + _length(right))
        else:
            self.budget.weigh((left, right))
        return bounded(_BINARY[kind](left, right))

    def _pay_for_percent(self, template: str, values: Any) -> None:
        size = self.budget.weigh(values)
        parts = values.values() if isinstance(values, dict) else values
        if isinstance(values, dict | tuple) and any(part is None for part in parts):
            self._on_none_in_text()
        self.budget.spend(len(template) + size * template.count("%("))
        for widths in _PERCENT_WIDTHS.findall(template):
            for width in filter(None, widths):
                if "*" in width:
                    raise UnknownError("a width given by * is not evaluated")
                self.budget.spend(int(width[:18]))

    def text(self, value: Any, spec: str = "") -> str:
        """`format(value, spec)`."""
        if value is None:
            self._on_none_in_text()
        self.budget.weigh(value)
        self.budget.spend(sum(int(width[:18]) for width in re.findall(r"[1-9]\d*", spec)))
        return str(bounded(format(value, spec)))

    def attribute(self, value: Any, name: str) -> Any:
        if isinstance(value, HostObject):
            return value.attribute(name)
        if value is None:
            self._on_none_in_text()
        if name not in _METHODS.get(type(value), ()):
            raise UnknownError(f"{type(value).__name__}.{name} is not evaluated")
        return HostFunction(name, partial(self._method, value, name))

    def _method(self, value: Any, name: str, /, *args: Any, **keywords: Any) -> Any:
        if name == "format":
            self.budget.weigh((value, args, keywords))
            return _Formatter(self).vformat(value, args, keywords)
        if name in ("join", "extend") and args:
            args = (self.items(args[0]), *args[1:])
        size = self.budget.weigh((args, keywords))
        if name not in _CONSTANT_TIME:
            self.budget.weigh(value)
        if name == "join" and args:
            self.budget.spend(len(value) * len(args[0]))
        elif name == "replace" and len(args) > 1:
            self.budget.spend(value.count(args[0]) * len(args[1]))
        elif name in ("center", "ljust", "rjust", "zfill") and args:
            self.budget.spend(args[0])
        elif name.endswith("strip"):
            self.budget.spend(len(value) * size // 256)
        result = getattr(value, name)(*args, **keywords)
        if name in ("items", "keys", "values"):
            return list(result)
        if name in ("split", "rsplit", "splitlines"):
            self.budget.spend(len(result) * ITEM)
        return result

    def builtins(self) -> dict[str, HostFunction]:
        """The built-in functions that only compute."""
        items = self.items

        def paid(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*args: Any, **keywords: Any) -> Any:
                self.budget.weigh((args, keywords))
                if "key" in keywords and function in (sorted, min, max):
                    keywords["key"] = partial(call_value, keywords["key"])
                return bounded(function(*args, **keywords))

            return call

        def numbers(*args: int) -> list[int]:
            span = range(*args)
            self.budget.step(len(span))
            return list(span)

        def total(values: Any, start: Any = 0) -> Any:
            for value in items(values):
                start = self.binary(ast.Add(), start, value)
            return start

        def apply(function: Any, *lists: Any) -> list[Any]:
            rows = zip(*map(items, lists), strict=False)
            return [call_value(function, *row) for row in rows]

        def select(function: Any, values: Any) -> list[Any]:
            test = bool if function is None else partial(call_value, function)
            return list(filter(test, items(values)))

        types = {each.__name__: each for each in (bool, dict, float, int, list, set, str, tuple)}

        def is_instance(value: Any, kinds: Any) -> bool:
            if isinstance(value, HostObject):
                value.refuse()
            listed = kinds if isinstance(kinds, tuple) else (kinds,)
            return isinstance(value, tuple(types[kind.label] for kind in listed))

        simple = (abs, all, any, bool, chr, dict, float, int, max, min, ord, repr, set, sorted)
        functions: dict[str, Callable[..., Any]] = {
            **{function.__name__: paid(function) for function in simple},
            "enumerate": lambda values, start=0: list(enumerate(items(values), start)),
            "filter": select,
            "format": self.text,
            "isinstance": is_instance,
            "len": len,
            "list": lambda values=(): items(values),
            "map": apply,
            "print": lambda *args, **keywords: None,
            "range": numbers,
            "reversed": lambda values: items(values)[::-1],
            "round": lambda number, digits=None: round(number, digits and max(digits, -18)),
            "str": lambda value="": self.text(value),
            "sum": total,
            "tuple": lambda values=(): tuple(items(values)),
            "zip": lambda *lists: list(zip(*map(items, lists), strict=False)),
        }
        return {name: HostFunction(name, function) for name, function in functions.items()}


class _Formatter(string.Formatter):
    """`str.format` without its way into the attributes of real objects."""

    def __init__(self, operations: Operations) -> None:
        self._operations = operations

    def get_field(
        self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[Any, str]:
        self._operations.budget.step()
        head, *names = field_name.split(".")
        value, used = super().get_field(head, args, kwargs)
        for name in names:
            value = self._operations.attribute(value, name)
        return value, used

    def format_field(self, value: Any, format_spec: str) -> str:
        return self._operations.text(value, format_spec)


def call_value(function: Any, /, *args: Any, **keywords: Any) -> Any:
    """Call an evaluated value. Only our own objects can be called."""
    if not isinstance(function, HostObject):
        raise TypeError(f"'{type(function).__name__}' object is not callable")
    return function.call(*args, **keywords)


def bounded(value: Any) -> Any:
    """`value`, unless it is too large a number, or nothing that a file of text can hold."""
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        raise LimitError("a number is too large")
    if isinstance(value, str) and not value.isascii() and re.search("[\ud800-\udfff]", value):
        raise UnknownError("a text is not valid Unicode")
    if isinstance(value, complex | bytes) or value is ...:
        raise UnknownError(f"a value of type {type(value).__name__} is not evaluated")
    return value


def _length(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    return len(value) * ITEM if isinstance(value, list | tuple) else 0
