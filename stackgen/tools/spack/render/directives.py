"""A package's variants, dependencies and conflicts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from stackgen.model.arguments import architecture_word
from stackgen.model.gpu import ARCH_VARIANT, GpuArch, Platform, is_known_to_every_spack
from stackgen.model.recipe import Dependency, Recipe, Related
from stackgen.model.spec import Spec
from stackgen.model.variants import Variant
from stackgen.model.versions import Version, VersionRange
from stackgen.support.python_syntax import (
    Block,
    Code,
    Group,
    Statement,
    call,
    prefixed,
    string,
    value,
)
from stackgen.tools.spack.render.spelling import Spelling, covering, grouped, has_labels, label

# For each platform: Spack's base class, and where that class lists the architectures.
GPU_CLASSES: dict[Platform, tuple[str, str]] = {
    "cuda": ("CudaPackage", "cuda_arch_values"),
    "rocm": ("ROCmPackage", "amdgpu_targets"),
}
_STAND_IN = Version.parse("987654321")


def gpu_bases(recipe: Recipe) -> dict[Platform, str]:
    """CudaPackage and ROCmPackage fit where `+cuda` and `+rocm` switch the GPU code on."""
    return {
        platform: GPU_CLASSES[platform][0]
        for platform, support in recipe.gpus.items()
        if support.when == Spec(variants=((platform, True),))
    }


def variants(spelling: Spelling) -> Iterator[Statement]:
    for name, variant in spelling.recipe.variants.items():
        yield call(
            "variant",
            string(name),
            **_choices(variant),
            description=string(variant.description or f"Set {name}"),
            when=spelling.when(variant.when),
        )
    for platform in spelling.recipe.gpus:
        yield from _architectures(spelling, platform)


def absent_variants(recipe: Recipe, names: Iterable[str]) -> Iterator[Statement]:
    """Variants that other packages may name, and that no version has.

    Spack refuses every solve while any package that it might use names an unknown variant, as many
    do with `zlib+pic`. With these, only a build that really needs one fails.
    """
    own = {"build_system", *recipe.variants, *(ARCH_VARIANT[each] for each in recipe.gpus)}
    for name in names:
        if name not in own:
            anything = {"default": '"none"', "values": "str", "multi": "True"}
            yield call("variant", string(name), **anything, when='"@=none"')


def _choices(variant: Variant) -> dict[str, Code | None]:
    if isinstance(variant.default, bool):
        return {"default": str(variant.default)}
    values = variant.values or ()
    if not variant.default and not variant.takes_any:
        return {"values": call("any_combination_of", *(string(v) for v in values if v != "none"))}
    return {
        "default": string(",".join(variant.default) or "none"),
        "values": "str" if variant.takes_any else value(values),
        "multi": str(variant.multi),
    }


def _architectures(spelling: Spelling, platform: Platform) -> Iterator[Statement]:
    recipe, support = spelling.recipe, spelling.recipe.gpus[platform]
    variant = ARCH_VARIANT[platform]
    values = listed = [string(each.spack) for each in support.architectures or ()]
    known_to_spack = "{}.{}".format(*GPU_CLASSES[platform])
    # The base class's own directives name its architectures, so all must stay valid values.
    is_mixed_in = platform in gpu_bases(recipe)
    if support.architectures is None or is_mixed_in:
        used = support.architectures or {each for b in spelling.builds for each in b.gpus}
        newer = sorted(a for a in used if a.platform == platform and not is_known_to_every_spack(a))
        values = [f"*{known_to_spack}", *(string(each.spack) for each in newer)]
    inherited = is_mixed_in and len(values) == 1
    choices: dict[str, Code | None] = {"values": call("any_combination_of", *values)}
    if support.takes == "one":
        choices = {"default": '"none"', "values": Group("(", ['"none"', *values], ")")}
    if not inherited or support.takes == "one":
        yield call(
            "variant",
            string(variant),
            **choices,
            sticky="True",
            description=string(f"{'NVIDIA' if platform == 'cuda' else 'AMD'} GPU architecture"),
            when=spelling.when(support.when),
        )
    if support.when:
        message = string(f"Choose a value for {variant}")
        yield call("conflicts", f'"{variant}=none"', when=spelling.when(support.when), msg=message)
    if listed and is_mixed_in:
        refusal = call("conflicts", f'f"{variant}={{arch}}"', msg='"This GPU is not supported"')
        unlisted = Block(Group("if arch not in (", listed, ")"), [refusal])
        yield Block(f"for arch in {known_to_spack}", [unlisted])
    for architecture in support.architectures or ():
        if lacking := _versions_without(recipe, architecture):
            when = string(f"@{covering(recipe, lacking)}")
            yield call("conflicts", f'"{variant}={architecture.spack}"', when=when)


def _versions_without(recipe: Recipe, architecture: GpuArch) -> list[Version]:
    return [v for v in recipe.versions if not architecture_word(recipe, architecture, v)]


def dependencies(spelling: Spelling, keeps_base: bool, builds: bool) -> Iterator[Statement]:
    recipe, site = spelling.recipe, spelling.stack.site
    for language in recipe.compiled_languages:
        yield f'depends_on("{language}", type="build")'
    listed = list(recipe.dependencies)
    adds = not recipe.spack or recipe.spack.defaults
    if adds and not recipe.is_native:
        listed += [each for each in site.dependencies if each.name != recipe.key]
    named = {each.name for each in listed}
    brought = set(recipe.system.tools) if keeps_base else set()
    settings = [each for _, each in recipe.all_settings if builds]
    run = {name for each in settings for name in each.builder.tools}
    # A range for some versions, such as `python@:3.11` for the old ones, does not bring the tool.
    present = brought | {each.name for each in listed if not each.when or each.name not in run}
    listed += [
        each
        for each in (recipe.tool_dependencies if builds else ())
        if each.name not in present and (each.name in run or each.name in site.provided)
    ]
    needed = ["cmake"] if any(test.cmake for test in recipe.smoke.values()) else []
    for each in settings if adds or recipe.components or not keeps_base else ():
        needed += each.builder.spack_needs(each, site)
    named |= brought | run | {recipe.name_in("spack")}
    listed += [Dependency(spec=n, type="build") for n in dict.fromkeys(needed) if n not in named]
    for dependency in listed:
        if not is_left_out(spelling, dependency):
            kinds = dependency.type
            spelled = (
                None
                if kinds == ("build", "link")
                else value(kinds[0] if len(kinds) == 1 else kinds)
            )
            yield from _related(spelling, "depends_on", dependency, spelled)


def is_left_out(spelling: Spelling, dependency: Dependency) -> bool:
    """Whether the site says that Spack has no such package."""
    provided = spelling.stack.site.provided.get(dependency.name, ())
    return any(each.unknown_to_spack for each in provided)


def provides(spelling: Spelling) -> Iterator[Statement]:
    for virtual in spelling.recipe.provides:
        yield from _related(spelling, "provides", virtual, None)


def conflicts(spelling: Spelling) -> Iterator[Statement]:
    for conflict in spelling.recipe.conflicts:
        message = string(conflict.message) if conflict.message else None
        yield call("conflicts", spelling.when(conflict.when) or '"@:"', msg=message)


def _related(
    spelling: Spelling, directive: str, related: Related, types: Code | None
) -> Iterator[Statement]:
    if not related.in_step:
        spec = string(str(spelling.spec(related.at())))
        yield call(directive, spec, type=types, when=spelling.when(related.when))
        return
    recipe, allowed = spelling.recipe, related.when.versions
    versions = sorted(v for v in recipe.versions if not allowed or v in allowed)
    specs = {version: str(_in_step(spelling, related, version)) for version in versions}
    when = spelling.spec(related.when)
    shapes = {spec.replace(str(version), str(_STAND_IN)) for version, spec in specs.items()}
    alike = len(shapes) == 1 and len(set(specs.values())) == len(specs) > 2
    if alike and not has_labels(recipe):
        each = replace(when, versions=VersionRange.exactly(_STAND_IN))
        spec, condition = (
            "f" + string(text).replace(str(_STAND_IN), "{release}") for text in (*shapes, str(each))
        )
        releases = value([str(label(recipe, version)) for version in versions])
        body = call(directive, spec, type=types, when=condition)
        yield Block(prefixed("for release in ", releases), [body])
        return
    for spec, members in grouped(versions, specs.__getitem__).items():
        condition = string(str(replace(when, versions=covering(recipe, members))))
        yield call(directive, string(spec), type=types, when=condition)


def _in_step(spelling: Spelling, related: Related, version: Version) -> Spec:
    spec = related.at(version)
    package = spelling.stack.packages.get(spec.name)
    single = spec.versions.single if spec.versions else None
    if package and single and single in package.recipe.versions:
        spec = replace(spec, versions=VersionRange.exactly(single))
    return spelling.spec(spec)
