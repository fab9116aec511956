"""Which new modules can be published, so that each still loads what it was tested with."""

from collections.abc import Iterable, Iterator, Mapping

from stackgen.generations.records import PublishedModule


def held_back(
    published: Mapping[str, PublishedModule],
    offered: Mapping[str, PublishedModule],
    *,
    in_turn: bool = True,
) -> dict[str, str]:
    """The offered modules that must wait, each with the reason.

    A module loads its dependencies by name. So a changed library cannot be published without all
    of its dependents, nor a dependent without the library that it was built with. With `in_turn`,
    nothing replaces what a later deploy has published.
    """
    held = {
        module: "a later deploy has published another build of it"
        for module, entry in offered.items()
        if in_turn and (old := published.get(module))
        if old.ticket > entry.ticket and old.key != entry.key
    }
    while True:
        taken = {module: entry for module, entry in offered.items() if module not in held}
        unmet = unmet_needs({**published, **taken})
        more = {
            needed: f"the published {module} needs the old one, and has no working rebuild"
            for module, needed in unmet
            if module not in taken and needed in taken
        } | {
            module: f"it needs a build of {needed} that is not published"
            for module, needed in unmet
            if module in taken
        }
        more = more or held_back_for_layout(published, taken)
        if not more:
            return held
        held |= more


def unmet_needs(entries: Mapping[str, PublishedModule]) -> list[tuple[str, str]]:
    """Each module with one that it loads, where that is missing or is another build."""
    return [
        (module, needed)
        for module, entry in entries.items()
        for needed, key in entry.needs.items()
        if needed not in entries or entries[needed].key != key
    ]


def held_back_for_layout(
    published: Mapping[str, PublishedModule], offered: Mapping[str, PublishedModule]
) -> dict[str, str]:
    """The offered modules that must wait, because they or others could then not be loaded."""
    held: dict[str, str] = {}
    while True:
        taken = {module: entry for module, entry in offered.items() if module not in held}
        clashes = _clashes({**published, **taken}, taken)
        if not (more := {module: why for module, why in clashes if module in taken}):
            return held
        held |= more


def _clashes(
    result: Mapping[str, PublishedModule], taken: Iterable[str]
) -> Iterator[tuple[str, str]]:
    placements = {module: entry.placement for module, entry in result.items()}
    roots = {placement.root: module for module, placement in placements.items()}
    for module in taken if len(roots) > 1 else ():
        other = next(each for root, each in roots.items() if root != placements[module].root)
        why = f"{other} has another layout, and all must change together"
        yield module, f"{why}; deploy that too, or remove it"
    owners: dict[str, str] = {}
    for module, placement in placements.items():
        file = placement.file.removesuffix(".lua")
        if (other := owners.setdefault(file, module)) != module:
            why = f"{module} and {other} would both be {file}; remove one, or give it a suffix"
            yield from ((module, why), (other, why))
        for needed in result[module].needs.keys() & placements.keys():
            if (name := placement.names.get(needed, needed)) != placements[needed].name:
                why = f"{module} loads {name}, which would be {placements[needed].name}"
                yield from ((each, f"{why}; deploy both together") for each in (module, needed))
