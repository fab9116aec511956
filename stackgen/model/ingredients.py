"""What went into a build, as a bill of materials and an audit need it.

A published module keeps this, so that both work from a tree with no recipe at hand.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from stackgen.model.advisories import AdvisoryNames
from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.origin import Origin, component_origin
from stackgen.model.recipe import Recipe
from stackgen.model.spec import package_key
from stackgen.model.versions import Version
from stackgen.support.credentials import redact

_BUNDLES = {"exts_list": "exts_default_options", "components": "default_component_specs"}
_TEMPLATE = re.compile(r"%\((\w+)\)s")
_LANGUAGES = {"python": "PythonPackage", "r": "RPackage"}
_FETCHED_BY = {
    "Cargo": "Rust crates",
    "Conda": "Conda packages",
    "GoPackage": "Go modules",
    "Julia": "Julia packages",
    "Maven": "Maven packages",
    "RubyGem": "Ruby gems",
}
_STATIC = {"shared": False, "libs": ("static",), "default_library": ("static",)}


@dataclass(frozen=True, slots=True)
class Ingredient:
    """One piece of software, with all that says which it is. It holds no credentials."""

    name: str
    version: str = ""
    origin: Origin | None = None
    license: str = ""
    homepage: str = ""
    repositories: tuple[str, ...] = ()
    """Those that the recipe names, whether or not the source was taken from them."""
    tag: str = ""
    pypi: str = ""
    cpe: str = ""
    crate: str = ""
    """Its name in Rust's registry."""
    language: str = ""
    """`python` or `r`, for a package of that language: records may use its name in a registry."""


@dataclass(frozen=True, slots=True)
class IngredientDependency:
    """A direct dependency: another build, or something that the site provides."""

    part: Ingredient
    types: tuple[str, ...]
    spec: str = ""
    """The other build's; empty for what is provided."""
    place: str = ""
    """The module or the prefix of what is provided."""
    static: bool = False
    """Whether its variants say that it has static libraries alone."""


@dataclass(frozen=True, slots=True)
class Ingredients:
    """A package, what is built into it, and what it was built with."""

    package: Ingredient
    components: tuple[Ingredient, ...] = ()
    extra_sources: tuple[Ingredient, ...] = ()
    needs: tuple[IngredientDependency, ...] = ()
    toolchain: str = ""
    compiler: str = ""
    component_patches: tuple[tuple[str, str], ...] = ()
    """The name and the sha256 of each."""
    unlisted: tuple[str, ...] = ()
    """The kinds of code in it that its recipe does not list, such as "Go modules"."""
    is_complete: bool = field(default=False, compare=False)
    """False in a stored one that may lack crates, languages and an easyconfig's own sources."""


def ingredients_of(build: Build) -> Ingredients:
    steps, carried = build.steps, _VerbatimEasyconfig.of(build)
    origin = steps.source.origin if steps.source else None
    package = package_part(build.recipe, build.version, origin)
    needs = (*map(_need, build.links), *_pins(build))
    # A tool's own code may install a Python package without saying so.
    runs_python = any(each.part.name == "python" and "run" in each.types for each in needs)
    is_python = runs_python and build.recipe.is_native and not carried.is_bundle
    language = package.language or _language([carried.easyblock]) or ("python" if is_python else "")
    # An easyconfig's further downloads are those of its extensions, which `carried` lists.
    own = () if build.collected else steps.extra_sources
    extra_sources = (Ingredient(each.name, origin=_public(each.origin)) for each in own)
    return Ingredients(
        replace(package, language=language),
        (*_components(build), *carried.members(), *carried.crates()),
        (*extra_sources, *carried.sources(build)),
        needs,
        str(build.toolchain),
        str(build.compiler or ""),
        tuple(
            (patch.file, steps.files[patch.file])
            for component in steps.components.values()
            for patch in component.patches
            if patch.file
        ),
        tuple(_unlisted(build, carried)),
        is_complete=True,
    )


def package_part(recipe: Recipe, version: Version, origin: Origin | None) -> Ingredient:
    """One version of a recipe, which came from `origin`."""
    source = recipe.source
    part = Ingredient(
        recipe.key,
        str(version),
        origin and _public(origin),
        recipe.license,
        redact(recipe.homepage),
        (redact(source.git),) if source and source.git else (),
        source.tag.at(version).plain if source and source.tag else "",
        language=_language([recipe.build.system, *(recipe.spack.bases if recipe.spack else ())]),
    )
    return _stating(part, recipe.identity, version)


def _language(builders: Sequence[str]) -> str:
    """Of what these build systems, easyblocks or base classes install."""
    for language, name in _LANGUAGES.items():
        if any(each == language or each.endswith(name) for each in builders):
            return language
    return ""


def _stating(
    part: Ingredient, identity: AdvisoryNames, version: Version | str | None
) -> Ingredient:
    if not identity.model_fields_set:
        return part
    return replace(
        part,
        repositories=(*map(redact, identity.git), *part.repositories),
        tag=identity.tag.at(version).plain if identity.tag and version else part.tag,
        pypi=identity.pypi or "",
        cpe=identity.cpe or "",
    )


def _public(origin: Origin) -> Origin:
    url, git = origin.url and redact(origin.url), origin.git and redact(origin.git)
    mirrors = tuple(map(redact, origin.mirrors))
    is_public = (url, git, mirrors) == (origin.url, origin.git, origin.mirrors)
    return origin if is_public else replace(origin, url=url, git=git, mirrors=mirrors)


