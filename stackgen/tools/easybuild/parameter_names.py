"""Has the EasyBuild of this machine say which of the stated parameters it does not know."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from stackgen.errors import FieldPath, Problem, UnavailableError
from stackgen.model import Build, Stack
from stackgen.tools.easybuild.probe import ask_easybuild
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters

# EasyBuild itself refuses an easyconfig with a name that is this much like a parameter's.
_TYPO = 0.85


def unknown_parameters(stack: Stack) -> Iterator[tuple[bool, Problem]]:
    """Each unknown name, with whether it is a misspelling. Nothing where EasyBuild is missing.

    A problem with no file is in the site's.
    """
    entries = {id(request): index for index, request in enumerate(stack.site.builds)}
    stated = {
        b: names for b in stack.of_recipes.for_tool("easybuild") if (names := _stated(b, entries))
    }
    easyblocks = {
        build: f"{easyconfig_parameters(build, stack.site).get('easyblock') or ''}/"
        + build.recipe.name_in("easybuild")
        for build in stated
    }
    known = _known(frozenset(easyblocks.values())) if stated else {}
    for build, names in stated.items():
        # An easyblock that EasyBuild does not have is the site's own, with parameters of its own.
        own = known.get(easyblocks[build])
        valid = {*known.get("", ()), *(own or ())}
        for name, (file, path) in names.items() if valid else ():
            if name in valid or name.startswith(("local_", "_")):
                continue
            message = f'EasyBuild has no parameter "{name}"'
            if close := get_close_matches(name.lower(), valid, 1, _TYPO):
                yield (
                    True,
                    Problem(message, file, path, f'did you mean "{close[0]}"?', culprit=name),
                )
            elif own is not None:
                remedy = "remove it, or name the `easyblock` that reads it"
                yield False, Problem(f"{message} for this easyblock", file, path, remedy)


@lru_cache(maxsize=1)  # A site's partitions mostly ask the same.
def _known(easyblocks: frozenset[str]) -> dict[str, list[str]]:
    script = Path(__file__).with_name("parameter_names_script.py")
    try:
        return ask_easybuild(script, {"easyblocks": sorted(easyblocks)})
    except UnavailableError:
        return {}


def _stated(build: Build, entries: dict[int, int]) -> dict[str, tuple[str, FieldPath]]:
    section, request = build.recipe.easybuild, build.request
    places: dict[str, tuple[str, FieldPath]] = {}
    for name in section.parameters if section else ():
        places[name] = build.package.file, ("easybuild", "parameters", name)
    for version, own in section.versions.items() if section else ():
        for name in own.parameters if version == build.version else ():
            places[name] = (
                build.package.file,
                ("easybuild", "versions", str(version), "parameters", name),
            )
    for name in request.easybuild.parameters if request else ():
        places[name] = "", ("builds", entries[id(request)], "easybuild", "parameters", name)
    return places
