"""Which new modules can be published, so that each still loads what it was tested with."""

from collections.abc import Mapping

from stackgen.deploy.manifest import Entry


def held_back(published: Mapping[str, Entry], offered: Mapping[str, Entry]) -> dict[str, str]:
    """The offered modules that must wait, each with the reason.

    A module loads its dependencies by name. So a changed library cannot be published without all
    of its dependents, nor a dependent without the library that it was built with.
    """
    held = {
        module: "a later deploy has published another build of it"
        for module, entry in offered.items()
        if (old := published.get(module)) and old.planned > entry.planned and old.key != entry.key
    }
    while True:
        taken = {module: entry for module, entry in offered.items() if module not in held}
        result = {**published, **taken}
        unmet = [
            (module, needed)
            for module, entry in result.items()
            for needed, key in entry.needs.items()
            if needed not in result or result[needed].key != key
        ]
        more = {
            needed: f"the published {module} needs the old one, and has no working rebuild"
            for module, needed in unmet
            if module not in taken and needed in taken
        } | {
            module: f"it needs a build of {needed} that is not published"
            for module, needed in unmet
            if module in taken
        }
        if not more:
            return held
        held |= more
