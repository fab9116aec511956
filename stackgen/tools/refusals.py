"""All that a stack asks of a tool and that an installation could not honour."""

from collections.abc import Iterable

from stackgen.errors import Problem
from stackgen.model import TOOLS, Stack, Tool
from stackgen.tools import backend


def refusals(stack: Stack, site_file: str = "", tools: Iterable[Tool] = TOOLS) -> list[Problem]:
    """The problems, each with its file and key. This runs nothing and reads no tree."""
    found = (each for tool in tools for each in backend(tool).builder().refusals(stack, site_file))
    return list(dict.fromkeys(found))
