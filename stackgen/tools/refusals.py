"""All that a stack asks of a tool and that an installation could not honour."""

from collections.abc import Iterable, Iterator

from stackgen.errors import Problem
from stackgen.model import TOOLS, Build, Stack, Tool
from stackgen.tools import backend
from stackgen.tools.overrides import in_file, lost_edits, open_lines


def refusals(stack: Stack, site_file: str = "", tools: Iterable[Tool] = TOOLS) -> list[Problem]:
    """The problems, each with its file and key. This runs nothing and reads no tree."""
    found = [*in_file(lost_edits(stack), site_file), *open_lines(stack)]
    for tool in tools:
        found += backend(tool).builder().refusals(stack, site_file)
        found += _shared_modules(stack, site_file, tool)
    return list(dict.fromkeys([*found, *_hidden_by_the_other_tool(stack, site_file)]))


def _hidden_by_the_other_tool(stack: Stack, site_file: str) -> Iterator[Problem]:
    """Users have both tools' modules on one path, so a dependent could load the wrong build."""
    collected = [each for each in stack.builds if each.collected]
    theirs = {each.module for each in collected if "spack" in each.skipped}
    needed = {each for build in stack.builds for each in build.dependencies} if theirs else ()
    for build in collected:
        if (
            build.request
            and build in needed
            and "spack" not in build.skipped
            and build.module in theirs
        ):
            path = ("builds", stack.site.builds.index(build.request))
            message = f"EasyBuild has a module {build.module} too, which its dependents would load"
            yield Problem(message, site_file, path, "give this entry a `suffix`")


def _shared_modules(stack: Stack, site_file: str, tool: Tool) -> Iterator[Problem]:
    """The resolver has compared the builds of recipes, whose names are the same in both tools."""
    seen: dict[str, Build] = {}
    for build in stack.for_tool(tool) if stack.of_recipes is not stack else ():
        first = seen.setdefault(module := backend(tool).module(build), build)
        if first is not build and (first.collected or build.collected):
            entry, entries = build.request or first.request, stack.site.builds
            path = ("builds", entries.index(entry)) if entry in entries else ()
            remedy = (
                "remove one"
                if first.request and build.request
                else f"list {build.name} under `builds`"
            )
            message = f"{_origin(first)} and {_origin(build)} have one module, {module}"
            yield Problem(
                message, site_file, path, f"{remedy}, or give a recipe's build a `suffix`"
            )


def _origin(build: Build) -> str:
    if build.adopted:
        return f"the adopted {build.adopted.prefix}"
    return f'{"the collection" if build.collected else "the recipe"}\'s "{build.spec}"'
