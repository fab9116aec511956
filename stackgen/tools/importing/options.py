"""Reads a build system's arguments back into a recipe's options."""

import re

from stackgen.model.text import Text
from stackgen.systems import BuildSystem

_NAME = re.compile(r"[\w.:+/@,-]+", re.ASCII)


def option_of(system: BuildSystem, argument: Text) -> tuple[str, Text] | None:
    """The name and the value of an option that reaches `system` as exactly `argument`."""
    head = argument.parts[0] if argument else None
    if not isinstance(head, str):
        return None
    typed, equals, start = head.partition("=")
    value = Text.of(start, *argument.parts[1:]) if equals else Text()
    for name in (re.sub("^(-D|--)", "", typed), typed):
        if _NAME.fullmatch(name) and system.assignment(name, value) == argument:
            return name, value
    return None
