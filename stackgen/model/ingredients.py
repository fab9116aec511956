"""What went into a build, as a bill of materials and an audit need it.

A published module keeps this, so that both work from a tree with no recipe at hand.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from stackgen.model.advisories import Identity
from stackgen.model.build import Build, Link
from stackgen.model.origin import Origin, component_origin
from stackgen.model.recipe import Recipe
from stackgen.model.spec import package_key
from stackgen.model.versions import Version
from stackgen.support.credentials import redact

_BUNDLES = {"exts_list": "exts_default_options", "components": "default_component_specs"}
_TEMPLATE = re.compile(r"%\((\w+)\)s")
_STATIC = {"shared": False, "libs": ("static",), "default_library": ("static",)}


@dataclass(frozen=True, slots=True)
class Part:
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


@dataclass(frozen=True, slots=True)
class Need:
    """A direct dependency: another build, or something that the site provides."""

    part: Part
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

    package: Part
    components: tuple[Part, ...] = ()
    extra_sources: tuple[Part, ...] = ()
    needs: tuple[Need, ...] = ()
    toolchain: str = ""
    compiler: str = ""
    component_patches: tuple[tuple[str, str], ...] = ()
    """The name and the sha256 of each."""


def ingredients_of(build: Build) -> Ingredients:
    steps = build.steps
    return Ingredients(
        package_part(build.recipe, build.version, steps.source.origin if steps.source else None),
        tuple(_components(build)),
        tuple(Part(each.name, origin=_public(each.origin)) for each in steps.extra_sources),
        (*map(_need, build.links), *_pins(build)),
        str(build.toolchain),
        str(build.compiler or ""),
        tuple(
            (patch.file, steps.files[patch.file])
            for component in steps.components.values()
            for patch in component.patches
            if patch.file
        ),
    )


def package_part(recipe: Recipe, version: Version, origin: Origin | None) -> Part:
    """One version of a recipe, which came from `origin`."""
    source = recipe.source
    part = Part(
        recipe.key,
        str(version),
        origin and _public(origin),
        recipe.license,
        redact(recipe.homepage),
        (redact(source.git),) if source and source.git else (),
        source.tag.at(version).plain if source and source.tag else "",
    )
    return _stating(part, recipe.identity, version)


def _stating(part: Part, identity: Identity, version: Version | str | None) -> Part:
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


def _need(link: Link) -> Need:
    types = tuple(sorted(link.types))
    if other := link.build:
        static = any(other.variants.get(name) == value for name, value in _STATIC.items())
        return Need(Part(other.name, str(other.version)), types, other.spec, static=static)
    provided = link.provided
    assert provided
    version = provided.version or (provided.easybuild and provided.easybuild.version)
    part = Part(link.provided_as or link.name, str(version or ""))
    place = provided.module or provided.prefix or ""
    return Need(_stating(part, provided.identity, provided.version), types, place=place)


def _pins(build: Build) -> Iterator[Need]:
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
                yield Need(Part(package_key(name), version), types, place=pin.module or "")


def _components(build: Build) -> Iterator[Part]:
    for name, component in build.steps.components.items():
        part = Part(name, component.version, _public(component_origin(component)))
        yield _stating(part, component.identity, component.version)
    own, request = build.recipe.easybuild, build.request
    of_version = own.versions.get(build.version) if own else None
    sections = (own, of_version, request.easybuild if request else None)
    bundle = (build.recipe.name_in("easybuild"), str(build.version))
    parameters = {key: value for s in sections if s for key, value in s.parameters.items()}
    kind = [*(s.easyblock for s in sections if s), parameters.get("exts_defaultclass")]
    is_python = not {"PythonBundle", "PythonPackage", "CargoPythonBundle"}.isdisjoint(kind)
    for key, defaults in _BUNDLES.items():
        listed = parameters.get(key)
        for entry in listed if isinstance(listed, list | tuple) else ():
            if isinstance(entry, list | tuple) and len(entry) > 1:
                name, version = (_filled(str(text), *bundle) for text in entry[:2])
                origin = _carried_origin(name, version, parameters.get(defaults), *entry[2:])
                is_known = is_python and key == "exts_list" and not _TEMPLATE.search(name)
                pypi = name if is_known else ""
                yield Part(name, version, origin, pypi=pypi)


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
