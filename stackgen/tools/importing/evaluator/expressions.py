"""The value of an expression, from its syntax tree."""

import ast
import operator
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from stackgen.tools.importing.evaluator.limits import EvaluationBudget, UnknownError
from stackgen.tools.importing.evaluator.machine import ReadOnlyEnviron
from stackgen.tools.importing.evaluator.operations import Operations, bounded, call_value
from stackgen.tools.importing.evaluator.values import HostObject, LazyValue

Scope = ChainMap[str, Any]

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}
_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.Not: operator.not_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}


class UnknownValue:
    """What a name holds after a statement that would have changed it could not be evaluated."""

    def __init__(self, reason: str, *known: Any) -> None:
        self.reason = reason
        self.known = known
        """The value without that change, if there is one."""


class ExpressionEvaluator:
    """Evaluates the expressions of one file. Each `_Name` method handles that kind of node."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.budget = EvaluationBudget()
        self.environment = ReadOnlyEnviron(variables)
        self.operations = Operations(self.budget, self.environment.refuse_missing)
        self.names_read: set[str] = set()

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.budget.step()
        if type(node) is ast.Constant:
            simple = type(node.value) is str and node.value.isascii()
            return node.value if simple else bounded(node.value)
        handler = getattr(self, "_" + type(node).__name__, None)
        if handler is None:
            raise UnknownError(f"a {type(node).__name__} expression is not evaluated")
        return handler(node, scope)

    def values(self, nodes: Sequence[ast.expr], scope: Scope) -> list[Any]:
        found = []
        for node in nodes:
            if type(node) is ast.Starred:
                found += self.operations.items(self.value(node.value, scope))
            else:
                found.append(self.value(node, scope))
        return found

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name():
                scope[target.id] = value
            case ast.Subscript():
                whole, key = self.place(target, scope)
                whole[key] = self.operations.items(value) if isinstance(key, slice) else value
            case ast.Tuple() | ast.List():
                self._unpack(target.elts, self.operations.items(value), scope)
            case _:
                raise UnknownError("an assignment to an attribute is not evaluated")

    def place(self, target: ast.Subscript, scope: Scope) -> tuple[Any, Any]:
        """The container and the key that `target` would change."""
        whole = self.value(target.value, scope)
        if isinstance(whole, HostObject):
            raise UnknownError(f"a change to {whole.label} is not evaluated")
        self.budget.spend(len(whole))
        return whole, self.operations.hashable(self.value(target.slice, scope))

    def _unpack(self, targets: list[ast.expr], values: list[Any], scope: Scope) -> None:
        for index, target in enumerate(targets):
            if isinstance(target, ast.Starred):
                end = len(values) - (len(targets) - index - 1)
                values[index:end] = [values[index:end]]
        if len(values) != len(targets):
            raise ValueError(f"{len(values)} values to unpack into {len(targets)} names")
        for target, value in zip(targets, values, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, value, scope)

    def _Name(self, node: ast.Name, scope: Scope) -> Any:
        self.names_read.add(node.id)
        for names in scope.maps:
            if node.id in names:
                value = names[node.id]
                if isinstance(value, UnknownValue):
                    raise UnknownError(value.reason)
                return value.look_up() if isinstance(value, LazyValue) else value
        raise UnknownError(f"{node.id} is not defined, or is not evaluated")

    def _NamedExpr(self, node: ast.NamedExpr, scope: Scope) -> Any:
        scope[node.target.id] = value = self.value(node.value, scope)
        return value

    def _List(self, node: ast.List, scope: Scope) -> list[Any]:
        return self.values(node.elts, scope)

    def _Tuple(self, node: ast.Tuple, scope: Scope) -> tuple[Any, ...]:
        return tuple(self.values(node.elts, scope))

    def _Set(self, node: ast.Set, scope: Scope) -> set[Any]:
        return set(self.operations.hashable(self.values(node.elts, scope)))

    def _Dict(self, node: ast.Dict, scope: Scope) -> dict[Any, Any]:
        found: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                found.update(self.operations.hashable(self.value(value, scope)))
            else:
                found[self.operations.hashable(self.value(key, scope))] = self.value(value, scope)
        return found

    def _JoinedStr(self, node: ast.JoinedStr, scope: Scope) -> str:
        return "".join(self.operations.hashable(self.values(node.values, scope)))

    def _FormattedValue(self, node: ast.FormattedValue, scope: Scope) -> str:
        value = self.value(node.value, scope)
        if node.conversion in _CONVERSIONS:
            value = _CONVERSIONS[node.conversion](self.operations.hashable(value))
        spec = self.value(node.format_spec, scope) if node.format_spec else ""
        return self.operations.text(value, spec)

    def _BinOp(self, node: ast.BinOp, scope: Scope) -> Any:
        left, right = self.value(node.left, scope), self.value(node.right, scope)
        return self.operations.binary(node.op, left, right)

    def _UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> Any:
        return _UNARY[type(node.op)](self.value(node.operand, scope))

    def _BoolOp(self, node: ast.BoolOp, scope: Scope) -> Any:
        for part in node.values[:-1]:
            value = self.value(part, scope)
            if bool(value) == isinstance(node.op, ast.Or):
                return value
        return self.value(node.values[-1], scope)

    def _Compare(self, node: ast.Compare, scope: Scope) -> Any:
        left = self.value(node.left, scope)
        for op, part in zip(node.ops, node.comparators, strict=True):
            right = self.value(part, scope)
            self.budget.weigh((left, right))
            if not _COMPARISONS[type(op)](left, right):
                return False
            left = right
        return True

    def _IfExp(self, node: ast.IfExp, scope: Scope) -> Any:
        return self.value(node.body if self.value(node.test, scope) else node.orelse, scope)

    def _Attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        return self.operations.attribute(self.value(node.value, scope), node.attr)

    def _Subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        whole, key = self.value(node.value, scope), self.value(node.slice, scope)
        if whole is None:
            self.environment.refuse_missing()
        self.budget.weigh(whole if isinstance(key, slice) else key)
        return whole[key]

    def _Slice(self, node: ast.Slice, scope: Scope) -> slice:
        ends = [part and self.value(part, scope) for part in (node.lower, node.upper, node.step)]
        if not all(end is None or isinstance(end, int) for end in ends):
            raise TypeError("slice indices must be integers")
        return slice(*ends)

    def _Call(self, node: ast.Call, scope: Scope) -> Any:
        function = self.value(node.func, scope)
        args = self.values(node.args, scope)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            keywords.update(
                {keyword.arg: value} if keyword.arg else self.operations.hashable(value)
            )
        return call_value(function, *args, **keywords)

    def _turns(self, loops: Sequence[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if not loops:
            yield scope
            return
        for item in self.operations.items(self.value(loops[0].iter, scope)):
            self.budget.step()
            self.assign(loops[0].target, item, scope)
            if all(self.value(test, scope) for test in loops[0].ifs):
                yield from self._turns(loops[1:], scope)

    def _ListComp(self, node: ast.ListComp | ast.SetComp, scope: Scope) -> list[Any]:
        turns = self._turns(node.generators, scope.new_child())
        return [self.value(node.elt, inner) for inner in turns]

    _GeneratorExp = _ListComp

    def _SetComp(self, node: ast.SetComp, scope: Scope) -> set[Any]:
        return set(self.operations.hashable(self._ListComp(node, scope)))

    def _DictComp(self, node: ast.DictComp, scope: Scope) -> dict[Any, Any]:
        return {
            self.operations.hashable(self.value(node.key, inner)): self.value(node.value, inner)
            for inner in self._turns(node.generators, scope.new_child())
        }
