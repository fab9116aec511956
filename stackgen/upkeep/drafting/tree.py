"""The names in a source archive, and the text of the few files that describe it."""

import configparser
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stackgen.sources import ArchiveContents, members
from stackgen.sources.explain import export_subst
from stackgen.systems.drafting.findings import SourceTree

LARGEST_FILE = 1 << 20
MOST_TEXT = 64 << 20

_ANYWHERE = re.compile(
    r"CMakeLists\.txt|.*\.cmake|\.gitattributes|meson(\.build|\.options|_options\.txt)"
    r"|pyproject\.toml|setup\.py|requires\.txt|top_level\.txt|configure\.(ac|in)|Makefile\.am"
    r"|(GNUm|[Mm])akefile|META\.(json|yml)"
)
_NEAR_THE_TOP = re.compile(
    r"(readme|licen[cs]e|copying|copyright).*|\.gitmodules|pkg-info", re.IGNORECASE
)
_MOST_NAMED = 5


def read_tree(archive: Path, contents: ArchiveContents) -> SourceTree:
    """Read within the limits; a larger file is passed over."""
    texts, room = {}, MOST_TEXT
    for member in members(archive):
        name = member.path.removeprefix(f"{contents.root}/")
        base = posixpath.basename(name)
        wanted = _ANYWHERE.fullmatch(base) or (name == base and _NEAR_THE_TOP.fullmatch(base))
        if wanted and member.kind == "file" and member.size <= min(LARGEST_FILE, room):
            room -= member.size
            texts[name] = member.read().decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return SourceTree(contents.root, frozenset(contents.files), texts)


def hazards(tree: SourceTree) -> Iterator[str]:
    """Why this archive may be a poor one to build from."""
    if filled := export_subst(sorted(tree.names), tree.texts):
        yield (
            f"git fills in {_some(filled)} each time it makes an archive (export-subst), so the "
            "checksum may change; a release asset or a commit is safer"
        )
    modules = configparser.ConfigParser(strict=False, interpolation=None)
    with suppress(configparser.Error):
        modules.read_string(re.sub(r"(?m)^\s+", "", tree.texts.get(".gitmodules", "")))
    paths = [modules[name].get("path", "").strip('"/') for name in modules.sections()]
    if empty := [path for path in paths if path and not tree.below(path).names]:
        yield (
            f"the archive has empty submodules: {_some(empty)}; if the build needs them, use a "
            "git source with `submodules: true`, or extra_sources"
        )


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
