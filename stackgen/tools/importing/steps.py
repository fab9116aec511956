"""Which key of a recipe's `build` takes a command, whichever tool's file the command is from.

Each importer finds the commands in its own way: in lines of shell, or by tracing methods.
"""

import re
from collections.abc import Iterable
from typing import Any

from stackgen.model.steps import PHASES, Phase
from stackgen.systems import BuildSystem
from stackgen.tools.importing.versioning import without_empty

NO_COMMAND = ":"
"""In place of a step's command, it skips the step."""

_AUTORECONF_SWITCH = re.compile(r"-([fiv]+)|--(install|force|verbose)")


def phases_of(system: BuildSystem) -> list[Phase]:
    """The steps for which the system has a command of its own, in order."""
    return [phase for phase in PHASES if phase in system.commands]


def takes_targets(system: BuildSystem) -> bool:
    return "targets" in system.rules.keys


def hook_name(phase: str, *, after: bool) -> str:
    """The key under `steps` for commands beside the system's own."""
    return f"{'after' if after else 'before'}_{phase}"


def skipping(system: BuildSystem, phase: str) -> tuple[tuple[str, ...], Any]:
    """The place under `build`, and its value, with which no build takes a step."""
    if phase == "install" and takes_targets(system):
        return ("install_targets",), []
    return ("steps", phase), NO_COMMAND


def autoreconf_switches(words: Iterable[str]) -> set[str]:
    """The letters of the switches in a call that `autoreconf: true` could stand for, or none."""
    program, *arguments = list(words) or [""]
    letters: set[str] = set()
    for word in arguments if program == "autoreconf" else ():
        if not (switch := _AUTORECONF_SWITCH.fullmatch(word)):
            return set()
        letters.update(switch[1] or switch[2][0])
    return letters


def copy_entry(paths: str, to: str = "", name: str = "") -> dict[str, Any]:
    """An entry of `copy` that puts `paths` into a folder of the prefix, under `name` if given."""
    return without_empty({"paths": paths, "to": to != "." and to, "as": name})
