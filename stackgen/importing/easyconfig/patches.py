"""Finds an easyconfig's patches where EasyBuild would, and tells how Spack is to apply them."""

import re
from pathlib import Path

from stackgen.importing.drafts import is_inside, read_file
from stackgen.importing.easyconfig.tables import tables


def find_file(name: str, easyconfig: Path, software: str) -> bytes | None:
    """A file beside the easyconfig, in the tree around it, or in EasyBuild's own collection."""
    if not (is_inside(name) and is_inside(software)):
        return None
    folder = easyconfig.absolute().parent
    letter = software[0].lower() if software[0].isalpha() else "0"
    for top in (folder, *folder.parents[:2], *tables().collections):
        places = (top / letter / software, top / software, *[top] * (top == folder))
        for place in reversed(places):
            if (content := read_file(place / name)) is not None:
                return content
    return None


def patch_level(content: bytes, software: str) -> int | None:
    """How many folders to strip. EasyBuild tries the source tree; here the headers must tell."""
    header = re.search(rb"^--- (\S+).*\n\+\+\+ (\S+)", content, re.MULTILINE)
    if not header:
        return None
    old, new = (path.decode("latin-1").split("/") for path in header.groups())
    if len(new) == 1:
        return 0
    if new[0] == "" or ".." in new:
        return None
    top = re.search(rf"^[ab.]$|\d\.\d|^{re.escape(software)}[-_.]", new[0], re.IGNORECASE)
    renamed = len(old) == len(new) and old[0] != new[0] and old[0] != ""
    if top or renamed:
        return 1 if not (len(new) > 2 and re.search(r"-\d+\.\d", new[1])) else None
    return None
