"""The places where a site names an older version of a package that has just got a new one."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackgen.editing import FileEdit, ShapeError, edited, start_edit
from stackgen.errors import InputError, Problem
from stackgen.loading import Project
from stackgen.loading.document import parse_document, read_bytes
from stackgen.model.versions import Version, VersionRange


def site_files(project: Project) -> list[Path]:
    """Those of every site that can be read, with the files that each is made of."""
    files: dict[Path, Path] = {}
    for site in project.site_files.values():
        with suppress(InputError):
            layers = Project(project.root, site).site_layers
            files |= {
                x.resolve(): x for x in layers if x.resolve().is_relative_to(project.root.resolve())
            }
    return list(files.values())


def pinned_versions(file: Path, name: str, new: Version) -> list[Version]:
    """The older versions of a package that the file's builds name, the newest first."""
    entries = _builds(parse_document(read_bytes(file), str(file)))
    found = {match[1] for each in entries for match in _naming(name).finditer(_spec(each))}
    versions = set(map(Version.parse, found))
    # A site that names the new version too wants both.
    is_met = any(new in VersionRange.parse(str(each)) for each in versions)
    return [] if is_met else sorted((each for each in versions if each < new), reverse=True)


def moved(file: Path, moves: Mapping[str, tuple[Version, Version]]) -> FileEdit:
    """The file, with each package's old version changed to its new one."""
    edit = start_edit(str(file))
    document = parse_document(edit.old, str(file))
    entries = list(_builds(document))
    defaults = (document.get("deploy") or {}).get("defaults") or {}
    for name, (old, new) in moves.items():
        entries = [_with_version(each, name, old, new, file) for each in entries]
        if name in defaults:
            defaults[name] = re.sub(rf"^{re.escape(str(old))}(?![\w.])", str(new), defaults[name])
    document["builds"] = entries if isinstance(document["builds"], list) else entries[0]
    try:
        return edited(edit, document)
    except ShapeError:
        remedy = "an anchor shares the entry; change it by hand, and leave out --move-pins"
        raise InputError(Problem("its pin cannot be moved", str(file), remedy=remedy)) from None


def _naming(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(name)}\s*@=?([\w.-]+)(?![\w.:,-])", re.IGNORECASE)


def _builds(document: Any) -> Iterator[Any]:
    builds = document.get("builds") if isinstance(document, dict) else None
    yield from builds if isinstance(builds, list) else [builds] if builds else ()


def _spec(entry: Any) -> str:
    return str(entry.get("spec", "") if isinstance(entry, dict) else entry)


def _with_version(entry: Any, name: str, old: Version, new: Version, file: Path) -> Any:
    def change(match: re.Match[str]) -> str:
        is_old = Version.parse(match[1]) == old
        return match[0].removesuffix(match[1]) + str(new) if is_old else match[0]

    if (spec := _naming(name).sub(change, _spec(entry))) == _spec(entry):
        return entry
    if isinstance(entry, dict) and "source" in entry and _naming(name).match(spec):
        message = f"the build of {name}@{old} has a source of its own, so its pin cannot move"
        raise InputError(Problem(message, str(file), remedy="leave out --move-pins"))
    return entry | {"spec": spec} if isinstance(entry, dict) else spec
