"""Evaluates Python files from their syntax trees, within bounds, without ever running them.

A file can reach plain data and the `HostObject`s that a reader hands it. It cannot reach a real
attribute, module, file or process.
"""

from stackgen.tools.importing.evaluator.expressions import Scope, UnknownValue
from stackgen.tools.importing.evaluator.limits import ParsedScript, UnknownError, parse
from stackgen.tools.importing.evaluator.machine import NO_VARIABLES, UNSET
from stackgen.tools.importing.evaluator.operations import call_value
from stackgen.tools.importing.evaluator.statements import (
    Evaluator,
    Jump,
    changed_names,
    read_names,
)
from stackgen.tools.importing.evaluator.values import (
    HostFunction,
    HostObject,
    LazyValue,
    Namespace,
    is_plain,
)

__all__ = [
    "NO_VARIABLES",
    "UNSET",
    "Evaluator",
    "HostFunction",
    "HostObject",
    "Jump",
    "LazyValue",
    "Namespace",
    "ParsedScript",
    "Scope",
    "UnknownError",
    "UnknownValue",
    "call_value",
    "changed_names",
    "is_plain",
    "parse",
    "read_names",
]
