"""The effect of statements on a scope, from their syntax trees."""

import ast
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.tools.importing.evaluator.expressions import ExpressionEvaluator, Scope, UnknownValue
from stackgen.tools.importing.evaluator.limits import LimitError, RaisedError, UnknownError
from stackgen.tools.importing.evaluator.machine import NotGivenError, standard_modules
from stackgen.tools.importing.evaluator.values import HostFunction, HostObject, Namespace

_PYTHON_ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_MUTATORS = frozenset(
    ("add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "sort", "update")
)


class Jump(Exception):
    """`break`, `continue` or `return`, on its way to the statement that it ends."""

    def __init__(self, node: ast.stmt, value: Any = None) -> None:
        self.node = node
        self.value = value


class Evaluator(ExpressionEvaluator):
    """Evaluates one file: data, control flow and the file's own functions, and nothing else."""

    def __init__(self, path: Path, variables: Mapping[str, str]) -> None:
        super().__init__(variables)
        self.path = path
        self.line = 0
        """The line of the statement that is being evaluated."""
        self.modules: dict[str, HostObject] = {
            **standard_modules(self.environment, self.operations)
        }

    def new_scope(self, *known: Mapping[str, Any]) -> Scope:
        """The scope of a module that can also see the names in `known`."""
        return ChainMap({}, *known, self.operations.builtins())  # type: ignore[arg-type]

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Let only `UnknownError` out, or `InputError` for a file that cannot be evaluated."""
        try:
            yield
        except _PYTHON_ERRORS as error:
            raise RaisedError(_reason(error)) from None
        except Jump:
            raise UnknownError("break, continue or return is out of place") from None
        except NotGivenError as error:
            name = error.name
            message = f"it asks for the environment variable {name}, which was not given"
            remedy = (
                f"give it with --env {name}=VALUE, or say with --unset {name} that it is not set"
            )
            raise InputError(Problem(message, str(self.path), (), remedy, self.line)) from None
        except (LimitError, RecursionError) as error:
            reason = str(error) if isinstance(error, LimitError) else "it is nested too deeply"
            raise InputError(Problem(reason, str(self.path), line=self.line)) from None

    def attempt(self, node: ast.stmt, scope: Scope) -> str:
        """Evaluate `node`. Where that fails, doubt each name that it changes and say why."""
        try:
            with self.guard():
                self.run([node], scope)
        except UnknownError as error:
            for name in changed_names(node):
                old = scope.maps[0].get(name)
                known = old.known if isinstance(old, UnknownValue) else (old,)
                if name not in scope.maps[0] or _replaces(node, name):
                    known = ()
                scope[name] = UnknownValue(str(error), *known)
            return str(error)
        return ""

    def run(self, nodes: Sequence[ast.stmt], scope: Scope) -> None:
        for node in nodes:
            self.budget.step()
            self.line = node.lineno
            handler = getattr(self, "_" + type(node).__name__, None)
            if handler is None:
                raise UnknownError(f"a {type(node).__name__} statement is not evaluated")
            handler(node, scope)

    def function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> HostFunction:
        """The function that `node` defines; calling it evaluates its body."""
        spec = node.args
        names = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        defaults = dict(zip(names[::-1], self.values(spec.defaults, scope)[::-1], strict=False))

        def call(*args: Any, **keywords: Any) -> Any:
            if spec.kwarg or spec.kwonlyargs:
                raise UnknownError("keyword-only and ** parameters are not evaluated")
            given = {**defaults, **dict(zip(names, args, strict=False)), **keywords}
            if given.keys() != set(names) or (len(args) > len(names) and not spec.vararg):
                raise TypeError("a function is called with the wrong arguments")
            if spec.vararg:
                given[spec.vararg.arg] = args[len(names) :]
            if isinstance(node, ast.Lambda):
                return self.value(node.body, scope.new_child(given))
            line = self.line
            try:
                self.run(node.body, scope.new_child(given))
            except Jump as jump:
                return jump.value
            finally:
                self.line = line
            return None

        return HostFunction(getattr(node, "name", "lambda"), call)

    _Lambda = function

    def _FunctionDef(self, node: ast.FunctionDef, scope: Scope) -> None:
        if node.decorator_list:
            raise UnknownError("a decorated function is not evaluated")
        scope[node.name] = self.function(node, scope)

    def _Return(self, node: ast.Return, scope: Scope) -> None:
        raise Jump(node, node.value and self.value(node.value, scope))

    def _Break(self, node: ast.stmt, scope: Scope) -> None:
        raise Jump(node)

    _Continue = _Break

    def _Pass(self, node: ast.Pass, scope: Scope) -> None:
        pass

    def _Expr(self, node: ast.Expr, scope: Scope) -> None:
        self.value(node.value, scope)

    def _Assert(self, node: ast.Assert, scope: Scope) -> None:
        if not self.value(node.test, scope):
            raise RaisedError("an assertion fails")

    def _Raise(self, node: ast.Raise, scope: Scope) -> None:
        raise RaisedError("it raises an error")

    def _Assign(self, node: ast.Assign, scope: Scope) -> None:
        value = self.value(node.value, scope)
        for target in node.targets:
            self.assign(target, value, scope)

    def _AnnAssign(self, node: ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value, scope), scope)

    def _AugAssign(self, node: ast.AugAssign, scope: Scope) -> None:
        change = self.value(node.value, scope)
        doubt = scope.get(node.target.id) if isinstance(node.target, ast.Name) else None
        if isinstance(doubt, UnknownValue) and doubt.known:
            doubt.known = (self.operations.binary(node.op, doubt.known[0], change),)
            return
        old = self.value(node.target, scope)
        if isinstance(old, list) and isinstance(node.op, ast.Add):
            old += self.operations.items(change)
        else:
            self.assign(node.target, self.operations.binary(node.op, old, change), scope)

    def _Delete(self, node: ast.Delete, scope: Scope) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                whole, key = self.place(target, scope)
                del whole[key]
            for name in changed_names(target) if not isinstance(target, ast.Subscript) else ():
                del scope[name]

    def _If(self, node: ast.If, scope: Scope) -> None:
        self.run(node.body if self.value(node.test, scope) else node.orelse, scope)

    def _loop(self, node: ast.For | ast.While, turns: Iterator[Any], scope: Scope) -> None:
        for _ in turns:
            try:
                self.run(node.body, scope)
            except Jump as jump:
                if isinstance(jump.node, ast.Return):
                    raise
                if isinstance(jump.node, ast.Break):
                    return
        self.run(node.orelse, scope)

    def _For(self, node: ast.For, scope: Scope) -> None:
        def turns() -> Iterator[None]:
            for item in self.operations.items(self.value(node.iter, scope)):
                self.assign(node.target, item, scope)
                yield

        self._loop(node, turns(), scope)

    def _While(self, node: ast.While, scope: Scope) -> None:
        self._loop(node, iter(lambda: bool(self.value(node.test, scope)), False), scope)

    def _With(self, node: ast.With, scope: Scope) -> None:
        with ExitStack() as stack:
            for item in node.items:
                manager = self.value(item.context_expr, scope)
                if item.optional_vars or not isinstance(manager, AbstractContextManager):
                    raise UnknownError("this with statement is not evaluated")
                stack.enter_context(manager)
            self.run(node.body, scope)

    def _Try(self, node: ast.Try, scope: Scope) -> None:
        if node.handlers and (name := self._doubtful_import(node.body)):
            raise UnknownError(f"whether {name} can be imported is known only when the file runs")
        try:
            self.run(node.body, scope)
        except (RaisedError, *_PYTHON_ERRORS) as error:
            caught = {kind.__name__ for kind in type(error).__mro__}
            for handler in node.handlers:
                if not handler.type or caught & set(read_names(handler.type)):
                    self.run(handler.body, scope)
                    break
            else:
                raise
        else:
            self.run(node.orelse, scope)
        self.run(node.finalbody, scope)

    def _doubtful_import(self, body: Sequence[ast.stmt]) -> str:
        """The first name that `body` imports and that evaluation does not know."""
        for node in (each for statement in body for each in ast.walk(statement)):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if isinstance(node, ast.ImportFrom):
                    try:
                        self._module(node.module or "").attribute(alias.name)
                    except UnknownError:
                        return f"{node.module}.{alias.name}"
                elif alias.name not in self.modules:
                    return alias.name
        return ""

    def _module(self, name: str) -> HostObject:
        return self.modules[name] if name in self.modules else Namespace(name, {})

    def _Import(self, node: ast.Import, scope: Scope) -> None:
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            scope[alias.asname or name] = self._module(name)

    def _ImportFrom(self, node: ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            try:
                value = self._module(node.module or "").attribute(alias.name)
            except UnknownError:
                if alias.name in scope and not alias.asname:
                    continue
                value = Namespace(f"{node.module}.{alias.name}", {})
            if alias.name != "*":
                scope[alias.asname or alias.name] = value


def read_names(node: ast.AST) -> list[str]:
    """Every name that occurs in `node`."""
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]


def changed_names(node: ast.AST) -> list[str]:
    """The names that `node` binds, or whose values it changes in place."""
    if isinstance(node, ast.Name):
        return [node.id]
    names = []
    for each in ast.walk(node):
        target: ast.AST | None = None
        if isinstance(getattr(each, "ctx", None), ast.Store | ast.Del):
            target = each
        elif isinstance(each, ast.Attribute) and each.attr in _MUTATORS:
            target = each.value
        elif isinstance(each, ast.FunctionDef | ast.ClassDef):
            names.append(each.name)
        elif isinstance(each, ast.alias) and not isinstance(node, ast.Import | ast.ImportFrom):
            names.append(each.asname or each.name.partition(".")[0])
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            names.append(target.id)
    return list(dict.fromkeys(names))


def _replaces(node: ast.stmt, name: str) -> bool:
    return isinstance(node, ast.Assign) and any(
        isinstance(target, ast.Name) and target.id == name for target in node.targets
    )


def _reason(error: Exception) -> str:
    """An error that names one of the evaluator's own classes is no fault of the file's."""
    if keyword := re.search(r"unexpected keyword argument '(\w+)'", str(error)):
        return f"it passes {keyword[1]}, which a recipe has no key for"
    if isinstance(error, TypeError) and re.search(
        r"'(?!NoneType)[A-Z]\w+'|\w\.\w+\(\) ", str(error)
    ):
        return "it computes with a value that is known only during the build"
    return f"it raises {type(error).__name__}: {error}"[:200]