def _need(link: ResolvedDependency) -> IngredientDependency:
    types = tuple(sorted(link.types))
    if other := link.build:
        static = any(other.variants.get(name) == value for name, value in _STATIC.items())
        return IngredientDependency(
            Ingredient(other.name, str(other.version)), types, other.spec, static=static
        )
    provided = link.provided
    assert provided
    version = provided.version or (provided.easybuild and provided.easybuild.version)
    part = Ingredient(link.provided_as or link.name, str(version or ""))
    place = provided.module or provided.prefix or ""
    return IngredientDependency(
        _stating(part, provided.identity, provided.version), types, place=place
    )


def _pins(build: Build) -> Iterator[IngredientDependency]:
    """The exact dependencies of an imported easyconfig that are none of the site's builds."""
    if not build.request:
        return
    section = build.request.easybuild
    linked = {each.recipe.name_in("easybuild") for each in build.dependencies}
    kinds = {("link", "run"): section.dependencies, ("build",): section.build_dependencies}
    for types, pins in kinds.items():
        for pin in pins or ():
            name, _, version = (pin.module or f"{pin.name}/{pin.version}").partition("/")
            if name not in linked:
                yield IngredientDependency(
                    Ingredient(package_key(name), version), types, place=pin.module or ""
                )


def _components(build: Build) -> Iterator[Ingredient]:
    for name, component in build.steps.components.items():
        origin, language = _public(component_origin(component)), _language([component.system])
        part = Ingredient(name, component.version, origin, language=language)
        yield _stating(part, component.identity, component.version)


def fetched_by(builder: str) -> list[str]:
    """The kinds of code that an easyblock or a base class of this name brings in by itself."""
    return [code for word, code in _FETCHED_BY.items() if word in builder]


def _unlisted(build: Build, carried: "_VerbatimEasyconfig") -> Iterator[str]:
    spack = build.recipe.spack
    builders = " ".join([carried.easyblock, *(spack.bases if spack else ())])
    for code in fetched_by(builders):
        if not (code == _FETCHED_BY["Cargo"] and carried.listed("crates")):
            yield code
    if spack and "resource(" in spack.code:
        yield "Spack resources"


@dataclass(frozen=True)
class _VerbatimEasyconfig:
    """What an imported easyconfig says in EasyBuild's own words."""

    name: str
    version: str
    easyblock: str
    parameters: dict[str, Any]

    @classmethod
    def of(cls, build: Build) -> "_VerbatimEasyconfig":
        own, request = build.recipe.easybuild, build.request
        of_version = own.versions.get(build.version) if own else None
        sections = [each for each in (own, of_version, request and request.easybuild) if each]
        return cls(
            build.recipe.name_in("easybuild"),
            str(build.version),
            next((each.easyblock for each in reversed(sections) if each.easyblock), ""),
            {key: value for each in sections for key, value in each.parameters.items()},
        )

    @property
    def is_bundle(self) -> bool:
        return "Bundle" in self.easyblock

    def listed(self, key: str) -> Sequence[Any]:
        value = self.parameters.get(key)
        return value if isinstance(value, list | tuple) else [value] if value else []

    def members(self) -> Iterator[Ingredient]:
        kinds = (self.easyblock, self.parameters.get("exts_defaultclass"))
        is_python = any(k in ("PythonBundle", "PythonPackage", "CargoPythonBundle") for k in kinds)
        for key, defaults in _BUNDLES.items():
            for name, version, rest in self._releases(key):
                origin = _carried_origin(name, version, self.parameters.get(defaults), *rest)
                is_known = is_python and key == "exts_list" and not _TEMPLATE.search(name)
                yield Ingredient(name, version, origin, pypi=name if is_known else "")

    def crates(self) -> Iterator[Ingredient]:
        for name, version, rest in self._releases("crates"):
            origin = _public(Origin(git=str(rest[0]), commit=str(rest[-1]))) if rest else None
            yield Ingredient(name, version, origin, crate=name)

    def sources(self, build: Build) -> Iterator[Ingredient]:
        """Those of its `sources` that are not the recipe's own."""
        shared = {"source_urls": self.parameters.get("source_urls")}
        for number, entry in enumerate(self.listed("sources"), 1):
            if number > 1 or not build.steps.source:
                own = entry if isinstance(entry, dict) else {"filename": entry}
                file = {"source_tmpl": own.get("download_filename") or own.get("filename")}
                origin = _carried_origin(self.name, self.version, shared, own, file)
                yield Ingredient(f"source-{number}", origin=origin)

    def _releases(self, key: str) -> Iterator[tuple[str, str, Sequence[Any]]]:
        for entry in self.listed(key):
            if isinstance(entry, list | tuple) and len(entry) > 1:
                name, version = (_filled(str(text), self.name, self.version) for text in entry[:2])
                yield name, version, entry[2:]


def _filled(text: str, name: str, version: str) -> str:
    values = {"name": name, "namelower": name.lower(), "version": version}
    return _TEMPLATE.sub(lambda match: values.get(match[1], match[0]), text)


def _carried_origin(name: str, version: str, *layers: Any) -> Origin | None:
    """The URLs of a bundle's member that an imported easyconfig lists in EasyBuild's own words.

    Nothing unless they are of the usual kind: folders, and one name for the file.
    """
    options = {
        key: value for each in layers if isinstance(each, dict) for key, value in each.items()
    }
    file, folders = options.get("source_tmpl") or options.get("sources"), options.get("source_urls")
    file = file[0] if isinstance(file, list) and len(file) == 1 else file
    if not isinstance(file, str) or not isinstance(folders, list):
        return None
    urls = [_filled(f"{str(folder).rstrip('/')}/{file}", name, version) for folder in folders]
    urls = [url for url in urls if "://" in url and not _TEMPLATE.search(url)]
    return _public(Origin(urls[0], tuple(urls[1:]))) if urls else None
