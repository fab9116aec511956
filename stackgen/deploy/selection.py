"""Published modules, by the names that an admin types."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from stackgen.errors import InputError, Problem, suggest
from stackgen.generations.records import PublishedModule
from stackgen.model import package_key

Address = tuple[str, str, str]
"""A partition, a tool and a module: what no two published entries share."""


def select(entries: Sequence[PublishedModule], names: Iterable[str]) -> list[PublishedModule]:
    """Those that a name means: a module, a package, or one version as in `prims@1.9`."""
    found = {name: [entry for entry in entries if means(name, entry)] for name in names}
    known = dict.fromkeys(name for entry in entries for name in (entry.module, entry.name))
    problems = [
        Problem(f'"{name}" is not deployed', remedy=suggest(name, known))
        for name, meant in found.items()
        if not meant
    ]
    if problems:
        raise InputError(*problems)
    chosen = {address(entry) for meant in found.values() for entry in meant}
    return [entry for entry in entries if address(entry) in chosen]


def address(entry: PublishedModule) -> Address:
    return entry.partition, entry.tool, entry.module


def with_needs(
    entries: Sequence[PublishedModule], chosen: Iterable[PublishedModule]
) -> list[PublishedModule]:
    """`chosen`, and all of `entries` that they load, directly or not."""
    by_address = {address(entry): entry for entry in entries}
    found: set[Address] = set()
    pending = [address(entry) for entry in chosen]
    while pending:
        if (next_up := pending.pop()) in by_address and next_up not in found:
            found.add(next_up)
            pending += [(*next_up[:2], module) for module in by_address[next_up].needs]
    return [entry for entry in entries if address(entry) in found]


def dependents(
    entries: Sequence[PublishedModule], chosen: Iterable[PublishedModule]
) -> list[PublishedModule]:
    """Those of `entries` that were built with any of `chosen`, directly or not."""
    keys = defaultdict(set)
    for entry in chosen:
        keys[entry.partition].add(entry.key)
    return [
        each
        for each in entries
        if not keys[each.partition].isdisjoint(each.installation.dependencies)
    ]


def means(name: str, entry: PublishedModule) -> bool:
    if "/" in name:
        return name == entry.module
    package, has_version, version = name.partition("@")
    names = (entry.name, package_key(entry.module.partition("/")[0]))
    return package_key(package) in names and (not has_version or version == entry.version)
