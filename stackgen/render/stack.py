"""Renders a whole stack for both tools."""

from collections.abc import Iterable, Iterator

from stackgen.errors import InputError, Problem
from stackgen.model.build import Stack
from stackgen.model.fields import TOOLS, Tool
from stackgen.tools.easybuild.render.files import render_easybuild
from stackgen.tools.rendered import Rendered
from stackgen.tools.spack.render.files import render_spack

TITLES: dict[Tool, str] = {"easybuild": "EasyBuild", "spack": "Spack"}


def render(stack: Stack, tools: Iterable[Tool] = TOOLS) -> Rendered:
    """Every file, by its path below the output folder: `easybuild/...` and `spack/...`."""
    rendered, tools = Rendered(), list(tools)
    for tool in tools:
        part = render_easybuild(stack) if tool == "easybuild" else render_spack(stack)
        rendered.update(part, f"{tool}/")
        rendered.notices += [f"{TITLES[tool]}: {text}" for _, text in _skipped(stack, tool)]
    if "easybuild" in tools and (unbuilt := _unbuilt(stack)):
        rendered.notices.append(f"EasyBuild: the site has no build of {', '.join(unbuilt)}")
    return rendered


def require_tool(stack: Stack, tool: Tool, names: Iterable[str]) -> None:
    """Refuse packages that were asked for by name, if the tool can make none of their builds."""
    refused = set(names) - {build.name for build in stack.for_tool(tool)}
    problems = [
        Problem(
            f"{TITLES[tool]}: {text}", stack.packages[name].file, ("build",), "ask the other tool"
        )
        for name, text in _skipped(stack, tool)
        if name in refused
    ]
    if problems:
        raise InputError(*problems)


def _unbuilt(stack: Stack) -> list[str]:
    """Packages with no easyconfig, but for those that are there only as Spack might need them."""
    needed = {each.name for p in stack.packages.values() for each in p.recipe.dependencies}
    return [name for name in stack.packages if name not in needed and not stack.builds_of(name)]


def _skipped(stack: Stack, tool: Tool) -> Iterator[tuple[str, str]]:
    whole = {name: p.recipe.skipped.get(tool) for name, p in stack.packages.items()}
    yield from ((name, f"skipped {name}: {reason}") for name, reason in whole.items() if reason)
    for build in stack.builds:
        if tool in build.skipped and not whole[build.name]:
            yield build.name, f"skipped {build.spec}: {build.skipped[tool]}"
