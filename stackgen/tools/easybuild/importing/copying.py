"""MakeCp's `files_to_copy` as a recipe's `copy` entries."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.texts import TextConverter
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.steps import copy_entry

_PLAIN_PATTERN = re.compile(r"[\w./*?+{}\[\]-]+")


def copies_of(
    listed: Any, texts: TextConverter, first: str
) -> tuple[list[dict[str, str]], list[str]]:
    """The `copy` entries, or else commands that do the same.

    EasyBuild looks for each pattern in the folder `first`, and then in the archive's top folder.
    Where those are two folders, only the build can tell which has the files.
    """
    top = posixpath.join("{source}", texts.layout.top).rstrip("/")
    entries = list(_entries(listed, texts))
    if first == top or all(each["paths"].startswith(("{s", "{b", "..")) for each in entries):
        for entry in entries if first != "{source}" else ():
            if not entry["paths"].startswith(("{s", "{b")):
                entry["paths"] = f"{first}/{entry['paths']}"
        return entries, []
    commands = []
    for (to, name), group in groupby(entries, lambda each: (each.get("to"), each.get("as", ""))):
        patterns = [each["paths"] for each in group]
        folder = f"{{prefix}}/{to}" if to else "{prefix}"
        if not _PLAIN_PATTERN.fullmatch("".join((*patterns, folder, name))):
            raise UnknownError(f"only EasyBuild knows where {patterns[0]} is")
        listed = " ".join(f"'{each}'" if re.search(r"[*?[]", each) else each for each in patterns)
        found = f"$(cd {first} && realpath -qes $each || (cd {top} && realpath -es $each))"
        copy = f"for each in {listed}; do cp -RP {found} {folder}/{name} || exit; done"
        commands.append(f"mkdir -p {folder} && {copy}")
    return [], commands


def _entries(listed: Any, texts: TextConverter) -> Iterator[dict[str, str]]:
    for entry in listed if isinstance(listed, list | tuple) else [listed]:
        patterns, folder = entry if isinstance(entry, tuple) and len(entry) == 2 else ([entry], "")
        to = posixpath.normpath(texts.literal(folder, within="installdir"))
        for each in as_list(patterns):
            pattern, name = each if isinstance(each, tuple) and len(each) == 2 else (each, "")
            paths, name = str(texts.text(pattern)).rstrip("/"), texts.literal(name)
            if not paths or "/" in name:
                raise UnknownError("only EasyBuild can copy it")
            yield copy_entry(paths, to, name)
