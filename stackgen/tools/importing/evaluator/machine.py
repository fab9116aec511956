"""What a file may learn about the machine that reads it, and the record of what it asked."""

import itertools
import math
import platform
import posixpath
import re
import sys
import textwrap
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from stackgen.tools.importing.evaluator.limits import ITEM, UnknownError
from stackgen.tools.importing.evaluator.operations import Operations, bounded
from stackgen.tools.importing.evaluator.values import HostFunction, HostObject, LazyValue, Namespace

UNSET = "\0"
"""Among a file's variables, the value of one that is not set. No real variable can hold it."""
NO_VARIABLES: Mapping[str, str] = MappingProxyType({})


class NotGivenError(Exception):
    """The file asks for a variable of which it was told nothing, so any answer would be a guess."""

    def __init__(self, name: str) -> None:
        self.name = name if name.isprintable() and len(name) < 200 else ascii(name[:200])


class ReadOnlyEnviron(HostObject):
    """`os.environ`, read-only. `used` has each name asked for, with None where it was not set."""

    label = "os.environ"

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self.missing = ""
        """The remedy for the last variable that was asked for in vain."""
        self.used: dict[str, str | None] = {}
        self.asked = False
        """Set at every use, for a reader to clear."""

    def get(self, key: str, default: Any = None) -> Any:
        if not isinstance(key, str):
            raise TypeError("the name of an environment variable must be text")
        if (given := self._variables.get(key)) is None:
            raise NotGivenError(key)
        self.asked = True
        value = self.used[key] = None if given == UNSET else bounded(given)
        if value is None and default is None:
            self.missing = f"{key} is not set; give it with --env {key}=VALUE"
        return default if value is None else value

    def fact(self, name: str, value: str) -> str:
        """Record the use of a fact about this machine."""
        self.asked = True
        self.used[name] = value
        return value

    def refuse_missing(self) -> None:
        """Called where None is used as text, which a variable that is not set would explain."""
        if self.missing:
            raise UnknownError(self.missing)

    def attribute(self, name: str) -> Any:
        return (
            HostFunction("os.environ.get", self.get) if name == "get" else super().attribute(name)
        )

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            self.refuse_missing()
        return self.get(key)


def standard_modules(environment: ReadOnlyEnviron, operations: Operations) -> dict[str, Namespace]:
    """The parts of the standard library that touch no file and start no process."""
    budget = operations.budget

    def on_text(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *parts: function(*map(operations.text, parts))

    def fact(name: str, value: str) -> Callable[[], str]:
        return lambda: environment.fact(name, value)

    def expand(text: str) -> str:
        def value(match: re.Match[str]) -> str:
            return operations.text(environment.get(match[1] or match[2], match[0]))

        return re.sub(r"\$(?:(\w+)|\{(\w+)\})", value, text)

    def expand_home(text: str) -> str:
        if not text.startswith("~"):
            return text
        if (home := text.partition("/")[0]) != "~":
            raise UnknownError(f"{home[:50]} is known only when the file runs")
        return str(environment["HOME"] + text[1:])

    def product(*lists: Any) -> list[Any]:
        rows = [operations.items(each) for each in lists]
        budget.spend(math.prod(map(len, rows)) * len(rows) * ITEM)
        return list(itertools.product(*rows))

    def chain(*lists: Any) -> list[Any]:
        return [item for each in lists for item in operations.items(each)]

    pure = (posixpath.basename, posixpath.dirname, posixpath.join, posixpath.normpath)
    path_members: dict[str, Any] = {
        **{function.__name__: on_text(function) for function in (*pure, posixpath.splitext)},
        "expanduser": on_text(expand_home),
        "expandvars": on_text(expand),
        "sep": "/",
    }
    path = Namespace("os.path", path_members)
    machine = fact("platform.machine()", platform.machine())
    system = fact("platform.system()", platform.system())
    uname = {
        "machine": LazyValue(machine),
        "system": LazyValue(system),
        "sysname": LazyValue(system),
    }
    modules: dict[str, dict[str, Any]] = {
        "itertools": {"chain": chain, "product": product},
        "os": {
            "environ": environment,
            "getenv": environment.get,
            "linesep": "\n",
            "path": path,
            "pathsep": ":",
            "sep": "/",
            "uname": lambda: Namespace("os.uname()", uname),
        },
        "os.path": path_members,
        "platform": {
            "machine": machine,
            "system": system,
            "uname": lambda: Namespace("platform.uname()", uname),
        },
        "sys": {"platform": LazyValue(fact("sys.platform", sys.platform))},
        "textwrap": {"dedent": on_text(textwrap.dedent)},
    }
    return {name: Namespace(name, members) for name, members in modules.items()}
