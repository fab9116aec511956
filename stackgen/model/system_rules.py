"""What a recipe may say with each build system, and what naming one implies.

This is all that it takes to check a recipe. How a system builds is in `stackgen.systems`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DependencyType = Literal["build", "link", "run", "test"]

_COMMON_KEYS = (
    *("env", "copy", "parallel", "jobs", "flags", "files", "edits", "arguments", "steps"),
    *("passes", "test_suite", "records_compiler", "imports"),
)
_MAKE_KEYS = (*_COMMON_KEYS, "options", "targets", "install_targets")


@dataclass(frozen=True, eq=False, slots=True)
class SystemRules:
    """The defaults are those of a system that takes options and compiles."""

    keys: tuple[str, ...] = (*_COMMON_KEYS, "options")
    """The keys of `build:` that it takes."""
    commands: tuple[str, ...] = ("configure", "build", "test", "install")
    """The steps for which it has a command."""
    tools: Mapping[str, tuple[DependencyType, ...]] = field(default_factory=dict)
    """What it runs, which a site may provide."""
    compiles: bool = True
    is_native: bool = False


SYSTEM_RULES: dict[str, SystemRules] = {
    "cmake": SystemRules(tools={"cmake": ("build",)}),
    "autotools": SystemRules(keys=(*_MAKE_KEYS, "autoreconf"), tools={"gmake": ("build",)}),
    "meson": SystemRules(tools={"meson": ("build",), "ninja": ("build",)}),
    "make": SystemRules(
        keys=_MAKE_KEYS, commands=("build", "test", "install"), tools={"gmake": ("build",)}
    ),
    "python": SystemRules(
        keys=(*_COMMON_KEYS, "options", "backend"),
        commands=("test", "install"),
        tools={"python": ("build", "run")},
        compiles=False,
    ),
    "perl": SystemRules(
        keys=_COMMON_KEYS, tools={"perl": ("build", "run"), "gmake": ("build",)}, compiles=False
    ),
    "r": SystemRules(
        keys=_COMMON_KEYS, commands=("install",), tools={"r": ("build", "run")}, compiles=False
    ),
    "copy": SystemRules(keys=_COMMON_KEYS, commands=(), compiles=False),
    "native": SystemRules(keys=(), commands=(), compiles=False, is_native=True),
}
