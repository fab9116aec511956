"""Evaluates a method for every spec at once.

A question about the spec has no answer yet, so the statement that asks it is evaluated twice, once
for each answer, and the two outcomes are merged. What only one of them put into a list gets a
guard, and a variable that differs keeps both values. Whoever looks at either later asks the same
question again. Where outcomes cannot be merged, as after a `return`, the enclosing statement is
evaluated twice instead. No branch is ever guessed.
"""

import ast
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

from stackgen.tools.importing.evaluator import (
    Evaluator,
    HostObject,
    Jump,
    Scope,
    UnknownError,
    UnknownValue,
)

Guard = tuple[tuple[str, bool], ...]
"""Questions about the spec, each with the answer under which something happens."""

MAX_FORKS = 400

_TAKE_GUARDED_ARGUMENTS = ("make", "configure")

_Contents = dict[int, tuple[Any, Any]]
"""By identity, lists, dicts and sets with a copy of what they held."""


class KeyedValue(HostObject):
    """A value of ours that is the same as any other with its `key`."""

    @property
    def key(self) -> Hashable:
        return (type(self), *map(_key, vars(self).values()))


@dataclass(frozen=True, eq=False, repr=False)
class _Guarded(KeyedValue):
    item: Any
    guard: Guard


@dataclass(frozen=True, eq=False)
class _Either:
    """A variable's two values."""

    question: str
    yes: Any
    no: Any


class _Fork(Exception):
    def __init__(self, question: str) -> None:
        self.question = question


def guarded(item: Any, guard: Guard) -> Any:
    return _Guarded(item, guard) if guard else item


def unguarded(item: Any) -> tuple[Any, Guard]:
    return (item.item, item.guard) if isinstance(item, _Guarded) else (item, ())


class BranchExplorer(Evaluator):
    """`answer` settles the questions that it can, and gives None for the others."""

    def __init__(self, path: Path, answer: Callable[[str], bool | None]) -> None:
        super().__init__(path, {})
        self.effects: list[Any] = []
        """What the method has done, in order. Each may be guarded."""
        self.called: set[ast.AST] = set()
        """The expressions that are called where they stand."""
        self._answer = answer
        self._assumed: dict[str, bool] = {}
        self._journals: list[_Contents] = []
        self._passed_on: set[ast.AST] = set()
        self._forks = 0

    def ask(self, question: str) -> bool:
        answer = self._assumed.get(question)
        if answer is None and (answer := self._answer(question)) is None:
            raise _Fork(question)
        return answer

    def trace(self, action: Callable[[], object]) -> list[tuple[Any, Guard]]:
        """The effects of `action`, each with its guard."""
        self.effects, self._forks = [], 0
        with self.guard():
            self.both_ways(action, self.new_scope())
        return list(map(unguarded, self.effects))

    def function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Any:
        self._passed_on.update(_only_passed_on(node))
        self.called.update(each.func for each in ast.walk(node) if isinstance(each, ast.Call))
        return super().function(node, scope)

    def run(self, nodes: Any, scope: Scope) -> None:
        for node in nodes:
            self.both_ways(partial(super().run, [node], scope), scope)

    def both_ways(self, step: Callable[[], object], scope: Scope, *lists: list[Any]) -> None:
        """Do `step`, under each answer to what it asks. It may add to `lists`."""
        names = scope.maps[0]
        journal: _Contents = {}
        before = dict(names)
        self._journals.append(journal)
        try:
            for each in (self.effects, *lists):
                self._note(each)
            try:
                step()
                return
            except _Fork as fork:
                question = fork.question
            self._forks += 1
            if self._forks > MAX_FORKS:
                raise UnknownError("it has too many branches")
            outcomes = []
            for answer in (True, False):
                _restore(journal, names, before)
                self._assumed[question] = answer
                try:
                    self.both_ways(step, scope, *lists)
                except Jump:
                    raise _Fork(question) from None
                finally:
                    del self._assumed[question]
                contents = {key: copy(whole) for key, (whole, _) in journal.items()}
                outcomes.append((dict(names), contents))
            _merge(question, journal, names, *outcomes)
        finally:
            self._journals.pop()

    def _note(self, whole: Any) -> None:
        for journal in self._journals:
            if id(whole) not in journal:
                self.budget.step(len(whole))
                journal[id(whole)] = (whole, copy(whole))

    def value(self, node: ast.expr, scope: Scope) -> Any:
        value = super().value(node, scope)
        if type(value) is list and node in self._passed_on:
            self._note(value)
        else:
            self._settle(value)
        return value

    def _settle(self, value: Any) -> None:
        """Decide the guards in `value`, which is about to be looked at."""
        if type(value) not in (list, tuple, dict, set):
            return
        self.budget.step(len(value))
        if type(value) is not tuple:
            self._note(value)
        if type(value) is list:
            entries = map(unguarded, value)
            value[:] = [item for item, guard in entries if all(self.ask(q) == a for q, a in guard)]
        for item in value.values() if type(value) is dict else value:
            self._settle(item)

    def _Name(self, node: ast.Name, scope: Scope) -> Any:
        value = super()._Name(node, scope)
        while isinstance(value, _Either):
            value = value.yes if self.ask(value.question) else value.no
        if isinstance(value, UnknownValue):
            raise UnknownError(value.reason)
        return value

    def _List(self, node: ast.List, scope: Scope) -> list[Any]:
        items: list[Any] = []
        for element in node.elts:
            self.both_ways(partial(self._add, items, element, [], scope), scope, items)
        return items

    def _ListComp(self, node: ast.ListComp | ast.SetComp, scope: Scope) -> list[Any]:
        loop, *others = node.generators
        if others or not isinstance(node, ast.ListComp):
            return super()._ListComp(node, scope)
        items: list[Any] = []
        inner = scope.new_child()
        for item in self.operations.items(self.value(loop.iter, scope)):
            self.assign(loop.target, item, inner)
            self.both_ways(partial(self._add, items, node.elt, loop.ifs, inner), inner, items)
        return items

    def _add(self, items: list[Any], node: ast.expr, tests: list[ast.expr], scope: Scope) -> None:
        if all(self.value(test, scope) for test in tests):
            items += self.values([node], scope)

    def _Try(self, node: ast.Try, scope: Scope) -> None:
        raise UnknownError("only the build tells what a `try` catches")


