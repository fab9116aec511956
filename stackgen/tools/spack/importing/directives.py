"""Records the directives that a class body calls, with `when` and `default_args` applied."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from stackgen.tools.importing.evaluator import Evaluator, HostFunction, HostObject, UnknownError
from stackgen.tools.spack.importing.hosts import SpackVersion, VerbatimCall, spell_call

# Each directive's parameters that can be given by position.
_POSITIONS = {
    "version": ("ver", "checksum"),
    "variant": ("name", "default", "description", "values", "multi", "validator", "when"),
    "depends_on": ("spec", "when", "type", "patches"),
    "extends": ("spec", "when", "type", "patches"),
    "conflicts": ("conflict_spec", "when", "msg"),
    "patch": ("url_or_filename", "level", "when", "working_dir"),
    "license": ("license_identifier", "checked_by", "when"),
    "resource": (),
    "provides": (),
    "requires": (),
    "maintainers": (),
    "build_system": (),
    "generator": (),
    "redistribute": (),
    "can_splice": (),
    "filter_compiler_wrappers": (),
}
_VALUE_HELPERS = (
    "any_combination_of",
    "auto_or_any_combination_of",
    "conditional",
    "disjoint_sets",
)
_UNCONDITIONAL = ("version", "maintainers", "build_system", "generator", "filter_compiler_wrappers")


@dataclass(frozen=True, eq=False)
class Directive(HostObject):
    """One call. `when` is never among its keywords."""

    name: str
    args: tuple[Any, ...]
    keywords: Mapping[str, Any]
    conditions: tuple[str, ...]
    """Those of the `with when` blocks around it, then its own."""
    line: int

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __bool__(self) -> bool:
        return True

    @property
    def first(self) -> Any:
        return self.args[0] if self.args else None

    @property
    def code(self) -> str:
        """Python that makes the same call."""
        keywords = {**self.keywords, **({"when": self.conditions[-1]} if self.conditions else {})}
        lines = [f"with {spell_call('when', (outer,), {})}:" for outer in self.conditions[:-1]]
        lines.append(spell_call(self.name, self.args, keywords))
        return "\n".join("    " * depth + line for depth, line in enumerate(lines))


def directives_in(node: ast.AST) -> set[str]:
    """The directives that `node` calls by name, whether or not evaluation gets there."""
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return {each.id for each in calls if isinstance(each, ast.Name)} & _POSITIONS.keys()


class _DirectiveBlock(HostObject):
    """`with when(...)` or `with default_args(...)`."""

    def __init__(self, stack: list[Any], value: Any) -> None:
        self._stack = stack
        self._value = value

    def __enter__(self) -> None:
        self._stack.append(self._value)

    def __exit__(self, *_: object) -> None:
        self._stack.pop()


class DirectiveRecorder:
    """Offers the names of `spack.package`, and keeps the directives that are called."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._conditions: list[Any] = []
        self._defaults: list[dict[str, Any]] = []
        self.directives: list[Directive] = []

    def names(self) -> dict[str, Any]:
        functions: dict[str, Any] = {
            **{name: partial(self._record, name) for name in _POSITIONS},
            "when": partial(_DirectiveBlock, self._conditions),
            "default_args": lambda **keywords: _DirectiveBlock(self._defaults, keywords),
            "Version": SpackVersion,
            "ver": SpackVersion,
        }
        return {
            **{name: HostFunction(name, function) for name, function in functions.items()},
            **{name: VerbatimCall(self._evaluator, name) for name in _VALUE_HELPERS},
            "join_path": self._evaluator.modules["os.path"].attribute("join"),
        }

    def _record(self, name: str, /, *args: Any, **keywords: Any) -> Directive | None:
        positions = _POSITIONS[name]
        keywords = {
            key: value for each in (*self._defaults, keywords) for key, value in each.items()
        }
        if positions:
            if len(args) > len(positions):
                raise TypeError(f"{name} has too many arguments")
            keywords = {**keywords, **dict(zip(positions, args, strict=False))}
            args = (keywords.pop(positions[0]),)
        conditions = [*self._conditions * (name not in _UNCONDITIONAL), keywords.pop("when", None)]
        self._evaluator.budget.weigh((args, keywords, conditions))
        if any(condition is False for condition in conditions):
            return None
        conditions = [each for each in conditions if each is not None and each is not True]
        if not all(isinstance(condition, str) for condition in conditions):
            raise UnknownError("a condition is not text")
        if name in ("depends_on", "extends") and keywords.get("patches"):
            raise UnknownError("a recipe cannot patch a dependency")
        if name == "version":
            args = (SpackVersion(args[0]).text,)
        keywords = {key: value for key, value in keywords.items() if value is not None}
        line = self._evaluator.line
        directive = Directive(name, args, keywords, tuple(filter(str.strip, conditions)), line)
        self._evaluator.budget.spend(len(directive.code))
        self.directives.append(directive)
        return directive
