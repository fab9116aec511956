"""The parameters of one easyconfig."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.tools.easybuild.importing.literals import NotLiteralError, literal_value
from stackgen.tools.easybuild.importing.loose_version import LooseVersion
from stackgen.tools.easybuild.importing.tables import easyblock_defaults, tables
from stackgen.tools.easybuild.importing.templates import MAX_VALUE, resolve, templates_of
from stackgen.tools.importing.evaluator import (
    UNSET,
    Evaluator,
    HostObject,
    LazyValue,
    Namespace,
    Scope,
    UnknownValue,
    changed_names,
    is_plain,
    parse,
)
from stackgen.tools.importing.report import ImportNote

_MACHINE_CONSTANTS = ("ARCH", "OS_NAME", "OS_TYPE", "OS_VERSION", "SYS_PYTHON_VERSION")
_LOCAL = re.compile(r"local_.*|_.*|.")
_NOWHERE = ImportNote(0, "")
_SYSTEM = {"name": "system", "version": "system"}


@dataclass(frozen=True)
class Easyconfig:
    """What a file sets. `name`, `version` and `toolchain` are sure to be well formed."""

    path: Path
    parameters: dict[str, Any]
    """Under their usual names, with their templates in place."""
    places: Mapping[str, ImportNote]
    """Where each parameter is first set."""
    left_behind: tuple[ImportNote, ...]
    environment: Mapping[str, str | None]

    @property
    def name(self) -> str:
        return str(self.parameters["name"])

    @property
    def version(self) -> str:
        return str(self.parameters["version"])

    @cached_property
    def templates(self) -> dict[str, str]:
        return templates_of(self.parameters)

    @cached_property
    def resolved(self) -> dict[str, Any]:
        """What `get` has given so far."""
        return {}

    def get(self, key: str, default: Any = None) -> Any:
        """A parameter with its templates filled."""
        if key not in self.resolved:
            if key not in self.parameters:
                return default
            self.resolved[key] = resolve(self.parameters[key], self.templates)
        return self.resolved[key]

    def note(self, key: str, reason: str) -> ImportNote:
        place = self.places.get(key, _NOWHERE)
        return ImportNote(place.line, reason, place.text)


def read_easyconfig(path: Path, variables: Mapping[str, str]) -> Easyconfig:
    """Evaluate a file, with `variables` for its environment, or raise `InputError`."""
    script = parse(path)
    evaluator = Evaluator(path, variables)
    scope = _scope(evaluator, variables)

    def note(line: int, reason: str = "") -> ImportNote:
        return ImportNote(line, reason, script.lines[line - 1].strip()[:200])

    lines: dict[str, int] = {}
    left_behind = []
    literals = set()
    for statement in script.tree.body:
        if name := _assign_literal(statement, scope):
            literals.add(name)
            lines.setdefault(name, statement.lineno)
            continue
        if reason := evaluator.attempt(statement, scope):
            left_behind.append(note(statement.lineno, reason))
        if isinstance(statement, ast.Assign):
            names = [name for target in statement.targets for name in changed_names(target)]
        else:
            names = changed_names(statement)
        literals.difference_update(names)
        for name in names:
            lines.setdefault(name, statement.lineno)
    # What nothing has read or changed since is still plain, and no larger than the file.
    literals -= evaluator.names_read

    parameters, places, doubts, untemplated = {}, {}, {}, set()
    aliases = tables().parameter_aliases
    for typed, value in scope.maps[0].items():
        name = aliases.get(typed, typed)
        if _LOCAL.fullmatch(name) or typed not in lines or isinstance(value, HostObject):
            continue
        places[name] = note(lines[typed])
        if isinstance(value, UnknownValue):
            doubts[name] = value.reason
            if not value.known:
                continue
            [value] = value.known
        evaluator.line = lines[typed]
        if typed not in literals:
            with evaluator.guard():
                evaluator.budget.weigh(value)
                value = evaluator.operations.items(value) if isinstance(value, set) else value
                if not is_plain(value):
                    left_behind.append(note(lines[typed], f"{name} is not plain data"))
                    continue
        if count := (value if type(value) is str else repr(value)).count("%("):
            with evaluator.guard():
                evaluator.budget.spend(count * MAX_VALUE // 10)
        else:
            untemplated.add(name)
        if name in ("dependencies", "builddependencies") and isinstance(value, list):
            named = [each for each in value if not (isinstance(each, tuple) and None in each[:2])]
            if named != value:
                reason = evaluator.environment.missing or "a dependency has no name or version"
                left_behind.append(note(lines[typed], reason))
            value = named
        parameters[name] = value
    _check_identity(path, parameters, places, doubts, evaluator)
    if "%(" in parameters["version"]:
        parameters["version"] = resolve(parameters["version"], templates_of(parameters))
    _drop_variables(parameters, evaluator.names_read)
    config = Easyconfig(path, parameters, places, tuple(left_behind), evaluator.environment.used)
    config.resolved.update({name: parameters[name] for name in untemplated & parameters.keys()})
    return config


def _assign_literal(statement: ast.stmt, scope: Scope) -> str:
    """The name that `statement` gives a literal value; empty for any other statement."""
    if type(statement) is ast.Assign and len(statement.targets) == 1:
        [target] = statement.targets
        if type(target) is ast.Name:
            try:
                scope.maps[0][target.id] = literal_value(statement.value)
            except NotLiteralError:
                return ""
            return target.id
    return ""


def _scope(evaluator: Evaluator, variables: Mapping[str, str]) -> Scope:
    shared = tables().constants
    constants: dict[str, Any] = {"SYSTEM": dict(_SYSTEM)}
    constants["HOME"] = LazyValue(lambda: evaluator.environment["HOME"])
    for name in _MACHINE_CONSTANTS:
        value = shared[name] if (given := variables.get(name, UNSET)) == UNSET else given
        constants[name] = LazyValue(partial(evaluator.environment.fact, name, value))
    system = {
        "get_cpu_architecture": constants["ARCH"].look_up,
        "get_os_name": constants["OS_NAME"].look_up,
        "get_os_type": constants["OS_TYPE"].look_up,
        "get_os_version": constants["OS_VERSION"].look_up,
        "get_shared_lib_ext": lambda: shared["SHLIB_EXT"],
    }
    evaluator.modules["easybuild.tools.systemtools"] = Namespace("systemtools", system)
    loose = Namespace("version", {"LooseVersion": partial(LooseVersion, evaluator.operations)})
    evaluator.modules |= dict.fromkeys(LooseVersion.MODULES, loose)
    return evaluator.new_scope(constants, shared)


def _check_identity(
    path: Path,
    parameters: dict[str, Any],
    places: Mapping[str, ImportNote],
    doubts: Mapping[str, str],
    evaluator: Evaluator,
) -> None:
    """Refuse a file unless it is certain which module it makes."""

    def refuse(key: str, message: str, remedy: str = "") -> InputError:
        place = places.get(key, _NOWHERE)
        if not remedy and "--env" not in message:
            remedy = evaluator.environment.missing
        return InputError(Problem(message, str(path), (), remedy, place.line, place.text))

    for key in ("name", "version", "toolchain", "versionsuffix", "versionprefix"):
        if key in doubts:
            raise refuse(key, f"{key} is not known: {doubts[key]}")
        if key not in parameters and key in ("name", "version", "toolchain"):
            raise refuse(key, f"it sets no {key}", "an easyconfig sets name, version and toolchain")
    for key in ("name", "version"):
        if type(parameters[key]) in (int, float):
            parameters[key] = str(parameters[key])
        if not (isinstance(parameters[key], str) and parameters[key]):
            raise refuse(key, f"{key} must be text")
    for key in ("versionsuffix", "versionprefix"):
        if not isinstance(parameters.get(key, ""), str):
            raise refuse(key, f"{key} must be text")
    match parameters["toolchain"]:
        case {"name": "system" | "dummy"}:
            parameters["toolchain"] = dict(_SYSTEM)
        case {"name": str(), "version": str()}:
            pass
        case _:
            raise refuse("toolchain", "toolchain must be SYSTEM, or a dict with name and version")


def _drop_variables(parameters: dict[str, Any], read: set[str]) -> None:
    """Remove the local variables that older files spell without `local_`."""
    used = (parameters.keys() - tables().defaults.keys()) & read
    easyblock = parameters.get("easyblock")
    if used and isinstance(easyblock, str | None):
        known = easyblock_defaults(easyblock, "" if easyblock else parameters["name"])
        for name in used:
            if known is not None and name not in known and name != "parallel":
                del parameters[name]
