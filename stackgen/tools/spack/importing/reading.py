"""The class in one `package.py`: its attributes, its directives, and the code that is left."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.model.spec import package_key
from stackgen.tools.importing.evaluator import (
    Evaluator,
    Namespace,
    ParsedScript,
    Scope,
    UnknownError,
    UnknownValue,
    changed_names,
    is_plain,
    parse,
    read_names,
)
from stackgen.tools.importing.report import ImportNote
from stackgen.tools.spack.importing.directives import Directive, DirectiveRecorder, directives_in
from stackgen.tools.spack.importing.hosts import VerbatimCall
from stackgen.tools.spack.importing.rendered import drop_shadowing

STAND_IN = "999"
"""The number of the one GPU architecture that the base classes are taken to list."""
_GPU_LISTS = {
    "CudaPackage": {"cuda_arch_values": (STAND_IN,)},
    "ROCmPackage": {"amdgpu_targets": (f"gfx{STAND_IN}",)},
}


@dataclass(frozen=True)
class PackageFile:
    """A package's class, evaluated as far as it can be."""

    script: ParsedScript
    name: str
    """Spack's name for the package."""
    node: ast.ClassDef
    directives: tuple[Directive, ...]
    unknown: Mapping[ast.stmt, str]
    """The statements of the class that could not be evaluated, each with the reason."""
    per_architecture: Mapping[ast.stmt, tuple[Directive, ...]]
    """Of those, the ones over all GPU architectures, with their directives for `STAND_IN`."""
    per_machine: tuple[ast.stmt, ...]
    """The statements whose versions depend on the machine or the environment."""
    machine_names: frozenset[str]
    """The names whose values do."""
    scope: Scope
    """The class's names, over the module's."""
    evaluator: Evaluator

    @property
    def path(self) -> Path:
        return self.script.path

    @property
    def bases(self) -> list[str]:
        return [ast.unparse(base) for base in self.node.bases]

    @property
    def extends_a_package(self) -> bool:
        """Whether a base class is another package, or a site's own, and no build system."""
        imports = (each for each in self.script.tree.body if isinstance(each, ast.ImportFrom))
        return any(not base.endswith("Package") for base in self.bases) or any(
            alias.name == "*" or (alias.asname or alias.name) in self.bases
            for each in imports
            if each.level or re.search(r"\.(packages|pkg)\.", each.module or "")
            for alias in each.names
        )

    def attribute(self, name: str) -> Any:
        """A class attribute's value; None where it has none that is known."""
        value = self.scope.maps[0].get(name)
        return None if isinstance(value, UnknownValue) else value

    def text(self, name: str) -> str:
        value = self.attribute(name)
        return value if isinstance(value, str) else ""

    def is_data(self, name: str) -> bool:
        """Whether a class attribute has a known value that a recipe can hold."""
        value = self.scope.maps[0].get(name, self)
        with self.evaluator.guard():
            self.evaluator.budget.weigh(value)
        return is_plain(value)

    @property
    def has_own_folder(self) -> bool:
        return _squeezed(self.node.name) == _squeezed(self.path.absolute().parent.name)

    def called(self, name: str) -> list[Directive]:
        return [directive for directive in self.directives if directive.name == name]

    def methods(self, name: str) -> list[ast.FunctionDef]:
        body = self.node.body
        return [each for each in body if isinstance(each, ast.FunctionDef) and each.name == name]

    def note(self, line: int, reason: str) -> ImportNote:
        return ImportNote(line, reason, self.script.lines[line - 1].strip()[:200] if line else "")


def read_package(path: Path, variables: Mapping[str, str]) -> PackageFile:
    """Evaluate a file, with `variables` for its environment, or raise `InputError`."""
    script = parse(path)
    name, node = _package_class(script)
    drop_shadowing(script.tree, node)
    evaluator = Evaluator(path, variables)
    recorder = DirectiveRecorder(evaluator)
    module = evaluator.new_scope(recorder.names())
    local: set[str] = set()

    def is_local(statement: ast.stmt) -> bool:
        """Whether what has just been evaluated may come out otherwise on another machine."""
        asked, evaluator.environment.asked = evaluator.environment.asked, False
        if asked := asked or bool(local and local.intersection(read_names(statement))):
            local.update(changed_names(statement))
        return asked

    for statement in script.tree.body:
        if not isinstance(statement, ast.ClassDef):
            evaluator.attempt(statement, module)
            is_local(statement)
    recorder.directives.clear()
    if getattr(module.get("Boost"), "label", "").endswith(".Boost"):
        defaults = {"with_default_variants": VerbatimCall(evaluator, "Boost.with_default_variants")}
        module["Boost"] = Namespace("Boost", defaults)

    scope = module.new_child()
    with_gpus = scope.new_child({name: Namespace(name, own) for name, own in _GPU_LISTS.items()})
    unknown, per_machine, per_architecture = {}, [], {}
    for statement in node.body:
        count = len(recorder.directives)
        if isinstance(statement, ast.FunctionDef):
            scope[statement.name] = _method(evaluator, statement, module)
            continue
        reason = evaluator.attempt(statement, scope)
        if is_local(statement) and not reason:
            called = directives_in(statement)
            # A recipe needs its versions. All else can be left to Spack, on whichever machine.
            if "version" in called:
                per_machine.append(statement)
            elif called:
                reason = "it depends on the machine or the environment"
        if reason:
            del recorder.directives[count:]
            unknown[statement] = reason
            lists = re.search("cuda_arch_values|amdgpu_targets", script.segment(statement))
            if lists and not evaluator.attempt(statement, with_gpus) and not is_local(statement):
                per_architecture[statement] = tuple(recorder.directives[count:])
            del recorder.directives[count:]
    directives = tuple(recorder.directives)
    machine = per_architecture, tuple(per_machine), frozenset(local)
    return PackageFile(script, name, node, directives, unknown, *machine, scope, evaluator)


def _method(evaluator: Evaluator, node: ast.FunctionDef, module: Scope) -> Any:
    try:
        with evaluator.guard():
            if not node.decorator_list:
                return evaluator.function(node, module)
    except UnknownError as error:
        return UnknownValue(str(error))
    return UnknownValue("a decorated method is not evaluated")


def _squeezed(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _package_class(script: ParsedScript) -> tuple[str, ast.ClassDef]:
    """Spack takes the name from the folder; a file that stands alone has only its class."""
    path = script.path.absolute()
    classes = [each for each in script.tree.body if isinstance(each, ast.ClassDef) and each.bases]
    for node in reversed(classes):
        if _squeezed(node.name) == _squeezed(path.parent.name):
            return package_key(path.parent.name), node
    for node in reversed(classes):
        if any(ast.unparse(base).endswith("Package") for base in node.bases):
            return package_key(re.sub(r"(?<=.)(?=[A-Z])", "-", node.name)), node
    remedy = "a package has a class that is named after its folder"
    raise InputError(Problem("it defines no Spack package", str(script.path), remedy=remedy))
