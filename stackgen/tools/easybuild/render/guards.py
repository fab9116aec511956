"""What an easyconfig says so as to refuse what EasyBuild alone would let through."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.model.spec import Spec
from stackgen.resolve.conditions import BuildFacts
from stackgen.systems.patching import EXACTLY
from stackgen.systems.shell import Node, ShellCases
from stackgen.systems.unknown_options import needed_options

_PATCH = re.compile(r".*\.patch(\.(gz|bz2|xz))?")


def exact_patch(entry: Any) -> Any:
    """An entry of `patches` that takes no fuzz. A file to copy, or one with options, is kept."""
    details: dict[str, Any]
    match entry:
        case str(name):
            details = {"name": name}
        case [str(name), int(level)]:
            details = {"name": name, "level": level}
        case [str(name), str(folder)] if name.endswith(".patch"):
            details = {"name": name, "sourcepath": folder}
        case {"name": str(name)} if entry.keys().isdisjoint(("copy", "opts")):
            details = dict(entry)
        case _:
            return entry
    return details | {"opts": EXACTLY} if _PATCH.fullmatch(name) else entry


def options_needed_by(build: Build, site: Site) -> dict[str, list[Node]]:
    """What `needed_options` gives for this build: for each component, and under "" its own."""
    recipe = build.recipe
    holds = BuildFacts(
        site, build.version, build.compiler, build.target, build.variants, build.links
    ).holds
    found = {
        "": needed_options(recipe, recipe.build, build.request.options if build.request else {})
    }
    for name in build.steps.components:
        component = next(case for case in recipe.components[name] if holds(case.when))
        found[name] = needed_options(recipe, component)
    return {name: list(_decided(nodes, holds)) for name, nodes in found.items()}


def _decided(nodes: Iterable[Node], holds: Callable[[Spec], bool]) -> Iterator[Node]:
    for node in nodes:
        if isinstance(node, ShellCases):
            yield from _decided(
                next((inner for when, inner in node.cases if holds(when)), ()), holds
            )
        else:
            yield node
