"""Renders a whole stack for both tools."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from stackgen.errors import InputError, Problem
from stackgen.model.build import Stack
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.machine import nearest_target
from stackgen.tools import backend
from stackgen.tools.overrides import lost_edits, open_lines
from stackgen.tools.rendered import RenderedFiles


def render(stack: Stack, tools: Iterable[Tool] = TOOLS) -> RenderedFiles:
    """Every file, by its path below the output folder: `easybuild/...` and `spack/...`."""
    rendered = RenderedFiles(notices=list(older_targets(stack)), refusals=lost_edits(stack))
    for tool in map(backend, tools):
        rendered.update(tool.render(stack), f"{tool.name}/")
        rendered.notices += [f"{tool.title}: {text}" for _, text in _skipped(stack, tool.name)]
    return rendered


def render_partitions(stacks: Iterable[Stack], tools: Iterable[Tool] = TOOLS) -> RenderedFiles:
    """The same for several stacks, each in a folder that is named after its partition."""
    rendered, tools = RenderedFiles(), list(tools)
    for stack in stacks:
        rendered.update(render(stack, tools), f"{stack.partition}/" if stack.partition else "")
    rendered.notices = list(dict.fromkeys(rendered.notices))
    return rendered


def older_targets(stack: Stack) -> Iterator[str]:
    """A sentence for each compiler that is too old for its target."""
    compiled = (build for build in stack.builds if build.recipe.compiled_languages)
    for target, compiler in dict.fromkeys((build.target, build.compiler) for build in compiled):
        if target and (nearest := nearest_target(target, compiler)) != target:
            yield f"{compiler} has no flags for {target}, so its builds get those for {nearest}"


def require_tool(stack: Stack, tool: Tool, names: Iterable[str]) -> None:
    """Refuse packages that were asked for by name, if the tool can make none of their builds."""
    refused = set(names) - {build.name for build in stack.for_tool(tool)}
    asked = tuple(build for build in stack.builds if build.name in refused)
    problems = list(open_lines(replace(stack, builds=asked))) or [
        Problem(
            f"{backend(tool).title}: {text}",
            (stack.packages.get(name) or stack.builds_of(name)[0].package).file,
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
        is_told = build.request if build.collected else not whole[build.name]
        if tool in build.skipped and is_told and not build.adopted:
            label = (build.request and build.request.collection) or build.spec
            yield build.name, f"skipped {label}: {build.skipped[tool]}"
