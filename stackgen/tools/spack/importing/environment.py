"""Turns what methods do to variables and compiler flags into a recipe's entries."""

from functools import partial
from typing import Any

from stackgen.tools.importing.evaluator import HostFunction, UnknownError
from stackgen.tools.importing.versioning import when
from stackgen.tools.spack.importing.actions import EnvironmentChange
from stackgen.tools.spack.importing.commands import is_below
from stackgen.tools.spack.importing.entries import APPEND, Entries
from stackgen.tools.spack.importing.options import TracedCase, table_of
from stackgen.tools.spack.importing.symbols import PREFIX, marked, string_of, text_of
from stackgen.tools.spack.importing.tracing import MethodTracer, Trace

_FLAGS = {
    "cflags": "c",
    "cxxflags": "cxx",
    "fflags": "fortran",
    "cppflags": "cpp",
    "ldflags": "link",
}
_HANDLERS = ("inject_flags", "env_flags", "build_system_flags")


def changes_of(tracer: MethodTracer, method: str) -> Trace:
    """What a `setup_*_environment` does."""
    tracer.inherited[method] = HostFunction(method, lambda env: None)
    trace = tracer.trace(lambda: tracer.call(method, tracer.actions.environment()))
    if not all(isinstance(effect, EnvironmentChange) for effect, _ in trace):
        raise UnknownError("it does more than change variables")
    return trace


def module_entries(tracer: MethodTracer) -> Entries:
    variables: list[TracedCase] = []
    paths: Entries = []
    for change, guard in changes_of(tracer, "setup_run_environment"):
        if change.verb == "set":
            variables.append(TracedCase(change.name, str(text_of(change.value)), guard))
            continue
        if change.verb != "prepend_path" and not (tracer.default and change.verb == "append_path"):
            raise UnknownError(f"a module has no {change.verb}()")
        if not is_below(change.value, PREFIX):
            raise UnknownError("a folder is outside the installation")
        folder = str(text_of(change.value.removeprefix(PREFIX).strip("/") or "."))
        for condition in tracer.choices.conditions(guard):
            paths.append(
                (("module", "paths", change.name, APPEND), when(folder, condition, "path"))
            )
    if {each.name for each in variables}.intersection(path[2] for path, _ in paths):
        raise UnknownError("a variable is both set and added to")
    table = table_of(variables, tracer.choices, last_wins=True)
    return [*((("module", "env", name), cases) for name, cases in table.items()), *paths]


def build_entries(tracer: MethodTracer, changes: Trace, subdir: str) -> Entries:
    variables: list[TracedCase] = []
    flags: Trace = []
    values: dict[str, str] = {}
    for change, guard in changes:
        name, value = change.name, change.value
        if change.verb != "set":
            # What is added to may differ between the tools, so only EasyBuild is told.
            if not tracer.default or any(each.name == name and each.guard for each in variables):
                raise UnknownError(f"a recipe has no {change.verb}()")
            if change.verb == "append_flags" and name.lower() in _FLAGS and name not in values:
                flags.append((EnvironmentChange("", _FLAGS[name.lower()], value), guard))
                continue
            old = values.get(name, marked(f"env.{name}"))
            parts = (value, old) if change.verb == "prepend_path" else (old, value)
            value = (" " if change.verb == "append_flags" else ":").join(parts)
        values[name] = value
        variables.append(TracedCase(name, str(text_of(value, subdir)), guard))
    table = table_of(variables, tracer.choices, last_wins=True)
    entries: Entries = [(("build", "env", name), cases) for name, cases in table.items()]
    return entries + _flag_entries(tracer, flags, subdir)


def handler_entries(tracer: MethodTracer, subdir: str, reads_variables: bool) -> Entries:
    """The flags that `flag_handler` adds. Spack's compiler wrapper can add them to any build, and a
    recipe only to one that `reads_variables` such as CFLAGS."""

    def handler(index: int, name: str, flags: Any) -> tuple[Any, ...]:
        return tuple(flags if position == index else None for position in range(3))

    def handle(name: str) -> None:
        for index, flags in enumerate(tracer.call("flag_handler", name, [])):
            for flag in flags or ():
                if name not in _FLAGS or not (reads_variables or index == 1):
                    raise UnknownError(f"only Spack's compiler wrapper can add these {name}")
                tracer.actions.record(EnvironmentChange("", _FLAGS[name], string_of(flag)))

    def handle_all() -> None:
        for name in (*_FLAGS, "ldlibs"):
            tracer.step(partial(handle, name))

    tracer.inherited |= {n: HostFunction(n, partial(handler, i)) for i, n in enumerate(_HANDLERS)}
    tracer.inherited["flag_handler"] = tracer.inherited["inject_flags"]
    trace = tracer.trace(handle_all)
    if not all(isinstance(effect, EnvironmentChange) and not effect.verb for effect, _ in trace):
        raise UnknownError("it does more than add flags")
    return _flag_entries(tracer, trace, subdir)


def _flag_entries(tracer: MethodTracer, flags: Trace, subdir: str) -> Entries:
    return [
        (
            ("build", "flags", flag.name, APPEND),
            when(str(text_of(flag.value, subdir)), each, "value"),
        )
        for flag, guard in flags
        for each in tracer.choices.conditions(guard)
    ]