def _only_passed_on(function: ast.AST) -> Iterator[ast.AST]:
    """The expressions whose list is stored, returned or added to, and not looked into."""
    for node in ast.walk(function):
        match node:
            case ast.Return(value=ast.expr() as value) | ast.Assign([ast.Name()], value):
                yield value
            case ast.AugAssign(left, ast.Add(), right) | ast.BinOp(left, ast.Add(), right):
                yield from (left, right)
            case ast.Call(ast.Attribute(whole, "append")):
                yield whole
            case ast.Call(ast.Attribute(whole, "extend"), [more]):
                yield from (whole, more)
            case ast.Call(ast.Name(name), arguments) if name in _TAKE_GUARDED_ARGUMENTS:
                yield from (each.value for each in arguments if isinstance(each, ast.Starred))
            case ast.List(elements):
                yield from (each.value for each in elements if isinstance(each, ast.Starred))


def _key(value: Any) -> Hashable:
    if isinstance(value, KeyedValue):
        return value.key
    if type(value) is tuple:
        return tuple(map(_key, value))
    return repr(value) if isinstance(value, str | int | None) else id(value)


def _restore(journal: _Contents, names: Any, before: dict[str, Any]) -> None:
    for whole, old in (*journal.values(), (names, before)):
        whole.clear()
        (whole.extend if type(whole) is list else whole.update)(old)


def _merge(question: str, journal: _Contents, names: Any, *outcomes: Any) -> None:
    (yes_names, yes_contents), (no_names, _) = outcomes
    for identity, (whole, old) in journal.items():
        yes = yes_contents.get(identity, old)
        if type(whole) is list:
            whole[:] = _merged(question, yes, whole)
        elif _entries(yes) != _entries(whole):
            raise _Fork(question)
    for name in yes_names.keys() | no_names.keys():
        unset = UnknownValue(f"{name} is not set for every spec")
        yes, no = yes_names.get(name, unset), no_names.get(name, unset)
        names[name] = yes if _key(yes) == _key(no) else _Either(question, yes, no)


def _entries(table: Any) -> list[Hashable]:
    return list(map(_key, table.items() if type(table) is dict else table))


def _merged(question: str, yes: list[Any], no: list[Any]) -> list[Any]:
    """One list that is `yes` or `no`, as the question is answered."""
    if len(yes) == len(no) and all(a is b for a, b in zip(yes, no, strict=True)):
        return yes
    merged = []
    matcher = SequenceMatcher(None, list(map(_key, yes)), list(map(_key, no)), autojunk=False)
    for kind, *ends in matcher.get_opcodes():
        sides = ((yes[ends[0] : ends[1]], True), (no[ends[2] : ends[3]], False))
        if kind == "equal":
            merged += sides[0][0]
            continue
        for items, answer in sides:
            for item, guard in map(unguarded, items):
                if (question, not answer) not in guard:
                    merged.append(_Guarded(item, (*dict.fromkeys([(question, answer), *guard]),)))
    return merged
