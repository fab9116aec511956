"""Spells a build's options as its build system takes them."""

from collections.abc import Iterator, Mapping

from stackgen.model.arguments import architecture_word, switch_name, words
from stackgen.model.gpu import PLATFORM_OF_VARIANT, GpuArch
from stackgen.model.options import OptionCase
from stackgen.model.recipe import Recipe
from stackgen.model.spec import Setting
from stackgen.model.text import Text
from stackgen.model.versions import Version
from stackgen.systems.base import BuildSystem


def spell(
    system: BuildSystem,
    options: Mapping[Text, tuple[OptionCase, ...]],
    recipe: Recipe,
    version: Version,
    variants: Mapping[str, Setting],
    testing: bool = False,
) -> Iterator[Text]:
    """The arguments for `options`, which hold only cases whose conditions are met."""
    for name, cases in options.items():
        case = next((each for each in cases if each.variant_name in (None, *variants)), None)
        if case is None:
            continue
        variant = case.variant_name or ""
        setting = testing if case.follows else variants.get(variant, False)
        if case.value is not None:
            yield system.assignment(name.plain, case.value)
        elif isinstance(setting, bool):
            yield system.switch(name.plain, case, setting)
        elif not case.variant:
            for value, word in words(recipe, variant, version):
                if case.each or value in setting:
                    yield system.switch(switch_name(name, word), case, value in setting)
        elif setting or variant not in PLATFORM_OF_VARIANT:
            # Spack keeps a variant's values in the order of their text.
            values = sorted(setting)
            if variant in PLATFORM_OF_VARIANT:
                values = [
                    architecture_word(recipe, GpuArch.parse(v, known_only=False), version) or v
                    for v in values
                ]
            separator = system.separator if case.separator is None else case.separator
            yield system.assignment(name.plain, Text.of(separator.join(values)), is_list=True)
