"""The recipe that gives a plain package: without what only stackgen or one site needs."""

import re
from typing import Any

from stackgen.model import Placeholder, Recipe, Site, origin_of
from stackgen.model.fields import FORMAT
from stackgen.model.installed import SanityPath
from stackgen.model.recipe import Dependency
from stackgen.model.tools import SpackRecipe
from stackgen.systems import system_of
from stackgen.tools.evidence import BuildEvidence

_PYPI_PATH = re.compile(r"https://[^/]+/packages/source/./([^/]+/[^/]+)")
_AUTOTOOLS = ("autoconf", "automake", "libtool")


def plain_recipe(recipe: Recipe, evidence: BuildEvidence) -> Recipe:
    section = recipe.spack or SpackRecipe()
    changes: dict[str, Any] = {"sanity": _plain_sanity(recipe)}
    if evidence.languages is not None and not recipe.smoke:
        changes["languages"] = tuple(sorted(evidence.languages & {*recipe.compiled_languages}))
    # Spack's base classes find the modules to import, and make a missing configure script.
    settings: dict[str, Any] = {"imports": (), "autoreconf": None}
    changes["build"] = recipe.build.model_copy(update=settings)
    attributes, omit = dict(section.attributes), section.omit
    if system_of(recipe.build).bootstrap and (
        recipe.build.autoreconf or evidence.has_configure is False
    ):
        absent = [name for name in _AUTOTOOLS if name not in {d.name for d in recipe.dependencies}]
        tools = (Dependency(spec=name, type="build") for name in absent)
        changes["dependencies"] = (*recipe.dependencies, *tools)
        if evidence.has_configure is not False:
            attributes["force_autoreconf"] = True
    if "url" not in omit and (path := _on_pypi(recipe)):
        attributes, omit = {"pypi": path, **attributes}, (*omit, "url")
    defaults = section.defaults and _needs_its_defaults(recipe)
    update = {"attributes": attributes, "omit": omit, "defaults": defaults}
    return recipe.model_copy(update=changes | {"spack": section.model_copy(update=update)})


def _plain_sanity(recipe: Recipe) -> Any:
    """Only the paths that `sanity_check_is_file` can hold; the others would need a method."""

    def plain(entries: tuple[SanityPath, ...]) -> tuple[SanityPath, ...]:
        fixed = (e for e in entries if e.path and not (e.when or e.path.placeholders))
        return tuple(each for each in fixed if not re.match(r"lib(64)?(/|$)", str(each.path)))

    sanity = recipe.sanity
    return sanity.model_copy(update={"files": plain(sanity.files), "dirs": plain(sanity.dirs)})


def _on_pypi(recipe: Recipe) -> str:
    """The value of `pypi`, if every version comes from there under one pattern of names."""
    paths = {}
    for version in recipe.versions:
        origin = origin_of(recipe, version)
        if not (found := _PYPI_PATH.fullmatch((origin and origin.url) or "")):
            return ""
        paths[version] = found[1]
    patterns = {path.replace(str(version), "") for version, path in paths.items()}
    return paths[max(paths)] if len(patterns) == 1 else ""


def _needs_its_defaults(recipe: Recipe) -> bool:
    """Whether stackgen's own additions say where to install, or what to build with."""
    system = system_of(recipe.build)
    implied = system.implied_options(recipe.build).values()
    values = (case.value for cases in implied for case in cases if case.value)
    names_the_prefix = any(Placeholder("prefix") in value.parts for value in values)
    return names_the_prefix or bool(
        system.spack_needs(recipe.build, Site(format=FORMAT, builds=()))
    )
