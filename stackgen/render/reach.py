"""How far an edit of a recipe can reach into the rest of a site."""

from collections import defaultdict
from collections.abc import Mapping
from enum import IntEnum

from stackgen.model import TOOLS, Build, Package, Recipe
from stackgen.model.build import licence_group
from stackgen.resolve import Matrix


class Reach(IntEnum):
    """Whose files may change."""

    OWN_FILES = 0
    USERS = 1
    """Also those of the packages that need it, directly or not."""
    WHOLE_SITE = 2


_OF_KEYS = {
    **dict.fromkeys(("summary", "description", "homepage", "docs", "license"), Reach.OWN_FILES),
    **dict.fromkeys(("maintainers", "identity", "updates", "source", "patches"), Reach.OWN_FILES),
    **dict.fromkeys(("extra_sources", "tolerate", "sanity", "smoke"), Reach.OWN_FILES),
    **dict.fromkeys(("versions", "build", "components", "libraries", "module"), Reach.USERS),
    **dict.fromkeys(("restated", "easybuild", "spack"), Reach.USERS),
}
"""Any other key may change which builds the site has."""


def reach_of(old: Recipe, new: Recipe) -> Reach:
    if any(old.name_in(tool) != new.name_in(tool) for tool in TOOLS) or old.skipped != new.skipped:
        return Reach.WHOLE_SITE
    # Tables that are equal may still differ in their order, which the files keep.
    keys = (k for k in Recipe.model_fields if repr(getattr(old, k)) != repr(getattr(new, k)))
    return max((_OF_KEYS.get(key, Reach.WHOLE_SITE) for key in keys), default=Reach.OWN_FILES)


def users_by_package(matrix: Matrix, packages: Mapping[str, Package]) -> dict[str, set[str]]:
    """The packages that name each one under any condition, or have a build that needs it."""
    users = defaultdict(set)
    for name, package in packages.items():
        for related in (*package.recipe.dependencies, *package.recipe.provides):
            users[related.name].add(name)
    for build in matrix.builds:
        for needed in build.dependencies:
            users[needed.name].add(build.name)
        for related in matrix.site.dependencies:
            users[related.name].add(build.name)
    return dict(users)


def specs_by_package(matrix: Matrix) -> dict[str, list[str]]:
    """Words that tell each package's builds from any others."""
    specs = defaultdict(list)
    for partition, stack in matrix.stacks.items():
        for build in stack.builds:
            specs[build.name].append(f"{partition} {build.module} {build.spec}")
    return {name: sorted(own) for name, own in specs.items()}


def outline(matrix: Matrix) -> object:
    """The graph of a matrix's builds and what each asks of the others, without their versions."""
    numbers = {build: number for number, build in enumerate(matrix.builds)}

    def of_build(build: Build) -> object:
        links = [
            (x.name, x.types, x.only, x.build and numbers[x.build], x.provided) for x in build.links
        ]
        asked = [
            each.at(build.version)
            for each in build.recipe.dependencies
            if not each.when.versions or build.version in each.when.versions
        ]
        machine = build.toolchain, build.compiler, build.target, build.gpus
        own = build.name, build.variants, build.provides, build.skipped, licence_group(build)
        return own, machine, build.recipe.compiled_languages, links, asked

    stacks = matrix.stacks.values()
    return [
        (list(map(of_build, each.builds)), list(each.packages)) for each in stacks
    ], matrix.absent
