"""Calls a package's methods with stand-ins for Spack, and gives what they would do."""

import ast
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from stackgen.errors import InputError
from stackgen.systems import BuildSystem
from stackgen.tools.importing.evaluator import (
    HostFunction,
    HostObject,
    Namespace,
    Scope,
    UnknownError,
    UnknownValue,
    is_plain,
)
from stackgen.tools.spack.importing.actions import ActionRecorder, TracedEnviron
from stackgen.tools.spack.importing.architectures import (
    helpers,
    is_an_architecture,
    is_no_architecture,
)
from stackgen.tools.spack.importing.branching import BranchExplorer, Guard
from stackgen.tools.spack.importing.choices import RUNS_TESTS, VariantChoices
from stackgen.tools.spack.importing.default_build import DefaultBuild
from stackgen.tools.spack.importing.hosts import SpackVersion
from stackgen.tools.spack.importing.options import OptionHelpers
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.specs import OwnSpec
from stackgen.tools.spack.importing.symbols import MARK, PREFIX, TOP, Prefix, Symbol, marked

Trace = list[tuple[Any, Guard]]

MAX_STEPS = 200_000

_COMPILERS = {"cc": "cc", "cxx": "cxx", "fc": "fc", "f77": "fc"}
_GCC_FLAGS = {
    "openmp_flag": "-fopenmp",
    **{f"{name}_pic_flag": "-fPIC" for name in _COMPILERS},
    **{f"c{year}_flag": f"-std=c{year}" for year in (99, 11, 17)},
    **{f"cxx{year}_flag": f"-std=c++{year}" for year in (98, 11, 14, 17, 20)},
}
_BLIND_BUILTINS = ("dict", "enumerate", "format", "list", "reversed", "str", "tuple", "zip")
"""Those that do not look into a text."""


