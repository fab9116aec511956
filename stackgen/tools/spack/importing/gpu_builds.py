"""Chooses which of a GPU package's builds a site gets, where its default does not suit."""

from collections.abc import Iterator

from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.recipe import Recipe
from stackgen.model.site import Site
from stackgen.model.spec import Spec
from stackgen.tools.spack.importing.needs import ConditionDecider

_PLATFORMS = ("cuda", "rocm")


def entries_for(entry: str, recipe: Recipe, site: Site) -> list[str]:
    """`entry` is the default build. It stays if it can be built, or if nothing else can."""
    if not site.gpus or not (recipe.gpus or recipe.variants.keys() & set(_PLATFORMS)):
        return [entry]
    chooser = ConditionDecider(site)
    for entries in _candidates(entry, recipe, site):
        if not any(chooser.refuses(recipe, Spec.parse(each)) for each in entries):
            return entries
    return [entry]


def _candidates(entry: str, recipe: Recipe, site: Site) -> Iterator[list[str]]:
    switches = {name: recipe.variants[name] for name in _PLATFORMS if name in recipe.variants}
    defaults = [name for name, each in switches.items() if each.default is True]
    platforms = dict.fromkeys(each.platform for each in site.gpus)
    if platforms.keys() >= set(defaults):
        yield [entry]
    for platform in platforms:
        words = [f"~{name}" for name in defaults if name != platform]
        words += [f"+{platform}"] if platform in switches and platform not in defaults else []
        yield [own := " ".join([entry, *words])]
        if platform in recipe.gpus and recipe.gpus[platform].takes == "one":
            gpus = (each for each in site.gpus if each.platform == platform)
            yield [f"{own} {ARCH_VARIANT[platform]}={each.spack}" for each in gpus]
