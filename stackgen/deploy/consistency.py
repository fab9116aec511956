"""Which new modules can be published, so that each still loads what it was tested with."""

from collections.abc import Mapping

from stackgen.deploy.manifest import Entry
from stackgen.deploy.modulefiles import held_for_layout


def held_back(
    published: Mapping[str, Entry], offered: Mapping[str, Entry], *, by_date: bool = True
) -> dict[str, str]:
    """The offered modules that must wait, each with the reason.

    A module loads its dependencies by name. So a changed library cannot be published without all
    of its dependents, nor a dependent without the library that it was built with. With `by_date`,
    nothing replaces what a later deploy has published.
    """
    held = {
        module: "a later deploy has published another build of it"
        for module, entry in offered.items()
        if by_date and (old := published.get(module))
        if old.planned > entry.planned and old.key != entry.key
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
        more = more or held_for_layout(published, taken)
        if not more:
            return held
        held |= more


def unmet_needs(entries: Mapping[str, Entry]) -> list[tuple[str, str]]:
    """Each module with one that it loads, where that is missing or is another build."""
    return [
        (module, needed)
        for module, entry in entries.items()
        for needed, key in entry.needs.items()
        if needed not in entries or entries[needed].key != key
    ]
