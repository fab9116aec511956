"""Chooses a build's version, variants and GPU architectures, which its dependencies do not sway."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from stackgen.errors import InputError, Problem, suggest
from stackgen.model.arguments import architecture_word, words
from stackgen.model.consistency import check_setting
from stackgen.model.fields import Tool
from stackgen.model.gpu import ARCH_VARIANT, PLATFORM_OF_VARIANT, GpuArch, Platform
from stackgen.model.recipe import Recipe
from stackgen.model.spec import Setting, Spec, spell_variant
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version, VersionRange
from stackgen.resolve.cells import Cell
from stackgen.resolve.conditions import BuildFacts, has_setting


@dataclass(frozen=True, slots=True)
class InheritedChoices:
    """What a build hands to its dependencies."""

    cell: Cell
    toolchain: Toolchain
    compiler: Spec | None
    target: str | None
    gpus: tuple[GpuArch, ...]
    pins: tuple[Spec, ...] = ()
    """The `^` parts of the site's spec."""

    @staticmethod
    def of(cell: Cell) -> "InheritedChoices":
        site = cell.site
        toolchain, gpus = Toolchain.parse(site.easybuild.toolchain), tuple(sorted(set(site.gpus)))
        return InheritedChoices(cell, toolchain, site.compiler, site.target, gpus)


@dataclass(frozen=True, slots=True)
class BuildChoice:
    name: str
    version: Version
    variants: tuple[tuple[str, Setting], ...]
    gpus: tuple[GpuArch, ...]
    context: InheritedChoices

    def facts(self, skipped: dict[Tool, str]) -> BuildFacts:
        context, variants = self.context, dict(self.variants)
        site = context.cell.site
        return BuildFacts(
            site, self.version, context.compiler, context.target, variants, (), skipped
        )


def exact(spec: Spec, recipe: Recipe) -> Spec:
    """`spec`, with a version that the recipe has meaning that version and no other."""
    version = spec.versions.single if spec.versions else None
    if version and version in recipe.versions:
        return replace(spec, versions=VersionRange.exactly(version))
    return spec


def preference(recipe: Recipe, version: Version) -> tuple[bool, bool, bool, Version]:
    """Sorts versions so that the one to take comes last."""
    preferred = recipe.versions[version].preferred
    return recipe.is_release(version), preferred, not version.is_prerelease, version


def choose(
    recipe: Recipe,
    specs: Sequence[Spec],
    context: InheritedChoices,
    pinned: Iterable[Version] = (),
) -> BuildChoice:
    """The build of `recipe` that meets all `specs`, at one of the `pinned` versions if one fits."""
    version = _version(recipe, specs, set(pinned))
    asked = _asked(recipe, specs)
    if (of_version := recipe.at(version)) is not recipe:
        recipe = of_version
        for name, setting in asked.items():
            if name in recipe.variants and (fault := recipe.variants[name].fault(setting)):
                message = f'in {recipe.key}@{version}, "{name}" {fault}'
                raise InputError(Problem(message, culprit=name))
    facts = BuildFacts(
        context.cell.site, version, context.compiler, context.target, skipped=recipe.skipped
    )
    variants = facts.variants = _variants(recipe, asked, facts)
    gpus: list[GpuArch] = []
    for platform, support in recipe.gpus.items():
        if facts.holds(support.when):
            chosen = _architectures(recipe, platform, version, asked, context)
            name = ARCH_VARIANT[platform]
            if chosen or name in asked or recipe.tool_with_own_gpus(platform) != "spack":
                variants[name] = tuple(each.spack for each in chosen)
            gpus += chosen
    variants |= {name: asked[name] for name in asked if is_only_spacks(recipe, name)}
    if absent := [name for name in asked if name not in variants]:
        name = absent[0]
        definition = recipe.variants.get(name) or recipe.gpus[PLATFORM_OF_VARIANT[name]]
        message = f'{recipe.key}@{version} has "{name}" only when "{definition.when}"'
        raise InputError(Problem(message, culprit=name, remedy="leave it out, or meet that"))
    own = {architecture.platform for architecture in gpus}
    handed = sorted([*gpus, *(each for each in context.gpus if each.platform not in own)])
    if tuple(handed) != context.gpus:
        context = replace(context, gpus=tuple(handed))
    return BuildChoice(recipe.key, version, tuple(variants.items()), tuple(gpus), context)


