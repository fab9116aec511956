"""One site must not replace another's modules by accident."""

import os
from collections.abc import Mapping
from pathlib import Path

from stackgen.errors import InputError, Problem, truncate_list
from stackgen.generations.records import BuildEnvironment, ModuleSet

_REMEDY = (
    "give each site its own prefix, or make them `partitions` of one site; "
    "if this site is to replace that one, add --take-over"
)


def check_owner(
    root: Path,
    published: ModuleSet,
    place: BuildEnvironment,
    target: str | None,
    keys: Mapping[str, str],
) -> None:
    """Refuse a deploy that would give another site's users this site's code.

    A site may change its own target. Another admin's copy of the project has a site of the same
    name and target, and counts as the same site. `keys` has the planned modules.
    """
    if not published.entries:
        return
    owner, theirs = published.site, published.target
    replaced = [
        entry
        for module, entry in published.entries.items()
        if keys.get(module, entry.key) != entry.key
    ]
    differs = theirs is not None and theirs != (target or "")
    if differs and (replaced or (theirs and target)) and not _is_same_file(owner, place.site):
        message = (
            f"{root} has the modules of {owner}, for {theirs or 'no target'}, "
            f"and this site is for {target or 'no target'}"
        )
        raise InputError(Problem(message, remedy=_REMEDY))
    foreign = [entry for entry in replaced if _is_another_site(entry.place.site, place.site)]
    if foreign:
        modules = truncate_list([entry.module for entry in foreign])
        message = f"this would replace what {foreign[0].place.site} has deployed: {modules}"
        raise InputError(Problem(message, remedy=_REMEDY))


def _is_same_file(one: Path | None, other: Path | None) -> bool:
    return os.path.realpath(one or "/") == os.path.realpath(other or "/")


def _is_another_site(theirs: Path | None, own: Path | None) -> bool:
    """A site whose file is gone has been renamed, or is no longer deployed."""
    if not (theirs and own) or theirs.stem == own.stem or _is_same_file(theirs, own):
        return False
    try:
        return theirs.exists()
    except PermissionError:
        return True
