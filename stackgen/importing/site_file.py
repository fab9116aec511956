"""The site that imported builds go into. One that exists keeps its text, comments and all.

A few builds go into the site's own file. Many go into a folder beside it, which the site includes:
one file for each package, and one that states the versions of dependencies once.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.importing.pins import abbreviated, new_pins, site_pins
from stackgen.importing.yaml_edits import extended
from stackgen.loading import Project, parse_site
from stackgen.loading.document import parse_document, read_bytes
from stackgen.model.fields import FORMAT
from stackgen.model.site import Site
from stackgen.model.spec import Spec
from stackgen.support.files import replace_file
from stackgen.support.yaml_text import dump_sections

MAX_INLINE_BUILDS = 50
"""An import with more builds than this gives each package a file."""

_TRIAL = "import-trial"


class SiteFile:
    """Read before anything is written, so that a site that cannot be added to stops the import."""

    def __init__(self, out: Path, name: str | None) -> None:
        self.path = _site_path(out, name)
        self.exists = self.path.exists()
        self.site = Site.model_validate({"format": FORMAT, "builds": []})
        self._folder = self.path.with_suffix(".d")
        if self.exists:
            self.site = parse_site(read_bytes(self.path), str(self.path))
            _check_can_grow(self.path)

    def add(
        self,
        settings: Mapping[str, Any],
        provided: Mapping[str, Any],
        builds: Mapping[str, Sequence[Any]],
        replaced: Collection[str],
    ) -> None:
        """Add each package's `builds`, and drop those that the packages in `replaced` had.

        `settings` are for a new site alone.
        """
        every = list(chain.from_iterable(builds.values()))
        text = _text_of(self.path)
        is_included = self._folder.name in _entries(text, "include")
        more: dict[str, Any] = {"provided": dict(provided), "builds": every}
        if is_included or len(every) > MAX_INLINE_BUILDS:
            self._add_to_folder(provided, builds, replaced)
            more = {"include": [] if is_included else [self._folder.name], "builds": []}
        if self.exists:
            _edit(self.path, more, replaced)
        else:
            sections = {key: value for key, value in more.items() if value or key == "builds"}
            replace_file(self.path, dump_sections({"format": FORMAT, **settings, **sections}))

    def _add_to_folder(
        self,
        provided: Mapping[str, Any],
        builds: Mapping[str, Sequence[Any]],
        replaced: Collection[str],
    ) -> None:
        added = new_pins(chain.from_iterable(builds.values()), self.site)
        pins = site_pins(self.site) | added
        _edit(self._folder / "_pins.yaml", {"pins": added})
        _edit(self._folder / "_provided.yaml", {"provided": dict(provided)})
        for name, entries in builds.items():
            short = [abbreviated(entry, pins) for entry in entries]
            _edit(self._folder / f"{name}.yaml", {"builds": short}, replaced)


def _site_path(out: Path, name: str | None) -> Path:
    if name and (Path(name).suffix in (".yaml", ".yml") or "/" in name):
        return Path(name)
    project = Project(out)
    if name:
        return project.site_files.get(name) or out / "site" / f"{name}.yaml"
    return project.site_file or out / "site" / "default.yaml"


def _text_of(path: Path) -> str:
    if not path.exists():
        return ""
    return read_bytes(path).decode("utf-8-sig").replace("\r\n", "\n").rstrip("\n") + "\n"


def _entries(text: str, key: str) -> list[Any]:
    """What one file itself lists under `key`."""
    document = parse_document(text.encode(), "") if key in text else None
    listed = document.get(key) if isinstance(document, dict) else None
    return listed if isinstance(listed, list) else [listed] if listed else []


def _check_can_grow(path: Path) -> None:
    try:
        text = _text_of(path)
        trial = extended(extended(text, "provided", {_TRIAL: {}}), "builds", [_TRIAL])
        has_build = _entries(trial, "builds") == [*_entries(text, "builds"), _TRIAL]
        can_grow = has_build and _TRIAL in _entries(trial, "provided")[0]
    except (UnicodeError, InputError):
        can_grow = False
    if not can_grow:
        remedy = "write `provided` and `builds` one entry a line, or name a new site with --site"
        raise InputError(Problem("builds cannot be added to it", str(path), remedy=remedy))


def _edit(path: Path, more: Mapping[str, Any], replaced: Collection[str] = ()) -> None:
    """Add to the top-level keys of a file, which is made if there is something to put in it."""
    old = text = _text_of(path)
    specs = [e["spec"] if isinstance(e, dict) else e for e in _entries(text, "builds")]
    dropped = {index for index, spec in enumerate(specs) if Spec.parse(spec).name in replaced}
    for key, new in more.items():
        text = extended(text, key, new, dropped if key == "builds" else ())
    if text != old:
        replace_file(path.resolve() if old else path, text)
