"""A recipe's passes as EasyBuild's iterations: a list of `configopts`, one entry for each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.model.steps import PHASES, Arguments
from stackgen.systems import system_of
from stackgen.systems.options import spell
from stackgen.systems.unknown_options import needed_options


def can_iterate(build: Build) -> bool:
    recipe, system, request = build.recipe, system_of(build.recipe.build), build.request
    if len(recipe.build.passes) < 2 or "build" not in system.easybuild_steps:
        return False
    own = recipe.easybuild
    sections = (own, own and own.versions.get(build.version), request and request.easybuild)
    # Their parameters were written for the script.
    if any(each.easyblock or each.parameters or each.omit for each in sections if each):
        return False
    # An easyblock's iterations cannot tell each other that one of them has read an option.
    reads_all = system.needs_every_option or not needed_options(
        recipe, recipe.build, request.options if request else {}
    )
    return reads_all and (not own or own.defaults)


def each_pass(build: Build, site: Site) -> Iterator[Build]:
    """For each pass, a build that is that pass alone."""
    recipe, settings = build.recipe, build.steps.settings
    assert settings
    for one in settings.passes:
        options = {**settings.options, **one.options}
        words = spell(
            system_of(recipe.build),
            options,
            recipe,
            build.version,
            build.variants,
            site.deploy.run_tests,
        )
        arguments = {each: settings.arguments.of(each) + one.arguments.of(each) for each in PHASES}
        alone = settings.model_copy(update={"passes": (), "arguments": Arguments(**arguments)})
        yield replace(build, steps=replace(build.steps, arguments=tuple(words), settings=alone))


def as_lists(passes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The parameters of all passes, with a list where a command's words differ between them."""
    merged = {name: value for each in passes for name, value in each.items()}
    for name in merged:
        values = [each.get(name, "") for each in passes]
        if name.endswith("opts") and len(set(values)) > 1:
            merged[name] = values
    return merged
