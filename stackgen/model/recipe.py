"""A recipe: what a package is, in no tool's terms.

Each field is valid by itself. `consistency.py` checks that they fit together.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    TypeAdapter,
    WrapValidator,
    field_validator,
    model_validator,
)

from stackgen.errors import FieldPath
from stackgen.model.advisories import AdvisoryNames
from stackgen.model.by_version import AnyVariant, BuildCases, StatedBuild, VersionedVariant
from stackgen.model.components import Component
from stackgen.model.fields import (
    TOOLS,
    Cases,
    Conditional,
    Format,
    Line,
    Many,
    Model,
    Name,
    Pattern,
    Prose,
    Table,
    Tool,
    Url,
    VersionField,
    empty,
    matching,
)
from stackgen.model.gpu import ARCH_VARIANT, SPACK_BASE, TOOLKIT, TOOLKITS, Platform
from stackgen.model.imported import OpenLine, Restated, Topic, with_digests
from stackgen.model.installed import Module, Sanity, SanityPath, SmokeTest
from stackgen.model.options import BuildSettings
from stackgen.model.relations import Conflict, Library, Requirement
from stackgen.model.source import ExtraSource, Patch, Release, UpdatePolicy, Upstream
from stackgen.model.spack_names import package_name
from stackgen.model.spec import Spec, package_key
from stackgen.model.system_rules import SYSTEM_RULES, DependencyType
from stackgen.model.tolerance import Tolerance
from stackgen.model.tools import EasyBuildRecipe, SpackRecipe
from stackgen.model.variants import GpuSupport, VariantName
from stackgen.model.versions import Version

Language = Literal["c", "cxx", "fortran"]
ItemName = Annotated[str, matching(r"[A-Za-z0-9][\w.-]*", "a name: use letters, digits and _.-")]

_AUTOTOOLS = ("autoconf", "automake", "libtool")
_ANY_VERSION = Version.parse("999999.0.0")


class RelatedPackage(Conditional):
    """Another package, named by a spec."""

    shorthand = "spec"
    spec: Pattern
    """A spec, in which `{version}` is this package's version."""

    @field_validator("spec")
    @classmethod
    def _is_a_spec(cls, text: Pattern) -> Pattern:
        if not Spec.parse(text.at(_ANY_VERSION).plain).name:
            raise ValueError("a spec starts with a package's name, as in zlib@1.3")
        return text

    def at(self, version: Version = _ANY_VERSION) -> Spec:
        """The spec, as it is for one version of the recipe."""
        return Spec.parse((self.spec.at(version) if self.in_step else self.spec).plain)

    @cached_property
    def name(self) -> str:
        return self.at().name

    @property
    def in_step(self) -> bool:
        """Whether the spec changes with the recipe's version."""
        return bool(self.spec.placeholders)


class Dependency(RelatedPackage):
    """Something that the package needs: a recipe, or what a site provides."""

    type: Many[DependencyType] = ("build", "link")
    """When it is needed, as in Spack. A `test` dependency is for `spack install --test` alone."""


@cache
def system_tools(system: str) -> list[Dependency]:
    """What a build system runs."""
    return [Dependency(spec=name, type=types) for name, types in SYSTEM_RULES[system].tools.items()]


class DependencyGroup(Conditional):
    """Several dependencies with one `when` and `type`."""

    spec: list[Pattern]
    """Their specs."""
    type: Many[DependencyType] = ("build", "link")
    """When they are needed."""


def _ungrouped(entries: Any) -> Any:
    if entries == "":
        return ()
    found = []
    for entry in entries if isinstance(entries, list | tuple) else [entries]:
        specs = entry.get("spec") if isinstance(entry, dict) else None
        is_group = specs and isinstance(specs, list)
        found += [{**entry, "spec": spec} for spec in specs] if specs and is_group else [entry]
    return found


Dependencies = Annotated[
    tuple[Dependency, ...],
    BeforeValidator(_ungrouped, json_schema_input_type=tuple[Dependency | DependencyGroup, ...]),
]


class LanguageCase(Conditional):
    """A language that some builds need."""

    value: Language
    """The language."""


_LANGUAGE: TypeAdapter[Language] = TypeAdapter(Language)


def _language(data: Any, _: Any) -> Language | LanguageCase:
    is_case = isinstance(data, dict | LanguageCase)
    return LanguageCase.model_validate(data) if is_case else _LANGUAGE.validate_python(data)


def _not_empty(text: str) -> str:
    if not text:
        raise ValueError("this may not be empty")
    return text


