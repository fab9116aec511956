"""Merges what the easyconfigs of one package say into the neutral part of one recipe."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any

from stackgen.model.fields import FORMAT
from stackgen.model.options import BuildSettings, System
from stackgen.model.recipe import Recipe
from stackgen.model.versions import Version
from stackgen.systems import SYSTEMS
from stackgen.tools.easybuild.importing.conditions import BuildKind, ConditionPicker
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.gpus import add_cmakes_architectures, gpu_keys
from stackgen.tools.easybuild.importing.projection import EasyconfigProjection
from stackgen.tools.easybuild.importing.steps import Section
from stackgen.tools.easybuild.importing.templates import unescaped
from stackgen.tools.importing.drafts import NO_HOMEPAGE, line_of, prose
from stackgen.tools.importing.steps import NO_COMMAND, takes_targets
from stackgen.tools.importing.versioning import describe_sources, when, without_empty

_SHORTHANDS = {
    "dependencies": "spec",
    "patches": "file",
    **dict.fromkeys(("steps", "commands", "test_suite"), "run"),
    **dict.fromkeys(("paths", "files", "dirs"), "path"),
}
"""The key that a bare entry stands for, in a list or a table of lists. Elsewhere it is `value`."""
_ORDER = list(Recipe.model_fields)
_BUILD_ORDER = [field.alias or name for name, field in BuildSettings.model_fields.items()]
_URL = re.compile(r"https?://[!-Z_-~]+")


def merged(
    name: str, system: System, leaders: Mapping[BuildKind, EasyconfigProjection]
) -> dict[str, Any]:
    """The recipe in which each version is as its leader has it. `leaders` has the newest first."""
    newest = next(iter(leaders.values())).config
    usual = usual_leaders(leaders)
    source, releases = describe_sources({v: leader.origin for v, leader in usual.items()})
    for version, leader in usual.items():
        if leader.config.version != str(version):
            releases[version]["labels"] = {"easybuild": leader.config.version}
    paragraphs = re.split(r"\n\s*\n", unescaped(str(newest.get("description") or "")).expandtabs())
    description = "\n\n".join(re.sub(r"\n +", "\n", prose(each)) for each in paragraphs).strip()
    category = str(newest.get("moduleclass", "base"))
    merger = _Merger(leaders)
    parts = merger.table({kind: _parts(leader, system) for kind, leader in leaders.items()})
    subdirs = {
        BuildKind(version): without_empty(
            {"subdir": _build_of(leader, system) and leader.main.subdir}
        )
        for version, leader in usual.items()
    }
    keys = gpu_keys(leaders)
    if system == "cmake" and "cuda" in keys["gpus"]:
        add_cmakes_architectures(parts.setdefault("build", {}))
    module = {
        "class": category != "lib" and re.fullmatch(r"[\w-]+", category) and category,
        "whatis": [line_of(str(line)) for line in as_list(newest.get("whatis"))],
    }
    document = {
        **parts,
        **keys,
        "format": FORMAT,
        "name": name,
        "description": description or name,
        "homepage": line_of(str(newest.get("homepage") or "")) or NO_HOMEPAGE,
        "docs": [url for url in as_list(newest.get("docurls")) if _URL.fullmatch(str(url))],
        "languages": _languages(system, leaders.values()),
        "source": source | _Merger(subdirs).table(subdirs),
        "versions": {str(version): release for version, release in releases.items()},
        "components": not SYSTEMS[system].rules.is_native and _components(system, leaders, merger),
        "build": _build(system, parts.get("build", {}), leaders.values()),
        "module": without_empty(module) | parts.get("module", {}),
    }
    return {key: document[key] for key in _ORDER if document.get(key)}


def usual_leaders(
    leaders: Mapping[BuildKind, EasyconfigProjection],
) -> dict[Version, EasyconfigProjection]:
    """For each version, the leader whose source the recipe has: the one without CUDA."""
    return {
        kind.version: leaders.get(BuildKind(kind.version), each) for kind, each in leaders.items()
    }


def _build_of(leader: EasyconfigProjection, system: System) -> Section:
    return (leader.system_name == system and leader.main.build) or {}


def _parts(leader: EasyconfigProjection, system: System) -> dict[str, Any]:
    build = _build_of(leader, system)
    return {
        "patches": leader.main.patches,
        "dependencies": leader.dependencies,
        "build": {key: value for key, value in build.items() if key not in ("system", "parallel")},
        "sanity": leader.sanity,
        "module": leader.module,
    }


def _build(system: System, keys: Section, leaders: Collection[EasyconfigProjection]) -> Section:
    """The merged keys, and those that take no condition."""
    builds = list(filter(None, (_build_of(leader, system) for leader in leaders)))
    keys["system"] = system
    if any("parallel" in build for build in builds):
        keys["parallel"] = False
    installs = [build.get("steps", {}).get("install") for build in builds]
    if takes_targets(SYSTEMS[system]) and set(installs) == {NO_COMMAND}:
        keys["install_targets"] = []
        del keys["steps"]["install"]
    return {key: keys[key] for key in _BUILD_ORDER if keys.get(key, {}) != {}}


def _languages(system: System, leaders: Collection[EasyconfigProjection]) -> list[str]:
    builder = SYSTEMS[system]
    if builder.rules.is_native:
        return []
    builds = [part.build for each in leaders for part in (c.part for c in each.components)]
    has_commands = any(each.main.build and "steps" in each.main.build for each in leaders)
    if not (builder.rules.compiles or builder.rules.tools or builds or has_commands):
        return []
    if any(leader.needs_fortran for leader in leaders):
        return ["c", "cxx", "fortran"]
    # What a tool installs, as pip does, may hold C.
    return [] if builder.rules.compiles else ["c", "cxx"]


def _components(
    system: System, leaders: Mapping[BuildKind, EasyconfigProjection], merger: "_Merger"
) -> dict[str, Any]:
    entries: dict[BuildKind, list[tuple[str, dict[str, Any]]]] = {}
    for version, leader in leaders.items():
        first = {"first": True} if leader.comes_first and leader.origin else {}
        found = ((each.name, each.entry(system)) for each in leader.components)
        entries[version] = [(name, entry | first) for name, entry in found if entry]
    # Where two versions have their components in different orders, one name stands twice.
    rows = _interleaved({v: [name for name, _ in listed] for v, listed in entries.items()})
    remaining = {version: iter(listed) for version, listed in entries.items()}
    table: dict[str, Any] = {}
    for name, versions in rows:
        names = chain([name], (f"{name}-{number}" for number in count(2)))
        values = {version: next(remaining[version])[1] for version in versions}
        table[next(each for each in names if each not in table)] = merger.cases(values, "")
    return table


class _Merger:
    """Gives each entry the condition that selects the kinds of build that have it."""

    def __init__(self, kinds: Collection[BuildKind]) -> None:
        self._conditions = ConditionPicker(kinds).picking

    def _rows(self, rows: Iterable[tuple[Any, list[BuildKind]]], shorthand: str) -> list[Any]:
        return [when(x, each, shorthand) for x, kinds in rows for each in self._conditions(kinds)]

    def table(
        self, tables: Mapping[BuildKind, Mapping[str, Any]], outer: str = ""
    ) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key in dict.fromkeys(chain.from_iterable(tables.values())):
            values = {version: each[key] for version, each in tables.items() if key in each}
            # The names in these tables are the file's own, and may be any word.
            is_named = outer in ("options", "env", "steps", "paths")
            shorthand = _SHORTHANDS.get(outer if is_named else key, "value")
            sample = next(iter(values.values()))
            if isinstance(sample, dict):
                found[key] = self.table(values, key)
            elif isinstance(sample, list):
                rows = _interleaved(values, in_order=key != "dependencies")
                found[key] = self._rows(rows, shorthand)
            else:
                found[key] = self.cases(values, shorthand)
        return {key: value for key, value in found.items() if value not in ({}, [])}

    def cases(self, values: Mapping[BuildKind, Any], shorthand: str) -> Any:
        groups: dict[str, tuple[Any, list[BuildKind]]] = {}
        for version, value in values.items():
            groups.setdefault(repr(value), (value, []))[1].append(version)
        cases = self._rows(groups.values(), shorthand)
        return cases[0] if len(cases) == 1 else cases


def _interleaved(
    lists: Mapping[BuildKind, Sequence[Any]], in_order: bool = True
) -> list[tuple[Any, list[BuildKind]]]:
    """Entries with their versions, such that each version finds its own in its own order."""
    entries: list[Any] = []
    versions: list[list[BuildKind]] = []
    for version, listed in lists.items():
        start = 0
        for entry in listed:
            try:
                index = entries.index(entry, start if in_order else 0)
            except ValueError:
                entries.insert(index := start, entry)
                versions.insert(index, [])
            versions[index].append(version)
            start = index + 1
    return list(zip(entries, versions, strict=True))
