"""The programs, headers and libraries of a published module, by which users look for it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from stackgen.store import Installation, Store
from stackgen.store.inventory import read_inventory

_PROGRAM = re.compile(r"s?bin/([^/\s]+)")
# Deeper headers are a library's own business: Boost has 15,000.
_OTHER = re.compile(
    r"include/((?:[^/\s]+/)?[^/\s]+)|lib(?:64)?/(lib[^/\s]+?\.(?:so|a))(?:\.[\d.]+)?"
)
_PLACES = ("bin/*", "sbin/*", "include/*", "include/*/*", "lib/*", "lib64/*")


@dataclass(frozen=True)
class InstalledFiles:
    programs: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()
    """Headers as they are included, and libraries without their version."""


def installed_by(installations: Iterable[Installation], store: Store) -> InstalledFiles:
    paths = [path for each in installations for path in _paths(each, store) if path.isprintable()]
    return InstalledFiles(
        frozenset(found[1] for path in paths if (found := _PROGRAM.fullmatch(path))),
        frozenset(found[1] or found[2] for path in paths if (found := _OTHER.fullmatch(path))),
    )


def _paths(installation: Installation, store: Store) -> list[str]:
    """Nothing where they cannot be read: `status` says what is wrong with such an installation."""
    with suppress(OSError, ValueError):
        if installation.has_inventory and installation.origin == "built":
            listed = read_inventory(store.inventory(installation.key))
            return [*listed.files, *listed.links]
        prefix = store.outside(installation.prefix)
        found = (path for place in _PLACES for path in prefix.glob(place) if not path.is_dir())
        return [str(path.relative_to(prefix)) for path in found]
    return []
