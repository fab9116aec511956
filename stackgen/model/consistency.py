"""Checks that a recipe's parts fit together: every name that it uses is one that it defines."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from stackgen.errors import FieldPath, Problem, suggest
from stackgen.model.by_version import BuildCases, VersionedVariant
from stackgen.model.fields import Conditional, Model
from stackgen.model.gpu import ARCH_VARIANT, PLATFORM_OF_VARIANT
from stackgen.model.machine import target_in
from stackgen.model.options import BuildPass, BuildSettings, OptionCase
from stackgen.model.origin import has_origin, leading_component
from stackgen.model.recipe import Recipe
from stackgen.model.spec import ALWAYS, MACHINE_KEYS, Setting, Spec
from stackgen.model.text import Text

RESERVED_VARIANTS = {*MACHINE_KEYS, *PLATFORM_OF_VARIANT, "arch", "patches", "dev_path", "commit"}
RESERVED_VARIANTS |= {"namespace", "cflags", "cxxflags", "fflags", "cppflags", "ldflags", "ldlibs"}
_OPTION_NAME = re.compile(r"[\w.:+/@,-]+")
# Sections with no conditions or dependencies' placeholders in them, which can be large.
_OPAQUE = ("versions", "easybuild", "spack")

_T = TypeVar("_T")
Leaf = tuple[FieldPath, Spec | Text]


def check_recipe(recipe: Recipe) -> list[Problem]:
    """The problems of one recipe, each with the path to its field."""
    problems = [*_check_sources(recipe), *_check_variants(recipe), *_check_versions(recipe)]
    needed = (*recipe.dependencies, *recipe.tool_dependencies, *recipe.toolkits)
    dependencies = {each.name for each in needed}
    for path, value in leaves(recipe):
        if isinstance(value, Spec):
            problems += _check_condition(recipe, value, path)
        else:
            problems += check_placeholders(value, dependencies, path)
            problems += _check_variant_values(recipe, value, path)
    virtuals = {each.name for each in recipe.provides}
    for index, library in enumerate(recipe.libraries):
        if library.provides and library.provides not in virtuals:
            message = f'the recipe does not provide "{library.provides}"'
            problems.append(Problem(message, path=("libraries", index, "provides")))
    for place, settings in recipe.all_settings:
        problems += _check_settings(recipe, settings, dependencies, place)
    if recipe.easybuild:
        problems += _check_condition(recipe, recipe.easybuild.when, ("easybuild", "when"))
    for name, test in recipe.smoke.items():
        problems += check_options(recipe, test.options, ("smoke", name, "options"))
    if recipe.is_native and len(recipe.skipped) == 2 and not (recipe.easybuild or recipe.spack):
        message = "a native recipe needs an easybuild: or a spack: section that says how to build"
        problems.append(Problem(message, path=("build", "system")))
    return problems


def _check_settings(
    recipe: Recipe, settings: BuildSettings, dependencies: set[str], place: FieldPath
) -> Iterator[Problem]:
    parts: dict[FieldPath, BuildSettings | BuildPass] = {place: settings}
    parts |= {(*place, "passes", index): each for index, each in enumerate(settings.passes)}
    for path, part in parts.items():
        yield from check_options(recipe, part.options, (*path, "options"))
        if part.flags.mpi and "mpi" not in dependencies:
            message, remedy = "the MPI wrappers need an MPI", "add mpi to dependencies"
            yield Problem(message, path=(*path, "flags", "mpi"), remedy=remedy)
    if settings.backend not in (None, "none", *dependencies):
        message = f'the back end "{settings.backend}" is not among the dependencies'
        yield Problem(message, path=(*place, "backend"), remedy="add it, with `type: build`")
    if settings.imports and "python" not in dependencies:
        message, remedy = "imports need a Python", "add python to dependencies"
        yield Problem(message, path=(*place, "imports"), remedy=remedy)


def check_setting(recipe: Recipe, name: str, setting: Setting, path: FieldPath) -> list[Problem]:
    """Whether the recipe has this variant, and the variant this value."""
    if name in PLATFORM_OF_VARIANT and PLATFORM_OF_VARIANT[name] in recipe.gpus:
        fault = "takes architectures" if isinstance(setting, bool) else ""
    elif name in recipe.variants:
        fault = recipe.variants[name].fault(setting)
    else:
        return [_no_variant(recipe, name, path)]
    return [Problem(f'"{name}" {fault}', path=path, culprit=name)] if fault else []


def check_placeholders(text: Text, dependencies: set[str], path: FieldPath) -> Iterator[Problem]:
    for placeholder in text.placeholders:
        if (name := placeholder.dependency) and name not in dependencies:
            yield Problem(
                f'"{name}" in {placeholder} is not among the dependencies',
                path=path,
                culprit=placeholder.name,
                remedy=suggest(name, sorted(dependencies)) or "add it to dependencies",
            )


def _check_variant_values(recipe: Recipe, text: Text, path: FieldPath) -> Iterator[Problem]:
    for each in (each for each in text.placeholders if each.kind == "gpus"):
        if (platform := PLATFORM_OF_VARIANT[each.architectures.variant]) not in recipe.gpus:
            remedy = f"add `{platform}` under gpus"
            yield Problem(f"{each} has no value in this recipe", path=path, remedy=remedy)
    for name in (each.name for each in text.placeholders if each.kind == "variant"):
        if name in PLATFORM_OF_VARIANT:
            remedy = f"write {{{name}}}"
            yield Problem("GPU architectures have their own placeholder", path=path, remedy=remedy)
        elif name not in recipe.variants:
            yield _no_variant(recipe, name, path)
        elif recipe.variants[name].values is None:
            remedy = f"give the text cases, with `when: +{name}`"
            yield Problem(f'"{name}" is on or off, and has no text', path=path, remedy=remedy)


def _check_versions(recipe: Recipe) -> Iterator[Problem]:
    """Whether each version has a way to be built, and a default for each variant."""
    if isinstance(build := recipe.build, BuildCases):
        if lacking := next((v for v in recipe.versions if not build.at(v)), None):
            yield Problem(f"no case is for version {lacking}", path=("build",))
        if (own := recipe.spack) and (own.bases or "build" in own.omit):
            message = "with cases of `build`, stackgen chooses Spack's base class and builds"
            yield Problem(message, path=("spack",), remedy="remove `bases` and `omit: build`")
    for name, variant in recipe.variants.items():
        for version in recipe.versions if isinstance(variant, VersionedVariant) else ():
            assert isinstance(variant, VersionedVariant)
            try:
                variant.at(version)
            except ValidationError as error:
                fault = error.errors()[0]["msg"].removeprefix("Value error, ")
                yield Problem(f"for version {version}, {fault}", path=("variants", name))
                break


def check_options(
    recipe: Recipe, options: Mapping[Text, tuple[OptionCase, ...]], path: FieldPath
) -> Iterator[Problem]:
    for name, cases in options.items():
        here = (*path, str(name))
        if not _OPTION_NAME.fullmatch(name.fill(lambda _: "X").plain):
            yield Problem("an option's name holds letters, digits and _.:+/@,- only", path=here)
        for index, case in enumerate(cases):
            yield from _check_option(recipe, name, case, (*here, index))
            if index and not cases[index - 1].when and not cases[index - 1].variant_name:
                message = "this case is never reached: the one before it has no `when`"
                yield Problem(message, path=(*here, index))


def _check_option(
    recipe: Recipe, name: Text, case: OptionCase, path: FieldPath
) -> Iterator[Problem]:
    per_value = case.each or case.chosen
    if bool(per_value) != bool(name.placeholders):
        message = "`each` and `chosen` go together with {VALUE} or {value} in the option's name"
        yield Problem(message, path=path)
    if not (variant := case.variant_name):
        return
    if variant in recipe.variants:
        definition = recipe.variants[variant]
        if per_value and (definition.values is None or definition.takes_any):
            yield Problem(f'"{variant}" has no list of values', path=path, culprit=variant)
    elif PLATFORM_OF_VARIANT.get(variant) not in recipe.gpus:
        yield _no_variant(recipe, variant, path)


def _no_variant(recipe: Recipe, name: str, path: FieldPath) -> Problem:
    names = [*recipe.variants, *(ARCH_VARIANT[platform] for platform in recipe.gpus)]
    remedy = suggest(name, names) or f"{recipe.key} has no variants"
    return Problem(f'no variant named "{name}"', path=path, culprit=name, remedy=remedy)


def _check_condition(recipe: Recipe, condition: Spec, path: FieldPath) -> Iterator[Problem]:
    for name, setting in condition.variants:
        yield from check_setting(recipe, name, setting, path)
    if condition.machine and (target := dict(condition.machine).get("target")):
        try:
            for bound in filter(None, re.split("[,:]", target)):
                target_in(bound, bound)
        except ValueError as error:
            yield Problem(str(error), path=path)
    if (path[0] == "source" or "architectures" in path) and replace(condition, versions=None):
        yield Problem("this condition may name only versions, as in @7.2:", path=path)
    elif (
        path[0] in ("variants", "gpus", "provides", "languages", "libraries", "unsettled")
        and condition.dependencies
    ):
        yield Problem("this is settled before the dependencies are, so ^ has no use", path=path)


def _check_sources(recipe: Recipe) -> Iterator[Problem]:
    if recipe.is_native and recipe.components:
        yield Problem("a native recipe takes no components", path=("components",))
    if recipe.is_native and not recipe.source:
        return
    if recipe.components and not recipe.source:
        yield from _check_bundle(recipe)
        return
    if not recipe.source:
        yield Problem('"source" is required', remedy="give it a url, or git")
        return
    for version, release in recipe.versions.items():
        if not has_origin(recipe, version) and not recipe.is_native:
            missing = "git" if release.is_git else "url"
            remedy = f"give `{missing}` here or under source"
            if recipe.source.git and not release.is_git:
                remedy += ", or name a tag, a commit or a branch"
            elif recipe.components:
                remedy += "; for a bundle with no source of its own, delete the key `source`"
            path = ("versions", str(version))
            yield Problem(f"this version has no {missing}", path=path, remedy=remedy)


def _check_bundle(recipe: Recipe) -> Iterator[Problem]:
    for version in recipe.versions:
        if not (has_origin(recipe, version) or leading_component(recipe, version)):
            remedy = "give it a component whose `when` names only versions"
            path = ("versions", str(version))
            yield Problem("this version has nothing to build", path=path, remedy=remedy)
    if not any(has_origin(recipe, version) for version in recipe.versions):
        for key in ("patches", "extra_sources"):
            if getattr(recipe, key):
                yield Problem(f"a recipe with no source takes no {key}", path=(key,))


def _check_variants(recipe: Recipe) -> Iterator[Problem]:
    for name in RESERVED_VARIANTS.intersection(recipe.variants):
        remedy = "describe it under gpus:" if name in PLATFORM_OF_VARIANT else "choose another"
        yield Problem(f'the name "{name}" is reserved', path=("variants", name), remedy=remedy)
    for platform, support in recipe.gpus.items():
        for architecture in support.architectures or ():
            if architecture.platform != platform:
                path = ("gpus", platform, "architectures")
                yield Problem(f'"{architecture}" is not a {platform} architecture', path=path)


@cache
def _keys(kind: type) -> dict[str, str]:
    fields = kind.model_fields if issubclass(kind, Model) else {}
    return {name: fields[name].alias or name for name in fields if name not in _OPAQUE}


def leaves(model: Model) -> list[Leaf]:
    """Every condition and every text with placeholders in `model`."""
    found: list[Leaf] = []
    _collect(model, (), found)
    return found


def texts_in(value: object) -> list[Text]:
    """Every text in a section of a recipe, with or without placeholders, in no fixed order."""
    texts: list[Text] = []
    pending: list[Any] = [value]
    for each in pending:
        kind: Any = type(each)
        if kind is Text:
            texts.append(each)
        elif kind is tuple or kind is dict:
            pending += each.values() if kind is dict else each
        elif _keys(kind):
            pending += map(vars(each).get, each.model_fields_set)
    return texts


def map_texts(
    value: _T, change: Callable[[Text], Text], holds: Callable[[Spec], bool] | None = None
) -> _T:
    """A section with each text changed. With `holds`, its conditions are decided too."""
    changed: Any = value
    if isinstance(value, Text):
        changed = change(value)
    elif isinstance(value, tuple):
        kept = (e for e in value if not (holds and isinstance(e, Conditional)) or holds(e.when))
        changed = tuple(map_texts(each, change, holds) for each in kept)
    elif isinstance(value, dict):
        changed = {key: map_texts(each, change, holds) for key, each in value.items()}
    elif isinstance(value, Model):
        fields = map_texts({n: getattr(value, n) for n in value.model_fields_set}, change, holds)
        if holds and "when" in fields:
            fields["when"] = ALWAYS
        changed = value.model_copy(update=fields)
    return cast(_T, changed)


def _collect(value: Any, path: FieldPath, found: list[Leaf]) -> None:
    kind: Any = type(value)
    items: Iterable[tuple[str | int, Any]]
    if kind is tuple or kind is BuildCases:
        items = enumerate(value if kind is tuple else value.cases)
    elif kind is dict:
        items = zip(map(str, value), value.values(), strict=True)
    else:
        keys, given = _keys(kind), value.model_fields_set
        items = [(keys[n], item) for n, item in vars(value).items() if n in given and n in keys]
    for key, item in items:
        kind = type(item)
        if kind is Spec or (kind is Text and item.placeholders):
            found.append(((*path, key), item))
        elif kind is tuple or kind is dict or _keys(kind):
            _collect(item, (*path, key), found)
