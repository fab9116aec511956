"""Turns simple argument and environment methods into options and variables.

Both branches of an `if` on the spec are evaluated, and what each adds gets its condition. A method
that does anything else raises `UnknownError`, and stays Python.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from stackgen.systems import BuildSystem
from stackgen.tools.importing.evaluator import (
    Doubt,
    Evaluator,
    Function,
    Host,
    Namespace,
    Scope,
    UnknownError,
)
from stackgen.tools.importing.options import option_of
from stackgen.tools.importing.versioning import when
from stackgen.tools.spack.importing.conditions import conjunction, flag_of
from stackgen.tools.spack.importing.hosts import Instance
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.symbols import (
    MARK,
    Option,
    SpecSymbol,
    Test,
    self_members,
    text_of,
)

Cases = dict[str, list[Any]]

_SETTERS = ("set", "prepend_path")


@dataclass(frozen=True, eq=False, repr=False)
class _Branch(Host):
    """Something that was added under `if`, or with `holds` false, under its `else`."""

    item: Any
    condition: str
    holds: bool


class _Branching(Evaluator):
    """Evaluates a method for every spec at once."""

    changes: list[Any]
    """What the method does to its environment, which is watched like its own lists."""

    def _If(self, node: ast.If, scope: Scope) -> None:
        test = self.value(node.test, scope)
        if not isinstance(test, Test):
            self.run(node.body if test else node.orelse, scope)
            return
        if any(isinstance(each, ast.Return | ast.Break | ast.Continue) for each in ast.walk(node)):
            raise UnknownError("a branch leaves early")
        for body, holds in ((node.body, True), (node.orelse, False)):
            before = dict(scope.maps[0])
            watched = (*before.values(), self.changes)
            lists = {id(each): (each, each[:]) for each in watched if type(each) is list}
            if any(type(each) in (dict, set) for each in watched):
                raise UnknownError("a branch may change a table")
            self.budget.step(sum(len(old) for _, old in lists.values()))
            self.run(body, scope)
            for name, value in scope.maps[0].items():
                if before.get(name) is not value:
                    scope[name] = Doubt(f"{name} depends on the spec")
            for now, old in lists.values():
                if len(now) < len(old) or any(a is not b for a, b in zip(now, old, strict=False)):
                    raise UnknownError("a branch does more than add arguments")
                now[len(old) :] = [_Branch(item, test.condition, holds) for item in now[len(old) :]]

    def _Compare(self, node: ast.Compare, scope: Scope) -> Any:
        left, right = self.values([node.left, node.comparators[0]], scope)
        if isinstance(right, SpecSymbol) and len(node.ops) == 1:
            if isinstance(node.ops[0], ast.In):
                return right.test(left)
            if isinstance(node.ops[0], ast.NotIn):
                return right.test(left).negated()
        self._refuse_symbols((left, right))
        return super()._Compare(node, scope)

    def _UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> Any:
        operand = self.value(node.operand, scope)
        if isinstance(operand, Test) and isinstance(node.op, ast.Not):
            return operand.negated()
        return super()._UnaryOp(node, scope)

    def _BoolOp(self, node: ast.BoolOp, scope: Scope) -> Any:
        tests = self.values(node.values, scope)
        if isinstance(node.op, ast.And) and all(isinstance(test, Test) for test in tests):
            return Test(conjunction(test.condition for test in tests))
        raise UnknownError("a recipe has no `or`")

    def _Attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        value = self.value(node.value, scope)
        if isinstance(value, str) and node.attr not in ("format", "join"):
            self._refuse_symbols(value)
        if isinstance(value, Namespace) and node.attr not in ("path", "join", *_SETTERS):
            value.refuse()
        return self.operations.attribute(value, node.attr)

    def _Subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        if not isinstance(whole := self.value(node.value, scope), SpecSymbol):
            self._refuse_symbols(whole)
        return super()._Subscript(node, scope)

    def _refuse_symbols(self, value: Any) -> None:
        self.budget.weigh(value)
        if ascii(MARK)[1:-1] in ascii(value):
            raise UnknownError("a prefix is known only at build time")


def _call(
    file: PackageFile,
    node: ast.FunctionDef,
    members: dict[str, Any],
    changes: list[Any],
    *args: Any,
) -> Any:
    evaluator = _Branching(file.path, {})
    evaluator.budget = evaluator.operations.budget = file.evaluator.budget
    evaluator.changes = changes
    if node.decorator_list or len(file.methods(node.name)) > 1:
        raise UnknownError("the method has several forms")
    # Only the class's data is visible: its other methods know nothing of branches.
    data = {name: v for name, v in file.scope.maps[0].items() if isinstance(v, str | tuple)}
    this = Instance(file.scope.new_child(data), members)
    module = file.scope.parents.new_child()
    module.update({name: Doubt(name) for name, v in module.maps[1].items() if type(v) is Function})
    with evaluator.guard():
        return evaluator.function(node, module).call(this, *args)


def _unwrap(item: Any) -> tuple[Any, list[str], list[str]]:
    """An item, its conditions, and the conditions of the cases that must come before it."""
    conditions: list[str] = []
    earlier = []
    while isinstance(item, _Branch):
        if item.holds:
            conditions.append(item.condition)
        elif flag_of(item.condition):
            conditions.append(Test(item.condition).negated().condition)
        else:
            earlier.append(conjunction([*conditions, item.condition]))
        item = item.item
    return item, conditions, earlier


def _add(table: Cases, name: str, case: Any, conditions: list[str], earlier: list[str]) -> None:
    """Add a case, provided that the first one that holds is the only one that Python would take."""
    cases = table.setdefault(name, [])
    present = [each.get("when", "") if isinstance(each, dict) else "" for each in cases]
    flags = {flag for condition in conditions if (flag := flag_of(condition))}
    opposites = {("~" if state else "+") + variant for variant, state in flags}
    rivals = {each for each in present if opposites.isdisjoint(each.split())}
    if rivals != set(earlier) or (isinstance(case, list) and (conditions or cases)):
        raise UnknownError(f"{name} is set in ways that may overlap")
    cases += case if isinstance(case, list) else [when(case, conjunction(conditions), "value")]


def _simplified(table: Cases) -> Iterator[tuple[str, Any]]:
    for name, cases in table.items():
        match cases:
            case [{"value": "ON", "when": on}, {"value": "OFF", "when": off}] if (
                (flag := flag_of(on)) and flag[1] and off == f"~{flag[0]}"
            ):
                yield name, {"variant": flag[0]}
            case [only]:
                yield name, only
            case _:
                yield name, cases


def options_of(
    file: PackageFile, node: ast.FunctionDef, system: BuildSystem, variants: dict[str, Any]
) -> dict[str, Any]:
    """The options that `cmake_args`, `configure_args` or `meson_args` gives."""
    arguments = _call(file, node, self_members(system.spack_helpers, variants), [])
    if not isinstance(arguments, list | tuple):
        raise UnknownError("it returns no list")
    table: Cases = {}
    with file.evaluator.guard():
        for argument in arguments:
            item, conditions, earlier = _unwrap(argument)
            if not isinstance(item, Option):
                if not (option := option_of(system, text_of(item))):
                    raise UnknownError("an argument is not an option")
                item = Option(option[0], str(option[1]))
            _add(table, item.name, item.case, conditions, earlier)
    return dict(_simplified(table))


def environment_of(
    file: PackageFile, node: ast.FunctionDef
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The variables that a `setup_*_environment` sets, and the own folders that it prepends."""
    changes: list[Any] = []
    setters = {
        verb: lambda name, value, verb=verb: changes.append((verb, name, text_of(value)))
        for verb in _SETTERS
    }
    _call(file, node, self_members((), {}), changes, Namespace("env", setters))
    variables: Cases = {}
    paths: Cases = {}
    with file.evaluator.guard():
        for change in changes:
            (verb, name, text), conditions, earlier = _unwrap(change)
            folder = str(text).removeprefix("{prefix}")
            if verb == "set":
                _add(variables, name, str(text), conditions, earlier)
            elif folder[:1] in ("", "/") and folder != str(text) and not earlier:
                entry = when(folder.lstrip("/") or ".", conjunction(conditions), "path")
                paths.setdefault(name, []).append(entry)
            else:
                raise UnknownError("a folder is outside the installation")
    return {
        name: cases[0] if len(cases) == 1 else cases for name, cases in variables.items()
    }, paths
