"""Finds easyconfigs by name, as EasyBuild's robot does: near a file, then in its own collection."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from stackgen.tools.easybuild.importing.tables import tables
from stackgen.tools.importing.drafts import is_inside


def letter_of(software: str) -> str:
    """The folder of a collection that holds the software's own."""
    return software[0].lower() if software[0].isalpha() else "0"


def folders_for(easyconfig: Path, software: str, others: Iterable[Path] = ()) -> Iterator[Path]:
    """Its own folder, the tree around it, the `others`, then EasyBuild's own collection."""
    folder = easyconfig.absolute().parent
    yield folder
    if is_inside(software):
        for top in (folder, *folder.parents[:3]):
            yield from (top / software, top / letter_of(software) / software)
        yield from others
        yield from (top / letter_of(software) / software for top in tables().collections)


def public_file(name: str) -> Path | None:
    """The file of that name in EasyBuild's collection. The software's name may hold dashes too."""
    words = name.split("-")
    for count in range(1, len(words)) if is_inside(name) and words[0] else ():
        software = "-".join(words[:count])
        for top in tables().collections:
            if (file := top / letter_of(software) / software / name).is_file():
                return file
    return None


@lru_cache(maxsize=64)
def public_files(software: str) -> tuple[Path, ...]:
    """All easyconfigs of one software in EasyBuild's collection."""
    if not is_inside(software):
        return ()
    folders = (top / letter_of(software) / software for top in tables().collections)
    return tuple(
        folder / name
        for folder in filter(os.path.isdir, folders)
        for name in sorted(os.listdir(folder))
        if name.startswith(f"{software}-") and name.endswith(".eb")
    )