class _GuardedEvaluator(BranchExplorer):
    """Refuses to look into a text that holds a placeholder."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.builtins = {
            name: each
            if name in _BLIND_BUILTINS
            else HostFunction(name, partial(self._checked, each))
            for name, each in self.operations.builtins().items()
        }
        items = self.operations.items

        def checked_items(value: Any) -> list[Any]:
            self.refuse_symbols(value if isinstance(value, str | set) else "")
            return items(value)

        self.operations.items = checked_items  # type: ignore[method-assign]

    def _checked(self, function: HostFunction, /, *args: Any, **keywords: Any) -> Any:
        self.refuse_symbols(args)
        return function.call(*args, **keywords)

    def refuse_symbols(self, value: Any) -> None:
        self.budget.step()
        if isinstance(value, list | tuple | set | dict):
            for each in value:
                self.refuse_symbols(each)
        elif (isinstance(value, str) and MARK in value) or type(value) in (Symbol, Prefix):
            raise UnknownError("a prefix is known only at build time")

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        whole = self.value(target.value, scope) if isinstance(target, ast.Subscript) else None
        if isinstance(whole, TracedEnviron) and isinstance(target, ast.Subscript):
            whole.set(self.value(target.slice, scope), value)
        else:
            super().assign(target, value, scope)

    def _Compare(self, node: ast.Compare, scope: Scope) -> Any:
        sides = self.values([node.left, *node.comparators], scope)
        asks_for_none = is_an_architecture(sides[0]) and is_no_architecture(sides[1:])
        if not (asks_for_none or all(isinstance(op, ast.Is | ast.IsNot) for op in node.ops)):
            self.refuse_symbols(sides)
        names = [ast.Name(f"side {index}") for index in range(len(sides))]
        known = scope.new_child({name.id: side for name, side in zip(names, sides, strict=True)})
        return super()._Compare(ast.Compare(names[0], node.ops, [*names[1:]]), known)

    def _Attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        value = self.value(node.value, scope)
        if (isinstance(value, str) and node.attr not in ("format", "join")) or (
            type(value) is list and node.attr in ("count", "index", "remove")
        ):
            self.refuse_symbols(value)
        if isinstance(value, list | dict | set) and node not in self.called:
            raise UnknownError("a method of a list is kept for later")
        return self.operations.attribute(value, node.attr)

    def _Subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        whole, key = self.value(node.value, scope), self.value(node.slice, scope)
        self.refuse_symbols((whole, key) if isinstance(whole, str) else key)
        return whole[key]


class _TracedSelf(HostObject):
    label = "self"

    def __init__(self, attribute: Callable[[str], Any]) -> None:
        self._attribute = attribute

    def attribute(self, name: str) -> Any:
        return self._attribute(name)

    def __getitem__(self, name: Any) -> Namespace:
        """`self["zlib"]`, the package of a dependency."""
        spec = self._attribute("spec")[name]
        return Namespace(f"self[{name!r}]", {"spec": spec, "prefix": spec.attribute("prefix")})


class MethodTracer:
    """With `default`, the methods see that one build, and else every build at once."""

    def __init__(
        self,
        file: PackageFile,
        system: BuildSystem,
        choices: VariantChoices,
        default: DefaultBuild | None,
    ) -> None:
        self.file, self.system, self.choices, self.default = file, system, choices, default
        self.evaluator = _GuardedEvaluator(
            file.path, default.answer_a_method if default else lambda _: None
        )
        self.evaluator.budget.steps = MAX_STEPS
        self.actions = ActionRecorder(self.evaluator)
        self.evaluator.modules = self.actions.modules()
        if default:
            self.evaluator.modules["sys"] = Namespace("sys", {"platform": "linux"})
        self.spec = OwnSpec(choices, self.evaluator.ask, default)
        self.this = _TracedSelf(self.member)
        self.inherited: dict[str, Any] = {}
        """What the base classes have: `super()` finds it, and `self` unless the class hides it."""
        self._methods: dict[str, list[ast.FunctionDef]] = {}
        for node in file.node.body:
            if isinstance(node, ast.FunctionDef):
                self._methods.setdefault(node.name, []).append(node)
        self._helpers = OptionHelpers(self.spec, self._methods).functions(system.spack_helpers)
        for base, own in helpers().items():
            self._helpers |= own if base in file.bases else {}
        self._data: dict[str, Any] = {}
        self._module = self.evaluator.new_scope()

    def defines(self, name: str) -> bool:
        return name in self.file.scope.maps[0]

    def trace(self, action: Callable[[], object]) -> Trace:
        def start() -> None:
            self._data, self._module = {}, self._module_scope()
            action()

        try:
            return self.evaluator.trace(start)
        except InputError as error:
            raise UnknownError(error.problems[0].message) from None

    def step(self, action: Callable[[], object]) -> None:
        """Do one part of a trace, whose branches are merged before the next begins."""
        self.evaluator.both_ways(action, self._module.new_child())

    def call(self, name: str, *args: Any) -> Any:
        method = self.member(name)
        if not isinstance(method, HostFunction):
            raise UnknownError(f"{name} is not a method")
        return method.call(*args)

    def member(self, name: str) -> Any:
        if name in self._methods:
            return self._method(name)
        if self.defines(name):
            if name not in self._data:
                self._data[name] = self._copied(name, self.file.scope.maps[0][name])
            if isinstance(self._data[name], UnknownValue):
                raise UnknownError(self._data[name].reason)
            return self._data[name]
        return self._of_the_base(name)

    def _of_the_base(self, name: str) -> Any:
        if name in self.inherited or name in self._helpers:
            return (self._helpers | self.inherited)[name]
        match name:
            case "spec":
                return self.spec
            case "prefix" | "name" | "version":
                return self.spec.attribute(name)
            case "run_tests":
                return self.evaluator.ask(RUNS_TESTS)
            case "stage":
                return Namespace("self.stage", {"source_path": TOP})
            case "compiler" if self.default:
                return _TracedSelf(self._compiler)
        raise UnknownError(f"self.{name} is known only when the file runs")

    def _compiler(self, name: str) -> str:
        if name in _COMPILERS:
            return marked(_COMPILERS[name])
        if name in _GCC_FLAGS or name == "name":
            self.evaluator.ask("%gcc")
            return _GCC_FLAGS.get(name, "gcc")
        raise UnknownError(f"self.compiler.{name} is known only when the file runs")

    def _method(self, name: str) -> Any:
        """The form of a method that applies to the spec; for a property, its value."""
        nodes = self._methods[name]
        forms = [(node, self.decorators(node)) for node in nodes]
        plain = [form for form in forms if "when" not in form[1]]
        if plain[1:] or (plain and plain[0] is not forms[0]):
            raise UnknownError(f"{name} is defined several times")
        fitting = (form for form in forms[len(plain) :] if self.spec.satisfies(form[1]["when"][0]))
        node, decorators = next(fitting, None) or (plain[0] if plain else (None, {}))
        if node is None:
            return self._of_the_base(name)
        if "property" in decorators:
            return self.bound(node).call()
        return self.bound(node)

    def bound(self, node: ast.FunctionDef) -> HostFunction:
        function = self.evaluator.function(node, self._module)
        return HostFunction(node.name, partial(function.call, self.this))

    def decorators(self, node: ast.FunctionDef) -> dict[str, list[Any]]:
        """Each decorator's arguments, by its name."""
        found: dict[str, list[Any]] = {}
        for each in node.decorator_list:
            match each:
                case ast.Name("property"):
                    found["property"] = []
                case ast.Call(ast.Name("when" | "run_before" | "run_after" as name), args, named):
                    if name in found:
                        raise UnknownError(f"{node.name} has two {name} decorators")
                    nodes = [*args, *(keyword.value for keyword in named)]
                    found[name] = self.evaluator.values(nodes, self._module)
                case _:
                    raise UnknownError(f"only Spack can use the decorator of {node.name}")
        return found

    def _copied(self, name: str, value: Any) -> Any:
        """A value of the class or the module, which a method may change without harm."""
        if name in self.file.machine_names:
            return UnknownValue(f"{name} depends on the machine or the environment")
        if isinstance(value, Namespace | HostFunction):
            module, _, member = value.label.rpartition(".")
            if value.label in self.evaluator.modules:
                return self.evaluator.modules[value.label]
            if module in self.evaluator.modules:
                return _attribute_or_doubt(self.evaluator.modules[module], member)
        self.evaluator.budget.weigh(value)
        return deepcopy(value) if is_plain(value) else UnknownValue(f"{name} is not evaluated")

    def _module_scope(self) -> Scope:
        spack = {
            **self.actions.names(),
            **{f"spack_{name}": marked(each) for name, each in _COMPILERS.items()},
            "make_jobs": Symbol(marked("jobs")),
            "prefix": Prefix(PREFIX),
            "Version": HostFunction("Version", SpackVersion),
            "super": HostFunction("super", lambda *_: _TracedSelf(self._of_the_base)),
        }
        scope: Scope = self.evaluator.new_scope(spack, self.evaluator.builtins)
        own = self.file.scope.maps[1]
        scope.update({name: self._copied(name, value) for name, value in own.items()})
        scope.update({base: Namespace(base, each) for base, each in helpers().items()})
        for node in self.file.script.tree.body:
            if isinstance(node, ast.FunctionDef) and isinstance(own.get(node.name), HostFunction):
                scope[node.name] = self.evaluator.function(node, scope)
        return scope


def _attribute_or_doubt(module: HostObject, name: str) -> Any:
    try:
        return module.attribute(name)
    except UnknownError as error:
        return UnknownValue(str(error))
