"""A package's GPU architectures: their variants, and how they reach its dependencies."""

from collections.abc import Iterator

from stackgen.model.arguments import architecture_word
from stackgen.model.gpu import (
    ARCH_VARIANT,
    SPACK_BASE,
    GpuArch,
    Platform,
    is_known_to_every_spack,
)
from stackgen.model.recipe import Dependency, Recipe
from stackgen.model.spec import Spec
from stackgen.model.versions import Version
from stackgen.support.python_syntax import (
    Block,
    BracketGroup,
    Code,
    Statement,
    call,
    prefixed,
    string,
)
from stackgen.tools.spack.render.spelling import RecipeSpeller, covering, dependency_type

_LISTS: dict[Platform, str] = {"cuda": "cuda_arch_values", "rocm": "amdgpu_targets"}
"""Where the base class lists the architectures."""
_STAND_IN = "@ARCH@"


def own_platforms(recipe: Recipe) -> list[Platform]:
    """Those of `gpus` that the recipe's code for Spack does not declare by itself."""
    return [each for each in recipe.gpus if recipe.tool_with_own_gpus(each) != "spack"]


def gpu_bases(recipe: Recipe) -> dict[Platform, str]:
    """CudaPackage and ROCmPackage fit where `+cuda` and `+rocm` switch the GPU code on."""
    return {
        platform: SPACK_BASE[platform]
        for platform, support in recipe.gpus.items()
        if support.when == Spec(variants=((platform, True),))
    }


def _known_to_spack(platform: Platform) -> str:
    return f"{SPACK_BASE[platform]}.{_LISTS[platform]}"


def _newer(spelling: RecipeSpeller, platform: Platform) -> list[str]:
    support = spelling.recipe.gpus[platform]
    used = support.architectures or {each for build in spelling.builds for each in build.gpus}
    own = (each for each in used if each.platform == platform)
    return [string(each.spack) for each in sorted(own) if not is_known_to_every_spack(each)]


def architectures(spelling: RecipeSpeller, platform: Platform) -> Iterator[Statement]:
    recipe, support = spelling.recipe, spelling.recipe.gpus[platform]
    variant = ARCH_VARIANT[platform]
    values = listed = [string(each.spack) for each in support.architectures or ()]
    # The base class's own directives name its architectures, so all must stay valid values.
    is_mixed_in = platform in gpu_bases(recipe)
    if support.architectures is None or is_mixed_in:
        values = [f"*{_known_to_spack(platform)}", *_newer(spelling, platform)]
    inherited = is_mixed_in and len(values) == 1
    choices: dict[str, Code | None] = {"values": call("any_combination_of", *values)}
    if support.takes == "one":
        choices = {"default": '"none"', "values": BracketGroup("(", ['"none"', *values], ")")}
    if not inherited or support.takes == "one":
        yield call(
            "variant",
            string(variant),
            **choices,
            sticky="True",
            description=string(f"{'NVIDIA' if platform == 'cuda' else 'AMD'} GPU architecture"),
            when=spelling.when(support.when),
        )
    if support.needs_architecture:
        message = string(f"Choose a value for {variant}")
        yield call("conflicts", f'"{variant}=none"', when=spelling.when(support.when), msg=message)
    if listed and is_mixed_in:
        refusal = call("conflicts", f'f"{variant}={{arch}}"', msg='"This GPU is not supported"')
        unlisted = Block(BracketGroup("if arch not in (", listed, ")"), [refusal])
        yield Block(f"for arch in {_known_to_spack(platform)}", [unlisted])
    for architecture in support.architectures or ():
        if lacking := _versions_without(recipe, architecture):
            when = string(f"@{covering(recipe, lacking)}")
            yield call("conflicts", f'"{variant}={architecture.spack}"', when=when)


def _versions_without(recipe: Recipe, architecture: GpuArch) -> list[Version]:
    return [v for v in recipe.versions if not architecture_word(recipe, architecture, v)]


def handed_on(spelling: RecipeSpeller, dependencies: list[Dependency]) -> Iterator[Statement]:
    """A loop for each platform that gives the dependencies this package's architectures."""
    for platform in own_platforms(spelling.recipe):
        body = [line for each in dependencies for line in _to_one(spelling, platform, each)]
        if not body:
            continue
        support = spelling.recipe.gpus[platform]
        values: Code = _known_to_spack(platform)
        if support.architectures is not None and platform not in gpu_bases(spelling.recipe):
            values = BracketGroup("[", [string(each.spack) for each in support.architectures], "]")
        elif newer := _newer(spelling, platform):
            values = BracketGroup("[", [f"*{values}", *newer], "]")
        yield Block(
            prefixed("for arch in ", values), [x for n, x in enumerate(body) if x not in body[:n]]
        )


def _to_one(
    spelling: RecipeSpeller, platform: Platform, dependency: Dependency
) -> Iterator[Statement]:
    variant, spec = ARCH_VARIANT[platform], dependency.at()
    package = spelling.stack.packages.get(dependency.name)
    support = package.recipe.gpus.get(platform) if package else None
    if not support or variant in dict(spec.variants) or dependency.type == ("test",):
        return
    name = spelling.name(dependency.name)
    parts = [f"{variant}={_STAND_IN}", str(spelling.spec(dependency.when))]
    wanted = f"{name} {variant}={_STAND_IN}"
    if support.when == Spec(variants=tuple(set(support.when.variants) & set(spec.variants))):
        types = dependency_type(dependency)
        yield call("depends_on", _for_arch(wanted), type=types, when=_for_arch(*parts))
    else:
        # Architectures alone must not switch the dependency's GPU code on, and `spack audit`
        # refuses a depends_on() whose condition is about that same dependency.
        when = _for_arch(*parts, f"^{name} {support.when}")
        yield call("requires", _for_arch(f"^{wanted}"), when=when)


def _for_arch(*parts: str) -> str:
    return "f" + string(" ".join(filter(None, parts))).replace(_STAND_IN, "{arch}")
