"""Merges what the easyconfigs of one package say into the neutral part of one recipe."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from stackgen.model.fields import FORMAT
from stackgen.model.options import System
from stackgen.model.recipe import Recipe
from stackgen.model.versions import Version
from stackgen.systems import SYSTEMS
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.projection import Place, Projection
from stackgen.tools.easybuild.importing.templates import unescaped
from stackgen.tools.importing.drafts import NO_HOMEPAGE, line_of, prose
from stackgen.tools.importing.versioning import describe_sources, selecting, when, without_empty

_SHORTHANDS = {"dependencies": "spec", "patches": "file", "commands": "run"}
_ORDER = list(Recipe.model_fields)


def merged(name: str, system: System, leaders: Mapping[Version, Projection]) -> dict[str, Any]:
    """The recipe in which each version is as its leader has it. `leaders` has the newest first."""
    newest = next(iter(leaders.values())).config
    source, releases = describe_sources({v: leader.origin for v, leader in leaders.items()})
    for version, leader in leaders.items():
        if leader.config.version != str(version):
            releases[version]["labels"] = {"easybuild": leader.config.version}
    builder = SYSTEMS[system]
    # An easyconfig does not say whether a system that need not compile does so here.
    languages = ["c", "cxx"] if builder.easybuild_steps and not builder.compiles else []
    if not builder.is_native and any(leader.needs_fortran for leader in leaders.values()):
        languages = ["c", "cxx", "fortran"]
    paragraphs = re.split(r"\n\s*\n", unescaped(str(newest.get("description") or "")).expandtabs())
    description = "\n\n".join(re.sub(r"\n +", "\n", prose(each)) for each in paragraphs).strip()
    category = newest.get("moduleclass", "base")
    document = without_empty(
        {
            "format": FORMAT,
            "name": name,
            "description": description or name,
            "homepage": line_of(str(newest.get("homepage") or "")) or NO_HOMEPAGE,
            "docs": [
                u
                for u in as_list(newest.get("docurls"))
                if re.fullmatch(r"https?://[!-Z_-~]+", str(u))
            ],
            "languages": languages,
            "source": source,
            "versions": {str(version): release for version, release in releases.items()},
            "build": {"system": system},
            "module": without_empty(
                {
                    "class": category != "lib"
                    and re.fullmatch(r"[\w-]+", str(category))
                    and str(category),
                    "whatis": [line_of(str(line)) for line in as_list(newest.get("whatis"))],
                }
            ),
        }
    )
    for place, value in (*_lists(leaders), *_values(system, leaders)):
        section = document
        for key in place[:-1]:
            section = section.setdefault(key, {})
        section[place[-1]] = value
    return dict(sorted(document.items(), key=lambda item: _ORDER.index(item[0])))


def _lists(leaders: Mapping[Version, Projection]) -> list[tuple[Place, list[Any]]]:
    found = []
    for place in dict.fromkeys(place for leader in leaders.values() for place in leader.lists):
        rows = _interleaved(
            {v: leader.lists.get(place, ()) for v, leader in leaders.items()}, place
        )
        shorthand = _SHORTHANDS.get(place[-1], "path")
        if entries := [when(e, selecting(vs, leaders), shorthand) for e, vs in rows]:
            found.append((place, entries))
    return found


def _interleaved(
    lists: Mapping[Version, Sequence[Any]], place: Place
) -> list[tuple[Any, set[Version]]]:
    """Entries with their versions, such that each version finds its own in its own order."""
    rows: list[tuple[Any, set[Version]]] = []
    for version, entries in lists.items():
        start = 0
        for entry in entries:
            search = range(0 if place == ("dependencies",) else start, len(rows))
            index = next((each for each in search if rows[each][0] == entry), None)
            if index is None:
                rows.insert(index := start, (entry, set()))
            rows[index][1].add(version)
            start = index + 1
    return rows


def _values(system: System, leaders: Mapping[Version, Projection]) -> list[tuple[Place, Any]]:
    table: dict[Place, dict[str, set[Version]]] = {}
    for version, leader in leaders.items():
        for place, value in leader.values.items():
            if leader.system_name == system or place[0] == "module":
                table.setdefault(place, {}).setdefault(value, set()).add(version)
    found = []
    for place, values in table.items():
        cases = [when(value, selecting(vs, leaders), "value") for value, vs in values.items()]
        found.append((place, cases[0] if len(cases) == 1 else cases))
    return found
