"""How each build system spells an option and a switch, and which switches an option stands for."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from stackgen.model.gpu import PLATFORM_OF_VARIANT, GpuArch
from stackgen.model.options import OptionCase, System
from stackgen.model.recipe import Recipe
from stackgen.model.text import LIBDIR, Part, Placeholder, Text
from stackgen.model.versions import Version

_SWITCH_WORDS = {
    "cmake": ("ON", "OFF"),
    "meson": ("true", "false"),
    "python": ("true", "false"),
    "make": ("1", "0"),
    "autotools": ("yes", "no"),
}
_OPPOSITES = {"enable": "disable", "disable": "enable", "with": "without", "without": "with"}
_PREFIX = Placeholder("prefix")


def assignment(system: System, name: str, value: Text, is_list: bool = False) -> Text:
    """The argument that gives `name` a value. A flag with none stands alone, unless `is_list`."""
    if system == "python":
        return Text.of(f"--config-settings={name}=", value)
    if system in ("cmake", "meson") and not name.startswith("-"):
        return Text.of(f"-D{name}=", value)
    if system == "autotools" and re.fullmatch(r"[a-z][a-z0-9]*(-.*)?", name):
        name = f"--{name}"
    stands_alone = name.startswith("-") and not (value or is_list)
    return Text.of(name) if stands_alone else Text.of(name, "=", value)


def switch(system: System, name: str, case: OptionCase, state: bool) -> Text:
    """The argument that turns `name` on or off."""
    if case.on is not None and case.off is not None:
        return assignment(system, name, Text.of(case.on if state else case.off))
    if system == "autotools" and not re.fullmatch(r"[A-Z]\w*", name):
        verb, _, feature = name.lstrip("-").partition("-")
        if verb not in _OPPOSITES:
            verb, feature = "enable", name.lstrip("-")
        return Text.of(f"--{verb if state else _OPPOSITES[verb]}-{feature}")
    return assignment(system, name, Text.of(_SWITCH_WORDS[system][not state]))


def separator(system: System, case: OptionCase) -> str:
    """What joins the values of a variant that has several."""
    if case.separator is not None:
        return case.separator
    return ";" if system == "cmake" else ","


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


def implied_options(recipe: Recipe) -> Mapping[Text, tuple[OptionCase, ...]]:
    """Options without which the two tools would install differently, unless the recipe has them."""
    build = recipe.build
    names = {name.plain.partition(":")[0] for name in build.options}
    if build.system == "cmake" and "CMAKE_INSTALL_LIBDIR" not in names:
        return _option("CMAKE_INSTALL_LIBDIR", LIBDIR)
    if build.system == "make" and "PREFIX" not in names:
        values = (case.value for cases in build.options.values() for case in cases if case.value)
        if not any(_PREFIX in value.parts for value in values):
            return _option("PREFIX", _PREFIX)
    return {}


@cache
def _option(name: str, value: Part) -> Mapping[Text, tuple[OptionCase, ...]]:
    return {Text.of(name): (OptionCase(value=Text.of(value)),)}
