"""The files that a build has installed, in the cache of `build` or in a deployed tree."""

import os
from collections.abc import Iterable
from pathlib import Path

from stackgen.install import build_store
from stackgen.legacy import CompatibleStore
from stackgen.model import Build
from stackgen.store import Installation, Store

_TOOLS_OWN = ("easybuild/", ".spack/")


def stores_with(tree: Path | str | None) -> list[Store]:
    """The store of `stackgen build`, and that of a deployed tree."""
    return [build_store(), *([CompatibleStore(Path(tree))] if tree else [])]


def installed_files(build: Build, stores: Iterable[Store]) -> tuple[str, ...] | None:
    """The files of the newest installation of the same version and variants, by either tool."""
    found: list[tuple[Installation, Path]] = []
    for store in stores:
        for folder in store.installations.glob(f"{build.name}-{build.version}-*"):
            if (each := store.read(folder.name)) and each.spec == build.spec:
                found.append((each, store.outside(each.prefix)))
    if not found:
        return None
    _, prefix = max(found, key=lambda pair: pair[0].created)
    paths = (f"{parent}/{name}" for parent, _, names in os.walk(prefix) for name in names)
    names = (os.path.relpath(path, prefix) for path in paths)
    return tuple(name for name in names if not name.startswith(_TOOLS_OWN))
