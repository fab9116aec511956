"""Goes through a package's phases as Spack would, with the methods and hooks of its class."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from stackgen.tools.importing.evaluator import HostFunction, UnknownError
from stackgen.tools.spack.importing.branching import KeyedValue
from stackgen.tools.spack.importing.symbols import PREFIX, TOP, Prefix, marked
from stackgen.tools.spack.importing.tracing import MethodTracer, Trace

USUAL = "(usual)"
"""The program of a step that the build system does in its usual way."""
AUTORECONF = "(autoreconf)"
BUILD = marked("build")

PHASES = {
    "AutotoolsPackage": ("autoreconf", "configure", "build", "install"),
    "CMakePackage": ("cmake", "build", "install"),
    "MakefilePackage": ("edit", "build", "install"),
    "MesonPackage": ("meson", "build", "install"),
    "Package": ("install",),
    "PerlPackage": ("configure", "build", "install"),
    "PythonPackage": ("install",),
    "RPackage": ("install",),
}
"""Those of each base class."""

_RUN_MAKE = ("AutotoolsPackage", "CMakePackage", "MakefilePackage")
_BUILD_ASIDE = ("CMakePackage", "MesonPackage")
_STEP_OF_PHASE = {"cmake": "configure", "meson": "configure", "edit": "", "autoreconf": ""}


@dataclass(frozen=True, eq=False, repr=False)
class PhaseMarker(KeyedValue):
    """What follows belongs to this step of the recipe, or comes before all of them."""

    step: str


def is_for_tests(node: ast.FunctionDef) -> bool:
    """Whether a hook runs only with Spack's tests, or only keeps files for them."""
    if any("run_tests=True" in ast.unparse(each) for each in node.decorator_list):
        return True
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    names = {ast.unparse(each).removeprefix("self.") for each in calls}
    harmless = {"run_after", "when", "join_path", "os.path.join", "spec.satisfies"}
    return names - harmless == {"cache_extra_test_sources"}


def hooks(tracer: MethodTracer) -> Iterator[ast.FunctionDef]:
    for node in tracer.file.node.body:
        if isinstance(node, ast.FunctionDef):
            names = (ast.unparse(each) for each in node.decorator_list)
            if any("run_before" in n or "run_after" in n for n in names) and not is_for_tests(node):
                yield node


class Phases:
    """`subdir` is the folder that is built."""

    def __init__(self, tracer: MethodTracer, subdir: str) -> None:
        self._tracer, base = tracer, tracer.system.spack_base
        self._names = PHASES[base]
        self.source = f"{TOP}/{subdir}" if subdir else TOP
        self.build = BUILD if base in _BUILD_ASIDE else self.source
        usual = {name: HostFunction(name, partial(self._usual, name)) for name in self._names}
        tracer.inherited |= {"build_directory": self.build}
        tracer.inherited |= {} if base == "Package" else usual
        tracer.inherited |= {"configure_directory": self.source}
        if tracer.default:
            tracer.inherited["autoreconf_search_path_args"] = ()

    def trace(self) -> Trace:
        return self._tracer.trace(self._all)

    def _all(self) -> None:
        tracer = self._tracer
        if tracer.defines("patch"):
            tracer.inherited["patch"] = HostFunction("patch", lambda: None)
            tracer.step(partial(tracer.call, "patch"))
        listed = [(node, tracer.decorators(node)) for node in hooks(tracer)]
        for node, decorators in listed:
            phases = [
                decorators[key][0] for key in ("run_before", "run_after") if key in decorators
            ]
            if "when" in decorators or not set(phases).issubset(self._names):
                raise UnknownError(f"only Spack can tell when {node.name} runs")
        for name in self._names:
            if step := _STEP_OF_PHASE.get(name, name):
                tracer.actions.record(PhaseMarker(step))
            self._hooks(listed, "run_before", name)
            tracer.step(partial(tracer.call, name, tracer.spec, Prefix(PREFIX)))
            self._hooks(listed, "run_after", name)

    def _hooks(self, listed: list[tuple[ast.FunctionDef, Any]], when: str, phase: str) -> None:
        def run(node: ast.FunctionDef, conditions: list[Any]) -> None:
            if all(map(self._tracer.spec.satisfies, conditions)):
                self._tracer.bound(node).call()

        for node, decorators in listed:
            if decorators.get(when, [None])[0] == phase:
                self._tracer.step(partial(run, node, decorators[when][1:]))

    def _usual(self, phase: str, *_: Any) -> None:
        tracer = self._tracer

        def value(name: str, otherwise: Any) -> Any:
            return tracer.member(name) if tracer.defines(name) else otherwise

        if phase == "autoreconf":
            if value("autoreconf_extra_args", ()):
                raise UnknownError("a recipe has no arguments for autoreconf")
            if value("force_autoreconf", False):
                tracer.actions.run(AUTORECONF, (), self.source)
        elif phase in ("build", "install") and tracer.defines(f"{phase}_targets"):
            if tracer.system.spack_base not in _RUN_MAKE:
                raise UnknownError(f"only Spack can use {phase}_targets here")
            targets = tracer.member(f"{phase}_targets")
            if not isinstance(targets, list | tuple):
                raise UnknownError(f"{phase}_targets is not a list")
            tracer.actions.run("make", targets, self.build)
        elif phase != "edit":
            tracer.actions.run(USUAL, (), self.build)
