"""One site must not replace another's modules by accident."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from stackgen.deploy.health import some
from stackgen.deploy.manifest import Manifest, Place
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem, StackgenError
from stackgen.loading import load

_REMEDY = (
    "give each site its own prefix, or make them `partitions` of one site; "
    "if this site is to replace that one, add --take-over"
)


def check_owner(
    tree: Tree, published: Manifest, place: Place, target: str | None, keys: Mapping[str, str]
) -> None:
    """Refuse a deploy that would give another site's users this site's code.

    A site may change its own target. Another admin's copy of the project has a site of the same
    name and target, and counts as the same site. `keys` has the planned modules.
    """
    if not published.entries:
        return
    owner, theirs = _last_site(published)
    replaced = [
        entry
        for module, entry in published.entries.items()
        if keys.get(module, entry.key) != entry.key
    ]
    differs = theirs is not None and theirs != (target or "")
    if differs and (replaced or (theirs and target)) and not _is_same_file(owner, place.site):
        message = (
            f"{tree.root} has the modules of {owner}, for {theirs or 'no target'}, "
            f"and this site is for {target or 'no target'}"
        )
        raise InputError(Problem(message, remedy=_REMEDY))
    foreign = [entry for entry in replaced if _is_another_site(entry.place.site, place.site)]
    if foreign:
        modules = some([entry.module for entry in foreign])
        message = f"this would replace what {foreign[0].place.site} has deployed: {modules}"
        raise InputError(Problem(message, remedy=_REMEDY))


def _last_site(published: Manifest) -> tuple[Path | None, str | None]:
    """The site that deployed last, and its target if that is known."""
    if published.target is not None:
        return published.site, published.target
    # The first release recorded no target, but its site may still be there.
    place = max(published.entries.values(), key=lambda entry: entry.planned).place
    with suppress(StackgenError, OSError):
        return place.site, load(place.project, place.site).site.target or ""
    return place.site, None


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
