"""Finds an easyconfig's patches where EasyBuild would, and tells how Spack is to apply them."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from stackgen.tools.importing.drafts import is_inside, read_file


def find_file(name: str, folders: Iterable[Path], sha256: str | None) -> bytes | None:
    """The first file of that name that has the checksum, or else the first of that name."""
    first = None
    for folder in folders if is_inside(name) else ():
        if (content := read_file(folder / name)) is not None:
            if sha256 in (None, hashlib.sha256(content).hexdigest()):
                return content
            first = content if first is None else first
    return first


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
