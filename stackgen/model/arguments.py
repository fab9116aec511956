"""The values of a variant, and the switches that an option stands for."""

from collections.abc import Iterator

from stackgen.model.gpu import PLATFORM_OF_VARIANT, GpuArch
from stackgen.model.recipe import Recipe
from stackgen.model.text import Text
from stackgen.model.versions import Version


def switch_name(pattern: Text, word: str) -> str:
    """An option's name for one value: `{VALUE}` is in upper case, and `{value}` as typed."""
    return pattern.fill(lambda each: word.upper() if each.name == "VALUE" else word).plain


def words(recipe: Recipe, variant: str, version: Version) -> Iterator[tuple[str, str]]:
    """Each value that a variant has in one version, with the package's own word for it."""
    if variant not in PLATFORM_OF_VARIANT:
        yield from ((value, value) for value in recipe.variants[variant].values or ())
        return
    platform = PLATFORM_OF_VARIANT[variant]
    for architecture in recipe.gpus[platform].supported(platform):
        if word := architecture_word(recipe, architecture, version):
            yield architecture.spack, word


def architecture_word(recipe: Recipe, architecture: GpuArch, version: Version) -> str | None:
    """What one version of a package calls an architecture; nothing if it does not support it."""
    table = recipe.gpus[architecture.platform].architectures
    if table is None:
        return architecture.spack
    for case in table.get(architecture, ()):
        if case.when.versions is None or version in case.when.versions:
            return case.value or architecture.spack
    return None
