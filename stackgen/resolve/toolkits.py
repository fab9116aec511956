"""What a build's GPU architectures ask of the site and of its toolkit."""

from collections.abc import Iterator

from stackgen.errors import Problem
from stackgen.model.fields import Tool
from stackgen.model.gpu import ARCH_VARIANT, TOOLKIT, Platform
from stackgen.model.recipe import Recipe
from stackgen.model.versions import Version, VersionRange
from stackgen.resolve.choice import BuildChoice
from stackgen.resolve.conditions import BuildFacts

NO_ARCHITECTURE = "the site's `gpus` names no architecture for it"


def beyond_the_toolkit(choice: BuildChoice, facts: BuildFacts) -> Iterator[Problem]:
    """The architectures that the build's CUDA or HIP cannot compile.

    A recipe with no `gpus` that needs a toolkit is for the site's architectures too.
    """
    for link in facts.links:
        toolkit, version = link.name, link.version
        for each in choice.gpus if link.pinned else choice.gpus or choice.context.gpus:
            able = each.toolkit_versions
            if (
                TOOLKIT[each.platform] == toolkit
                and version
                and able
                and _is_outside(version, able)
            ):
                place = f"{each} out of `gpus`"
                if each not in facts.site.gpus:
                    place = f"{each.spack} out of the build's {ARCH_VARIANT[each.platform]}"
                yield Problem(
                    f"{toolkit}@{version} cannot compile for {each}",
                    remedy=f"provide {toolkit}@{able}, or take {place}",
                )


def _is_outside(version: Version, able: VersionRange) -> bool:
    """A site's `12` may be any release of that series."""
    series = VersionRange.parse(str(version))
    return version not in able and not any(x.low and x.low in series for x in able.intervals)


def lacking_architectures(
    recipe: Recipe, choice: BuildChoice, facts: BuildFacts
) -> dict[Tool, str]:
    """The tool that cannot make an imported build with no architectures.

    The tool that it was imported from has defaults of its own.
    """
    chosen: set[Platform] = {each.platform for each in choice.gpus}
    skipped: dict[Tool, str] = {}
    for platform, support in recipe.gpus.items():
        own = recipe.tool_with_own_gpus(platform)
        if own and platform not in chosen and facts.holds(support.when):
            other: Tool = "spack" if own == "easybuild" else "easybuild"
            skipped[other] = NO_ARCHITECTURE
    return skipped
