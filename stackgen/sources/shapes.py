"""What a download really is, whatever its URL says, so that both tools make the same tree of it.

The tree is what lies in the archive's one top folder, or else the whole archive. Like both tools,
we pass over hidden files when we look for that folder.
Unlike them, we also pass over `__MACOSX`.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import RootModel

from stackgen.model.origin import Origin
from stackgen.model.recipe import Recipe
from stackgen.model.source import FileType, Shape
from stackgen.sources.archive import ArchiveError, file_type, is_mac_metadata, members
from stackgen.sources.cache import Cache, checksum_of
from stackgen.support.stored_json import parse_json

_SHORT_ENDINGS = {"tgz": "tar.gz", "tbz": "tar.bz2", "tbz2": "tar.bz2", "txz": "tar.xz"}
_MACOS = "__MACOSX"
_QUICK_TO_READ = 1 << 20
_PLACING = {"start_dir", "sources", "patches", "unpack_options"}
_USED_WHOLE = re.compile(
    r"\.([jwea]ar|whl|egg|pyz|gem|apk|conda|nupkg|vsix|xpi|ova|mltbx|npz|pth?|keras|epub"
    r"|(doc|xls|ppt)x|od[tsp])$",
    re.IGNORECASE,
)
"""Formats that are archives inside, and that programs read as they are."""


@dataclass(frozen=True)
class ArchiveOutline:
    """The top two levels of an archive."""

    top: str
    """The one top folder; empty where there is none."""
    shape: Shape | None
    left_out: tuple[str, ...] = ()
    """The hidden files beside the top folder, which neither tool puts into the tree."""


def read_outline(archive: Path) -> ArchiveOutline:
    """Raises `ArchiveError`."""
    levels: list[dict[str, bool]] = [{}, {}]  # Whether each name may be a folder.
    for member in members(archive):
        parts = member.path.split("/", 2)
        for depth, name in enumerate(parts[: 1 if parts[0].startswith(".") else 2]):
            levels[depth][name] = depth < len(parts) - 1 or member.kind in ("dir", "symlink")
    visible = [[name for name in level if not name.startswith(".")] for level in levels]
    visible[0] = [name for name in visible[0] if name != _MACOS]
    if len(visible[0]) != 1 or not levels[0][top := visible[0][0]]:
        return ArchiveOutline("", "flat")
    beside = tuple(n for n in levels[0] if n not in (top, _MACOS) and not is_mac_metadata(n))
    if _MACOS in levels[0]:
        return ArchiveOutline(top, "macos", beside)
    # EasyBuild descends for as long as it finds one folder, and overlooks one named after itself.
    inner = [name for name in visible[1] if name != "easybuild"]
    is_nested = len(inner) == 1 and levels[1][inner[0]]
    return ArchiveOutline(top, "nested" if is_nested else None, beside)


def real_type(file: Path, url: str) -> FileType | None:
    """The type to state for the file at `url`; nothing where the URL gives the right idea."""
    origin, found = Origin(url), file_type(file)
    if found in ("file", "executable"):
        return found if found == "executable" else None
    if _USED_WHOLE.search(origin.base_name):
        return None
    return None if found == _SHORT_ENDINGS.get(origin.extension, origin.extension) else found


def missing_facts(origin: Origin, file: Path, recipe: Recipe | None = None) -> dict[str, Any]:
    """The `type` that a source's pin lacks, and its `shape` if the pin has another.

    `recipe` is given for its main source.
    """
    facts: dict[str, Any] = {}
    wanted = facts_to_detect(recipe)
    if (
        "type" in wanted
        and origin.url
        and not origin.type
        and (kind := real_type(file, origin.url))
    ):
        facts["type"] = kind
        origin = replace(origin, type=kind)
    if "shape" in wanted and (origin.git or origin.extension):
        with suppress(ArchiveError):
            outline = _outline(file)
            found = outline.shape
            if found == "macos" and (
                origin.shape == "flat" or "type" not in wanted or _enters(recipe, outline.top)
            ):
                found = "flat"  # The recipe's paths start above the top folder.
            if found != origin.shape:
                facts["shape"] = found
    return facts


class _CachedOutline(RootModel[tuple[str, Shape | None]]):
    """An outline's `top` and `shape`."""


def _outline(file: Path) -> ArchiveOutline:
    """Reading a large tar file takes seconds, so the cache keeps what was found."""
    if file.stat().st_size < _QUICK_TO_READ:
        return read_outline(file)
    cache, name = Cache(), f"outline {checksum_of(file)}"
    if known := cache.get_named(name):
        with suppress(ValueError):
            return ArchiveOutline(*parse_json(known.read_bytes(), _CachedOutline).root)
    outline = read_outline(file)
    with suppress(OSError), cache.scratch() as scratch:
        (scratch / "outline").write_text(json.dumps([outline.top, outline.shape]))
        cache.put_named(scratch / "outline", name)
    return outline


def _enters(recipe: Recipe | None, top: str) -> bool:
    """Whether a `subdir` of the recipe starts with the top folder's name."""
    if not recipe:
        return False
    subdirs = [case.value for case in recipe.source.subdir] if recipe.source else []
    subdirs += [each.subdir for each in recipe.versions.values() if each.subdir]
    patterns = (each.fill(lambda _: "*").plain.removeprefix("./") for each in subdirs)
    return any(fnmatchcase(top, pattern.partition("/")[0]) for pattern in patterns)


def facts_to_detect(recipe: Recipe | None) -> frozenset[str]:
    """An imported recipe relies on what its own tool made of its source, and is left to that."""
    facts = {"type", "shape"}
    if recipe:
        sections = (recipe.easybuild, recipe.spack)
        if recipe.is_native or any(each and not each.defaults for each in sections):
            facts.remove("type")
        # So is one that names paths in EasyBuild's build folder, as EasyBuild lays it out.
        if (own := recipe.easybuild) and (
            recipe.is_native or not own.defaults or _PLACING & own.parameters.keys()
        ):
            facts.remove("shape")
    return frozenset(facts)
