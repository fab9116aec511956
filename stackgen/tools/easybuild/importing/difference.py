"""What a build's `easybuild:` section must say for stackgen to write the original again."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from stackgen.tools.easybuild.importing import dependencies
from stackgen.tools.easybuild.importing.downloads import (
    DOWNLOADS,
    DownloadEntry,
    Entries,
    as_list,
    has_spare_checksums,
    own_entries,
)
from stackgen.tools.easybuild.importing.patches import kept_name
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.tables import tables

_KEEP_FILE_NAMES = ("Binary", "Dataset", "JAR", "Rpm")
_SAME_IF_EMPTY = (*dependencies.KEYS, "versionsuffix")
_NAME_PATCHES = {"patches", "postinstallpatches", "checksums", "exts_list", "components"}
_ELSEWHERE = re.compile(r"\.\./\S+\.(patch|diff)")
_ABSENT = object()


def difference(
    original: Easyconfig, entries: Entries, rendered: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The parameters to write as the original has them, and those to leave out.

    `entries` are the original's own sources and patches.
    """
    # The toolchain is the build's own; the renderer only spells it in another way.
    ours = replace(original, parameters={**rendered, "toolchain": original.parameters["toolchain"]})
    # What differs in the templates is among the differences itself.
    vars(ours)["templates"] = original.templates
    same_downloads = _same_downloads(original, entries, ours)
    differing = [
        name
        for name in {**original.parameters, **rendered}
        if not (same_downloads if name in DOWNLOADS else _same(name, original, ours))
    ]
    # stackgen gives every patch a checksum, and writes None for a source that has none.
    if "checksums" in rendered and not all(each.checksums for each in chain(*entries)):
        differing = list(dict.fromkeys([*differing, "checksums"]))
    kept = {name: original.parameters[name] for name in differing if name in original.parameters}
    for name in kept.keys() & _NAME_PATCHES:
        kept[name] = _relocated(kept[name]) if "'../" in repr(kept[name]) else kept[name]
    return kept, [name for name in differing if name not in kept]


def _relocated(value: Any) -> Any:
    """`value`, with each patch of another folder under the name that the recipe keeps it by."""
    if isinstance(value, dict):
        return {_relocated(key): _relocated(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_relocated, value))
    return kept_name(value) if isinstance(value, str) and _ELSEWHERE.fullmatch(value) else value


def _same(name: str, original: Easyconfig, ours: Easyconfig) -> bool:
    if name not in ours.parameters:
        default = tables().defaults[name] if name in _SAME_IF_EMPTY else _ABSENT
        return bool(original.parameters[name] == default)
    if original.parameters.get(name, _ABSENT) is ours.parameters[name]:
        return True
    theirs, mine = original.get(name, _ABSENT), ours.get(name)
    if name == "moduleclass" and theirs is _ABSENT:
        return bool(mine == tables().defaults[name])
    if name in dependencies.KEYS and isinstance(theirs, list | tuple):
        return bool(theirs == mine) or _pins(theirs) == _pins(mine)
    if isinstance(theirs, str) and isinstance(mine, str):
        if name == "description":
            return theirs.split() == mine.split()
        if name == "configopts" and theirs != mine:
            return _arguments(theirs) == _arguments(mine) is not None
    return bool(theirs == mine) and type(theirs) is type(mine)


def _pins(listed: Any) -> list[str]:
    return sorted(repr(dependencies.exact(each) or each) for each in listed)


def _arguments(options: str) -> list[str] | None:
    try:
        return shlex.split(options)
    except ValueError:
        return None


def _same_downloads(original: Easyconfig, entries: Entries, ours: Easyconfig) -> bool:
    parameters = original.parameters
    sources, patches = entries
    if parameters.keys() & {"postinstallpatches", "data_sources"}:
        return False
    # Extensions and components fall back on the URLs of the whole, and share its checksums.
    shared = parameters.keys() & {"exts_list", "components", "crates"}
    if (shared or not sources) and any(original.get(key) != ours.get(key) for key in DOWNLOADS):
        return False
    if has_spare_checksums(original, entries):
        return False
    our_sources, our_patches = own_entries(ours)
    renamed = [old for old, new in zip(sources, our_sources, strict=False) if old.name != new.name]
    listed = as_list(parameters.get("checksums"))
    by_name = any(isinstance(each, dict) for each in listed) or len(listed) < len(sources)
    pinned = [bool(each.checksums) for each in sources + patches]
    if renamed and by_name and any(pinned) and not all(pinned):
        return False
    if any(_name_matters(entry, original) for entry in renamed):
        return False
    return list(map(_source, sources)) == list(map(_source, our_sources)) and (
        [(each.details, set(each.checksums)) for each in patches]
        == [
            (new.details, set(new.checksums if old.checksums else ()))
            for old, new in zip(patches, our_patches, strict=False)
        ]
        and len(patches) == len(our_patches)
    )


def _source(entry: DownloadEntry) -> object:
    naming = ("filename", "download_filename", "source_urls")
    rest = {key: value for key, value in entry.details.items() if key not in naming}
    return entry.origin, set(entry.checksums), rest


def _name_matters(entry: DownloadEntry, config: Easyconfig) -> bool:
    """Whether the build uses the file by its name, and does not only unpack it."""
    if not entry.origin.extension or config.parameters.get("easyblock") in _KEEP_FILE_NAMES:
        return True
    others = (config.get(name) for name in config.parameters if name not in DOWNLOADS)
    return not entry.name.endswith(entry.origin.extension) or entry.name in repr(list(others))
