"""A package's variants, dependencies and conflicts."""

from collections.abc import Iterator
from dataclasses import replace

from stackgen.model.by_version import BuildCases, VersionedVariant
from stackgen.model.gpu import TOOLKIT
from stackgen.model.recipe import Dependency, Recipe, RelatedPackage, system_tools
from stackgen.model.spec import Spec
from stackgen.model.variants import Variant
from stackgen.model.versions import Version, VersionRange
from stackgen.support.python_syntax import (
    Block,
    Code,
    Statement,
    call,
    prefixed,
    string,
    value,
)
from stackgen.systems import system_of
from stackgen.tools.spack.render import gpus
from stackgen.tools.spack.render.spelling import (
    RecipeSpeller,
    covering,
    dependency_type,
    grouped,
    has_labels,
    label,
)

_BELOW_CMAKE = {
    *("berkeley-db", "bzip2", "curl", "diffutils", "gdbm", "gmake", "less", "libiconv", "ncurses"),
    *("nghttp2", "openssl", "perl", "pkgconf", "readline", "zlib", "zlib-ng"),
}

_STAND_IN = Version.parse("987654321")


def variants(spelling: RecipeSpeller) -> Iterator[Statement]:
    for name, stated in spelling.recipe.variants.items():
        for variant, when in _definitions(spelling, stated):
            yield call(
                "variant",
                string(name),
                **_choices(variant),
                description=string(variant.description or f"Set {name}"),
                when=when,
            )
    for platform in gpus.own_platforms(spelling.recipe):
        yield from gpus.architectures(spelling, platform)


def _definitions(spelling: RecipeSpeller, variant: Variant) -> Iterator[tuple[Variant, str | None]]:
    """One for each set of versions that have the same values and default, with its `when=`."""
    if not isinstance(variant, VersionedVariant):
        yield variant, spelling.when(variant.when)
        return
    recipe, allowed = spelling.recipe, variant.when.versions
    versions = (each for each in recipe.versions if not allowed or each in allowed)
    for own, members in grouped(versions, variant.at).items():
        when = replace(spelling.spec(variant.when), versions=covering(recipe, members))
        yield own, string(str(when))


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


def dependencies(spelling: RecipeSpeller, keeps_base: bool, builds: bool) -> Iterator[Statement]:
    recipe, site = spelling.recipe, spelling.stack.site
    for language in recipe.languages or recipe.compiled_languages:
        if isinstance(language, str):
            yield f'depends_on("{language}", type="build")'
        else:
            when = spelling.when(language.when)
            yield call("depends_on", string(language.value), type='"build"', when=when)
    listed = list(recipe.dependencies)
    adds = not recipe.spack or recipe.spack.defaults
    if adds and not recipe.is_native:
        mixed_in = {} if recipe.spack and recipe.spack.bases else gpus.gpu_bases(recipe)
        listed += [each for each in recipe.toolkits if each.name not in map(TOOLKIT.get, mixed_in)]
        listed += [each for each in site.dependencies if each.name != recipe.key]
    named = {each.name for each in listed}
    brought = set(recipe.build.rules.tools) if keeps_base else set()
    settings = [each for _, each in recipe.all_settings if builds]
    run = {name for each in settings for name in each.rules.tools}
    # A range for some versions, such as `python@:3.11` for the old ones, does not bring the tool.
    present = brought | {each.name for each in listed if not each.when or each.name not in run}
    listed += [
        each
        for each in (_tools(recipe) if builds else ())
        if each.name not in present and (each.name in run or each.name in site.provided)
    ]
    has_project = any(test.cmake for test in recipe.smoke.values())
    needed = ["cmake"] if has_project and not is_below_cmake(spelling) else []
    for each in settings if adds or recipe.components or not keeps_base else ():
        needed += system_of(each).spack_needs(each, site)
    named |= brought | run | {recipe.name_in("spack")}
    listed += [Dependency(spec=n, type="build") for n in dict.fromkeys(needed) if n not in named]
    parts = (part for each in listed for part in _one_package_each(each))
    listed = [each for each in parts if not is_left_out(spelling, each)]
    for dependency in listed:
        yield from _related(spelling, "depends_on", dependency, dependency_type(dependency))
    yield from gpus.handed_on(spelling, listed)


def is_below_cmake(spelling: RecipeSpeller) -> bool:
    """Whether Spack may need this package to build CMake, so that it cannot depend on CMake."""
    provided = spelling.stack.site.provided.get("cmake", ())
    is_installed = any(each.is_external for each in provided)
    return not is_installed and spelling.recipe.name_in("spack") in _BELOW_CMAKE


def _one_package_each(dependency: Dependency) -> Iterator[Dependency]:
    """Spack refuses `^` in `depends_on`, and wants a directive for each part."""
    if "^" not in str(dependency.spec):
        yield dependency
        return
    for part in str(dependency.spec).split("^"):
        spec = part.rpartition("]")[2].strip()
        yield Dependency(spec=spec, type=dependency.type, when=dependency.when)


def _tools(recipe: Recipe) -> Iterator[Dependency]:
    """Where `build` has cases, each tool is for the versions that run it."""
    if not isinstance(recipe.build, BuildCases):
        yield from recipe.tool_dependencies
        return
    needs = {}
    for version in recipe.versions:
        own = recipe.at(version)
        # The script runs the make that a base class would have brought.
        brought = {"gmake"}.intersection(system_of(own.build).spack_base_needs)
        needs[version] = brought | {each.name for each in own.tool_dependencies}
    tools = {each.name: each for each in (*system_tools("make"), *recipe.tool_dependencies)}
    for tool in tools.values():
        users = [version for version, names in needs.items() if tool.name in names]
        if len(users) == len(needs):
            yield tool
        elif users:
            yield tool.model_copy(update={"when": Spec(versions=VersionRange.exactly(*users))})


def is_left_out(spelling: RecipeSpeller, dependency: Dependency) -> bool:
    """Whether the site says that Spack has no such package."""
    provided = spelling.stack.site.provided.get(dependency.name, ())
    return any(each.unknown_to_spack for each in provided)


def provides(spelling: RecipeSpeller) -> Iterator[Statement]:
    for virtual in spelling.recipe.provides:
        # Spack takes a name that anything provides for a virtual one, and would not build it.
        rival = spelling.stack.packages.get(virtual.name)
        if not rival or "spack" in rival.recipe.skipped:
            yield from _related(spelling, "provides", virtual, None)


def conflicts(spelling: RecipeSpeller) -> Iterator[Statement]:
    for conflict in spelling.recipe.conflicts:
        message = string(conflict.message) if conflict.message else None
        yield call("conflicts", spelling.when(conflict.when) or '"@:"', msg=message)
    for each in spelling.recipe.unsettled:
        message = string(f"Unsettled: {each.line}")
        yield call("conflicts", spelling.when(each.when) or '"@:"', msg=message)
    for required in spelling.recipe.requires:
        yield call(
            "requires",
            *(spelling.when(each) or '"@:"' for each in required.spec),
            policy='"any_of"' if len(required.spec) > 1 else None,
            when=spelling.when(required.when),
            msg=string(required.message) if required.message else None,
        )


def _related(
    spelling: RecipeSpeller, directive: str, related: RelatedPackage, types: Code | None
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


def _in_step(spelling: RecipeSpeller, related: RelatedPackage, version: Version) -> Spec:
    spec = related.at(version)
    package = spelling.stack.packages.get(spec.name)
    single = spec.versions.single if spec.versions else None
    if package and single and single in package.recipe.versions:
        spec = replace(spec, versions=VersionRange.exactly(single))
    return spelling.spec(spec)