def is_only_spacks(recipe: Recipe, variant: str) -> bool:
    """Whether a variant is declared in code, so that Spack alone can check and honour it."""
    is_modelled = variant in recipe.variants or PLATFORM_OF_VARIANT.get(variant) in recipe.gpus
    return not is_modelled and bool(recipe.spack and recipe.spack.may_declare(variant))


def _version(recipe: Recipe, specs: Sequence[Spec], pinned: set[Version]) -> Version:
    ranges = [spec.versions for spec in specs if spec.versions]
    fitting = [v for v in recipe.versions if all(v in each for each in ranges)]
    named = pinned | {each.single for each in ranges}
    takeable = [v for v in fitting if v in named or recipe.is_release(v)]
    if takeable:
        return max(takeable, key=lambda v: (v in pinned, preference(recipe, v)))
    wanted = " and ".join(f"@{each}" for each in ranges)
    listed = ", ".join(map(str, sorted(fitting or recipe.versions, reverse=True)))
    if fitting:
        message = f"{recipe.key}{wanted} has only branches and deprecated versions"
        raise InputError(Problem(message, remedy=f"name the one to take: {listed}"))
    message = f"{recipe.key} has no version that fits {wanted}"
    raise InputError(Problem(message, remedy=f"its versions are {listed}"))


def _asked(recipe: Recipe, specs: Sequence[Spec]) -> dict[str, Setting]:
    asked: dict[str, Setting] = {}
    for spec in specs:
        for name, setting in spec.variants:
            problems = check_setting(recipe, name, setting, ())
            if problems and not is_only_spacks(recipe, name):
                raise InputError(*problems)
            earlier = asked.get(name, setting)
            multi = name not in recipe.variants or recipe.variants[name].multi
            if multi and isinstance(earlier, tuple) and isinstance(setting, tuple):
                setting = tuple(dict.fromkeys(earlier + setting))
            elif not has_setting(earlier, setting):
                both = f"{spell_variant(name, earlier)} and {spell_variant(name, setting)}"
                raise InputError(f"{recipe.key} is asked for both {both}")
            asked[name] = setting
    return asked


def _variants(
    recipe: Recipe, asked: Mapping[str, Setting], facts: BuildFacts
) -> dict[str, Setting]:
    values = {
        name: variant.normal(asked.get(name, variant.default))
        for name, variant in recipe.variants.items()
    }
    # A variant's condition may name other conditional variants, in any order.
    present = {name: values[name] for name, each in recipe.variants.items() if not each.when}
    while len(present) < len(values):
        facts.variants = present
        now = {
            n: v for n, v in values.items() if n in present or facts.holds(recipe.variants[n].when)
        }
        if len(now) == len(present):
            break
        present = now
    return present


def _architectures(
    recipe: Recipe,
    platform: Platform,
    version: Version,
    asked: Mapping[str, Setting],
    context: InheritedChoices,
) -> list[GpuArch]:
    support, variant = recipe.gpus[platform], ARCH_VARIANT[platform]
    named = asked.get(variant)
    if isinstance(named, tuple):
        chosen = sorted(GpuArch.parse(name) for name in named if name != "none")
    else:
        chosen = [each for each in context.gpus if each.platform == platform]
    build = f"{recipe.key}@{version}"
    if not chosen and support.needs_architecture and not recipe.tool_with_own_gpus(platform):
        remedy = f"list one under the site's `gpus`, or add {variant}=... to the build"
        raise InputError(Problem(f"{build} needs a {platform} architecture", remedy=remedy))
    if len(chosen) > 1 and support.takes == "one":
        remedy = "list one build for each: " + ", ".join(f"{variant}={a.spack}" for a in chosen)
        message = f"{build} takes one GPU architecture, not {', '.join(map(str, chosen))}"
        raise InputError(Problem(message, remedy=remedy))
    by_switch = any(
        variant in (case.each, case.chosen)
        for cases in recipe.build.options.values()
        for case in cases
    )
    for architecture in chosen:
        # Switches are written for the architectures that stackgen knows, or that the recipe lists.
        needs_word = by_switch and architecture not in support.supported(platform)
        if needs_word or not architecture_word(recipe, architecture, version):
            known = [value for value, _ in words(recipe, variant, version)]
            change = f"change the build's {variant}" if named else f"set {variant} in the build"
            remedy = f"{change}; {suggest('', known)}"
            raise InputError(Problem(f"{build} cannot be built for {architecture}", remedy=remedy))
    return chosen
