"""A released import path of `stackgen.tools.importing.evaluator`."""

from stackgen.tools.importing.evaluator import (
    Doubt,
    Evaluator,
    Fact,
    Function,
    Host,
    Namespace,
    Scope,
    Script,
    UnknownError,
    changed_names,
    is_plain,
    parse,
    read_names,
)

__all__ = [
    "Doubt",
    "Evaluator",
    "Fact",
    "Function",
    "Host",
    "Namespace",
    "Scope",
    "Script",
    "UnknownError",
    "changed_names",
    "is_plain",
    "parse",
    "read_names",
]
