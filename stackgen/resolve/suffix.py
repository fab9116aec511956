"""A module's version suffix. It depends on the build alone, so adding a build renames no other."""

import re
from collections.abc import Iterator

from stackgen.model.build import ResolvedDependency
from stackgen.model.recipe import Recipe
from stackgen.resolve.choice import BuildChoice

# EasyBuild names a GPU build after its toolkit: (the variant, the dependency, the label).
_TOOLKITS = (("cuda", "cuda", "CUDA"), ("rocm", "hip", "ROCm"))


def version_suffix(
    recipe: Recipe, choice: BuildChoice, links: tuple[ResolvedDependency, ...]
) -> str:
    """As in `-openmp-noshared-types-int-double-sm_80-CUDA-12.9.1`."""
    if recipe.is_native:
        return ""
    variants = dict(choice.variants)
    # An easyconfig with exact dependencies has the name that its author gave it.
    versions = {link.name: link.version for link in links if link.at_run_time and not link.pinned}
    toolkits = []
    for variant, dependency, label in _TOOLKITS:
        asked = variants.get(variant) is True and not recipe.variants[variant].default
        if versions.get(dependency) and (asked or dependency == "cuda"):
            toolkits.append(f"{label}-{versions[dependency]}")
            if asked:
                del variants[variant]
    words = [*_changed(recipe, variants), *_architectures(choice), *toolkits]
    return "".join("-" + re.sub(r"[^\w.+-]", "_", word) for word in words)


def _changed(recipe: Recipe, variants: dict[str, bool | tuple[str, ...]]) -> Iterator[str]:
    for name, variant in recipe.variants.items():
        setting = variants.get(name)
        if setting is None or setting == variant.normal(variant.default):
            continue
        if isinstance(setting, bool):
            yield name if setting else f"no{name}"
        else:
            yield "-".join((name, *(setting or ("none",))))


def _architectures(choice: BuildChoice) -> Iterator[str]:
    site = choice.context.cell.site
    for platform in dict.fromkeys(architecture.platform for architecture in choice.gpus):
        own = [each for each in choice.gpus if each.platform == platform]
        if set(own) != {each for each in site.gpus if each.platform == platform}:
            yield from (re.sub(r"-(?=:|$)", "_off", each.name.replace("+", "_on")) for each in own)