class Recipe(Model):
    """A `recipe.yaml`."""

    format: Format
    """The version of this file format."""
    name: Name
    """The name as EasyBuild spells it. The folder, specs and Spack use it in lower case."""
    summary: Line = ""
    """What the package is, in one line."""
    description: Annotated[Prose, AfterValidator(_not_empty)]
    """Plain text; nothing in it is a placeholder."""
    homepage: Annotated[Line, AfterValidator(_not_empty)]
    """The project's web page."""
    docs: Many[Url] = ()
    """Links to its documentation."""
    license: Line = ""
    """An SPDX expression."""
    maintainers: Many[Line] = ()
    """Who looks after the recipe; Spack expects GitHub names."""
    identity: AdvisoryNames = empty(AdvisoryNames)
    """Its names in advisories, if `audit` cannot derive them from its source."""
    languages: Many[Annotated[Language | LanguageCase, WrapValidator(_language)]] | None = None
    """The compilers that it needs. By default C and C++, or none for python and copy."""
    source: Upstream | None = None
    """Where releases come from. A `native` recipe and a bundle of components need none."""
    versions: Table[VersionField, Release]
    """The versions, each with its checksum or git revision."""
    updates: UpdatePolicy = empty(UpdatePolicy)
    """A series to stay in, and releases to skip."""
    extra_sources: Table[ItemName, ExtraSource] = {}
    """More archives or repositories to unpack into the source tree."""
    patches: Many[Patch] = ()
    """Patches, applied in order."""
    variants: Table[VariantName, AnyVariant] = {}
    """The choices that a build can make."""
    gpus: Table[Platform, GpuSupport] = {}
    """Its GPU code. Adds the toolkit as a dependency, and `cuda_arch` or `amdgpu_target`."""
    dependencies: Dependencies = ()
    """What it needs. An entry's `spec` may be a list, under one `when` and `type`."""
    provides: Many[RelatedPackage] = ()
    """The virtual packages that it can stand in for."""
    libraries: Many[Library] = ()
    """What `{NAME.libs}` gives its dependents, in the order of linking."""
    conflicts: Many[Conflict] = ()
    """Builds to refuse."""
    requires: Many[Requirement] = ()
    """Conditions that every build must meet."""
    build: StatedBuild
    """How it is built; a list of cases where that depends on the version."""
    components: Table[ItemName, Cases[Component]] = {}
    """More sources, built in order into the same installation: a bundle."""
    tolerate: Tolerance = empty(Tolerance)
    """The versions that may build with a fuzzy patch, or with an option that they lack."""
    sanity: Sanity = empty(Sanity)
    """Checks that an installation is whole."""
    smoke: Table[ItemName, SmokeTest] = {}
    """Programs that use the installation."""
    module: Module = empty(Module)
    """The module's class, text and environment."""
    unsettled: Many[OpenLine] = ()
    """What an import left behind. A build is refused while one of these applies to it."""
    restated: Table[Topic, Restated] = {}
    """Written by `import`: a digest of each group of keys that a tool's own section overrides."""
    easybuild: EasyBuildRecipe | None = None
    """Settings for EasyBuild only."""
    spack: SpackRecipe | None = None
    """Settings for Spack only."""

    @model_validator(mode="before")
    @classmethod
    def _with_digests(cls, data: Any) -> Any:
        has_digests = isinstance(data, dict) and isinstance(data.get("restated"), dict)
        return with_digests(data) if has_digests else data

    @field_validator("versions", mode="wrap")
    @classmethod
    def _distinct(cls, typed: Any, validate: Any) -> Any:
        versions = validate(typed)
        if not versions:
            raise ValueError("a recipe needs a version")
        if len(versions) < len(typed):
            kept = {str(version) for version in versions}
            twin = next(str(key) for key in typed if str(key) not in kept)
            first = next(v for v in versions if v == Version.parse(twin))
            raise ValueError(f'"{twin}" and "{first}" are one version in Spack\'s order; keep one')
        return versions

    @cached_property
    def key(self) -> str:
        """The name in folders and specs."""
        return package_key(self.name)

    @property
    def is_native(self) -> bool:
        return self.build.rules.is_native

    @property
    def compiled_languages(self) -> tuple[Language, ...]:
        if self.languages is not None:
            names = (each if isinstance(each, str) else each.value for each in self.languages)
            return tuple(dict.fromkeys(names))
        compiles = any(settings.rules.compiles for _, settings in self.all_settings)
        return ("c", "cxx") if compiles or any(t.cmake for t in self.smoke.values()) else ()

    def at(self, version: Version) -> "Recipe":
        """The recipe with the variants and the `build` of one version."""
        changes: dict[str, Any] = {}
        if isinstance(self.build, BuildCases):
            changes["build"] = self.build.at(version)
        if any(isinstance(each, VersionedVariant) for each in self.variants.values()):
            changes["variants"] = {
                name: each.at(version) if isinstance(each, VersionedVariant) else each
                for name, each in self.variants.items()
            }
        return self.model_copy(update=changes) if changes else self

    def decided(self, version: Version, holds: Callable[[Spec], bool]) -> "Recipe":
        """The same, with the languages of one build."""
        recipe, stated = self.at(version), self.languages or ()
        if all(isinstance(each, str) for each in stated):
            return recipe
        names = (
            e if isinstance(e, str) else e.value
            for e in stated
            if isinstance(e, str) or holds(e.when)
        )
        return recipe.model_copy(update={"languages": tuple(dict.fromkeys(names))})

    @property
    def expected_files(self) -> tuple[SanityPath, ...]:
        """The files of `sanity`, and each of `libraries`."""
        libraries = (
            SanityPath(any_of=[f"lib/lib{each.value}.{end}" for end in ("so", "a")], when=each.when)
            for each in self.libraries
        )
        return (*self.sanity.files, *libraries)

    @property
    def all_settings(self) -> list[tuple[FieldPath, BuildSettings]]:
        """Every case of `build` and of each component, with its place."""
        found: list[tuple[FieldPath, BuildSettings]] = [(("build",), self.build)]
        if isinstance(self.build, BuildCases):
            found = [(("build", index), case) for index, case in enumerate(self.build.cases)]
        for name, cases in self.components.items():
            found += [(("components", name, index), case) for index, case in enumerate(cases)]
        return found

    @property
    def tool_dependencies(self) -> list[Dependency]:
        """What the build systems run. Each counts as a dependency where the site provides it."""
        if not (self.components or self.build.autoreconf or isinstance(self.build, BuildCases)):
            return system_tools(self.build.system)
        found: dict[str, Dependency] = {}
        for _, settings in self.all_settings:
            tools = list(system_tools(settings.system))
            if any(case.value for case in settings.autoreconf):
                tools += [Dependency(spec=name, type="build") for name in _AUTOTOOLS]
            found |= {tool.name: tool for tool in tools}
        return list(found.values())

    @property
    def toolkits(self) -> list[Dependency]:
        """What `gpus` brings, unless a dependency names a toolkit for all those builds."""
        found = []
        for platform, support in self.gpus.items():
            stated = [each for each in self.dependencies if each.name in TOOLKITS[platform]]
            is_stated = any(
                each.name != TOOLKIT[platform] or not each.when or each.when == support.when
                for each in stated
            )
            if not is_stated and self.key not in TOOLKITS[platform]:
                found.append(Dependency(spec=TOOLKIT[platform], when=support.when))
        return found

    def tool_with_own_gpus(self, platform: Platform) -> Tool | None:
        """The tool whose own section came with the recipe, and deals with the architectures."""
        if (own := self.spack) and not own.defaults:
            is_declared = SPACK_BASE[platform] in own.bases
            return "spack" if is_declared or own.may_declare(ARCH_VARIANT[platform]) else None
        return "easybuild" if self.easybuild and not self.easybuild.defaults else None

    @property
    def named_files(self) -> Iterator[tuple[FieldPath, str]]:
        """The single files beside the recipe that it names, each with the place that does."""
        for index, patch in enumerate(self.patches):
            if patch.file:
                yield ("patches", index, "file"), patch.file
        for place, settings in self.all_settings:
            patches = settings.patches if isinstance(settings, Component) else ()
            for index, added in enumerate(settings.files):
                yield (*place, "files", index, "file"), added.file
            for index, patch in enumerate(patches):
                yield (*place, "patches", index, "file"), str(patch.file)
        for tool, section in zip(TOOLS, (self.easybuild, self.spack), strict=True):
            for index, name in enumerate(section.files if section else ()):
                yield (tool, "files", index), name
        for version, own in self.easybuild.versions.items() if self.easybuild else ():
            for index, name in enumerate(own.files):
                yield ("easybuild", "versions", str(version), "files", index), name

    def name_in(self, tool: Tool) -> str:
        name = self.module_name(tool)
        return package_name(name) if tool == "spack" and tool not in self.skipped else name

    def module_name(self, tool: Tool) -> str:
        if tool == "easybuild":
            return (self.easybuild and self.easybuild.name) or self.name
        return (self.spack and self.spack.name) or self.key

    def version_in(self, tool: Tool, version: Version) -> str:
        labels = self.versions[version].labels
        return str((labels.easybuild if tool == "easybuild" else labels.spack) or version)

    @property
    def skipped(self) -> dict[Tool, str]:
        """The tools that cannot build this recipe, each with the reason."""
        reasons: dict[Tool, str] = {}
        if not (self.easybuild or self.spack or self.is_native):
            return reasons
        for tool, section in zip(TOOLS, (self.easybuild, self.spack), strict=True):
            if section and section.skip:
                reasons[tool] = section.skip
            elif self.is_native and (not section or section.model_fields_set == {"name"}):
                reasons[tool] = "it is a native recipe of the other tool"
        return reasons

    def is_release(self, version: Version) -> bool:
        """Whether a build may take `version` without naming it."""
        release = self.versions[version]
        moving = release.branch and not release.commit
        return not (release.deprecated or moving or version.is_branch)
