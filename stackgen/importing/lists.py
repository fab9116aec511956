"""Imports easystacks and `spack.yaml` files: each thing that they list becomes an entry."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from stackgen.editing import write_edits
from stackgen.errors import InputError, Problem
from stackgen.importing.site_file import SiteFile
from stackgen.loading.document import parse_document, read_bytes
from stackgen.loading.locate import error_in
from stackgen.model import BuildRequest, Site, Tool
from stackgen.model.spec import entry_name, package_key
from stackgen.support.locks import locked
from stackgen.support.yaml_text import python_value
from stackgen.tools import BACKENDS, backend
from stackgen.tools.importing.drafts import validated
from stackgen.tools.importing.lists import BuildList


@dataclass
class ImportedList:
    """What became of one file."""

    path: Path
    tool: Tool
    entries: list[str]
    added: list[str] = field(default_factory=list)
    """Those that the site did not have."""
    notes: list[str] = field(default_factory=list)


def is_a_list(path: Path) -> bool:
    return path.suffix in (".yaml", ".yml")


def import_lists(
    files: Sequence[Path], folders: Sequence[Path], out: Path, site: str | None = None
) -> tuple[list[ImportedList], Path]:
    """Add the entries of `files` to a site, whose path is returned too, or write nothing.

    `folders` have the site's own easyconfigs.
    """
    if strays := [each for each in folders if not each.is_dir()]:
        remedy = "beside an easystack or a spack.yaml, a PATH is a folder of easyconfigs"
        raise InputError(Problem("not a folder", str(strays[0]), remedy=remedy))
    with locked(out / "recipes"):
        target = SiteFile(out, site)
        sections: dict[str, dict[str, Any]] = {tool.name: {} for tool in BACKENDS}
        builds: dict[str, list[Any]] = {}
        provided: dict[str, Any] = {}
        known, reports = {each.collection for each in target.site.builds}, []
        for file, tool, listed in _read_all(files, target.site):
            report = ImportedList(file, tool, [each["collection"] for each in listed.entries])
            for entry in listed.entries:
                if (text := entry["collection"]) not in known:
                    known.add(text)
                    report.added.append(text)
                    builds.setdefault(package_key(entry_name(text)), []).append(entry)
            provided |= listed.provided
            _join(sections[tool], listed.settings, target.site, file)
            reports.append(replace(report, notes=listed.notes))
        paths = [os.path.relpath(each, out) for each in folders]
        paths = [
            own if not own.startswith("../../") else os.path.abspath(each)
            for own, each in zip(paths, folders, strict=True)
        ]
        if paths and not set(paths) <= set(target.site.easybuild.robot_paths):
            sections["easybuild"]["robot_paths"] = paths
        edits = target.edits(
            {},
            provided,
            builds,
            (),
            {key: python_value(own) for key, own in sections.items() if own},
        )
        write_edits(edits)
    return reports, target.path


def _read_all(files: Sequence[Path], site: Site) -> list[tuple[Path, Tool, BuildList]]:
    found, problems = [], list[Problem]()
    for file in files:
        content = read_bytes(file)
        document = parse_document(content, str(file))
        keys = document if isinstance(document, dict) else {}
        if not (tool := next((each for each in BACKENDS if each.list_key in keys), None)):
            remedy = "an easystack has `easyconfigs:`, and a spack.yaml has `spack:`"
            raise InputError(
                Problem("this is neither tool's list", str(file), remedy=remedy, line=1)
            )
        listed = backend(tool.name).read_list(keys, site)
        for entry in listed.entries:
            try:
                if validated(BuildRequest, entry).tool != tool.name:
                    raise InputError("this is the other tool's")
            except InputError as error:
                message = f'"{entry["collection"]}": {error.problems[0].message}'
                listed.refuse((tool.list_key,), message, "")
        problems += (
            error_in(content, str(file), listed.problems).problems if listed.problems else ()
        )
        found.append((file, tool.name, listed))
    if problems:
        raise InputError(*problems)
    return found


def _join(section: dict[str, Any], settings: dict[str, Any], site: Site, file: Path) -> None:
    """A setting holds for all of a site's entries, so it must be the same for all."""
    for key, value in settings.items():
        own = getattr(site.spack, key)
        if section.get(key, own) == value:
            continue
        if (
            key in section
            or key in site.spack.model_fields_set
            or any(x.tool == "spack" and x.collection for x in site.builds)
        ):
            message = f"its `{key}` differs from that of the site's other entries"
            raise InputError(Problem(message, str(file), remedy="import it into a new --site"))
        section[key] = value
