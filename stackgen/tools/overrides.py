"""Finds the edits of a recipe that a tool would not get, because its own section says otherwise."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from stackgen.errors import Problem, truncate_list
from stackgen.model import TOOLS, Build, Stack, Tool
from stackgen.model.imported import KEYS, Topic
from stackgen.model.options import BuildPass, BuildSettings
from stackgen.model.recipe import Recipe
from stackgen.model.steps import Step
from stackgen.resolve.conditions import meets
from stackgen.systems import system_of
from stackgen.tools import backend
from stackgen.tools.interface import ToolOverride


def overrides(build: Build) -> Iterator[tuple[Tool, ToolOverride]]:
    """Those in force for each tool that makes the build."""
    for tool in TOOLS if not build.collected else ():
        if tool not in build.skipped:
            yield from ((tool, each) for each in backend(tool).overrides(build))


def lost_edits(stack: Stack) -> list[Problem]:
    """One problem for each topic that was edited and is overridden, and for a site's `options`."""
    found: dict[tuple[str, Topic, bool], tuple[Build, dict[str, None]]] = {}
    for build in stack.builds:
        request, restated = build.request, build.recipe.restated
        edited = {topic for topic, each in restated.items() if each.stated != each.now}
        for _, each in overrides(build) if edited or (request and request.options) else ():
            is_sites = each.topic == "options" and bool(request and request.options)
            # An entry that has both has been told.
            if each.topic in edited or (is_sites and each.path[0] != "builds"):
                key = build.name, each.topic, each.topic not in edited
                found.setdefault(key, (build, {}))[1][str(each)] = None
    problems = [
        _of_the_site(build, stack, list(places))
        if is_sites
        else _edited(build, topic, list(places))
        for (_, topic, is_sites), (build, places) in found.items()
    ]
    replaced = (each for build in stack.builds for each in _with_no_command(build, stack))
    return [*problems, *{str(each): each for each in replaced}.values()]


def _with_no_command(build: Build, stack: Stack) -> Iterator[Problem]:
    """Options for commands that the recipe's `steps` replace."""
    decided = build.steps.settings
    if not decided or not decided.options or not _replaces_commands(decided, lambda _: True):
        return
    places = [f"steps.{phase}" for phase in system_of(decided).option_phases]
    if build.request and build.request.options:
        yield _of_the_site(build, stack, places)
    # A step with a `when` leaves the options to the other builds.
    elif _replaces_commands(build.recipe.build, lambda step: not step.when):
        yield Problem(
            f"the options reach no command: they are overridden by {truncate_list(places)}",
            build.package.file,
            ("build", "options"),
            "write them into that command, or delete it",
        )


def _replaces_commands(settings: BuildSettings, counts: Callable[[Step], bool]) -> bool:
    return all(
        any(map(counts, (*one.steps.in_place_of(phase), *settings.steps.in_place_of(phase))))
        for one in settings.passes or (BuildPass(),)
        for phase in system_of(settings).option_phases
    )


def _edited(build: Build, topic: Topic, places: list[str]) -> Problem:
    keys = [key for key in KEYS[topic] if _is_stated(build.recipe, key)] or KEYS[topic][:1]
    # With no code of its own for this, the tool would have nothing in place of the key.
    where = "as a method in spack.code" if places == ["spack.omit (build)"] else "there"
    return Problem(
        f"{' or '.join(keys)} was edited, but is overridden by {truncate_list(places)}",
        build.package.file,
        ("restated", topic),
        f"delete what overrides it; or make the same change {where}, and then set "
        f"restated.{topic} to {build.recipe.restated[topic].now}",
    )


def _of_the_site(build: Build, stack: Stack, places: list[str]) -> Problem:
    assert build.request
    entries = stack.site.builds
    return Problem(
        f"the options of {build.name} are overridden by its recipe's {truncate_list(places)}",
        path=("builds", entries.index(build.request), "options")
        if build.request in entries
        else (),
        remedy="delete that, or make the change there in place of here",
    )


def unwatched(builds: Iterable[Build]) -> Iterator[Problem]:
    """Keys that are overridden, with no digest by which an edit would be noticed."""
    seen = set()
    for build in builds:
        for tool, each in overrides(build):
            keys = [key for key in KEYS[each.topic] if _is_stated(build.recipe, key)]
            is_watched = each.topic in build.recipe.restated or each.topic not in _DECISIVE
            if keys and not is_watched and (build.name, each.topic) not in seen:
                seen.add((build.name, each.topic))
                yield Problem(
                    f"{backend(tool).title} gets {each} in its place, so an edit here is lost",
                    build.package.file,
                    tuple(keys[0].split(".")),
                    "delete one of the two; or, where both are needed and agree, add "
                    f"`restated: {{{each.topic}: 0}}` and follow the error",
                )


_DECISIVE: tuple[Topic, ...] = ("options", "flags")


def _is_stated(recipe: Recipe, key: str) -> bool:
    section, _, name = key.rpartition(".")
    return name in (recipe.build if section else recipe).model_fields_set


def open_lines(stack: Stack) -> Iterator[Problem]:
    """What the import left behind of the files that these builds come from."""
    for build in stack.builds:
        for index, each in enumerate(build.recipe.unsettled):
            if meets(each.when, build.version, build.variants):
                yield Problem(
                    f"{build.name} cannot be built until this is settled: {each.line}",
                    build.package.file,
                    ("unsettled", index),
                    "write into the recipe what that line does, and delete this entry",
                )


def in_file(problems: Iterable[Problem], site_file: str) -> list[Problem]:
    """The problems, with the site's file for those that have none."""
    return [each if each.file else replace(each, file=site_file) for each in problems]
