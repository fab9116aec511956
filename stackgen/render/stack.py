"""Renders a whole stack for both tools."""

from collections.abc import Iterable, Iterator

from stackgen.errors import InputError, Problem
from stackgen.model.build import Stack
from stackgen.model.fields import TOOLS, Tool
from stackgen.tools import backend
from stackgen.tools.rendered import Rendered


def render(stack: Stack, tools: Iterable[Tool] = TOOLS) -> Rendered:
    """Every file, by its path below the output folder: `easybuild/...` and `spack/...`."""
    rendered = Rendered()
    for tool in map(backend, tools):
        rendered.update(tool.render(stack), f"{tool.name}/")
        rendered.notices += [f"{tool.title}: {text}" for _, text in _skipped(stack, tool.name)]
    return rendered


def require_tool(stack: Stack, tool: Tool, names: Iterable[str]) -> None:
    """Refuse packages that were asked for by name, if the tool can make none of their builds."""
    refused = set(names) - {build.name for build in stack.for_tool(tool)}
    problems = [
        Problem(
            f"{backend(tool).title}: {text}",
            stack.packages[name].file,
            ("build",),
            "ask the other tool",
        )
        for name, text in _skipped(stack, tool)
        if name in refused
    ]
    if problems:
        raise InputError(*problems)


def _skipped(stack: Stack, tool: Tool) -> Iterator[tuple[str, str]]:
    whole = {name: p.recipe.skipped.get(tool) for name, p in stack.packages.items()}
    yield from ((name, f"skipped {name}: {reason}") for name, reason in whole.items() if reason)
    for build in stack.builds:
        if tool in build.skipped and not whole[build.name]:
            yield build.name, f"skipped {build.spec}: {build.skipped[tool]}"
