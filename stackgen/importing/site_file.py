"""The site that imported builds go into. One that exists keeps its text, comments and all.

A few builds go into the site's own file. Many go into a folder beside it, which the site includes:
one file for each package, and one that states the versions of dependencies once.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from stackgen.editing import FileEdit, ShapeError, edited
from stackgen.errors import InputError, Problem
from stackgen.importing.listed_builds import ListedBuild, listed_builds
from stackgen.importing.pins import abbreviated, new_pins, site_pins
from stackgen.loading import Project, parse_site
from stackgen.loading.document import parse_document, read_bytes
from stackgen.loading.layers import SiteLayers
from stackgen.model.fields import FORMAT
from stackgen.model.site import Site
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
        self.pins = site_pins(self.site)

    @cached_property
    def listed(self) -> dict[str, list[ListedBuild]]:
        """The builds that the site had before this import, in whichever file, by package."""
        if not self.exists:
            return {}
        layers = SiteLayers(parse_document(read_bytes(self.path)), str(self.path))
        return listed_builds(Path(layer.file) for layer in layers.files)

    def files_of(self, package: str) -> tuple[Path, Path]:
        """The files in which an import lists a package's builds."""
        return self.path, self._folder / f"{package}.yaml"

    def check_can_list(self, package: str) -> None:
        if (file := self.files_of(package)[1]).exists():
            _check_can_grow(file)

    def edits(
        self,
        settings: Mapping[str, Any],
        provided: Mapping[str, Any],
        builds: Mapping[str, Sequence[Any]],
        changed: Iterable[tuple[ListedBuild, Any]],
        sections: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> list[FileEdit]:
        """Add each package's `builds`. Those `changed` get a new entry, or go if they get none.

        `settings` are for a new site alone. `sections` have keys that the site must not have yet.
        """
        for name, keys in (sections or {}).items():
            if stated := sorted(keys.keys() & getattr(self.site, name).model_fields_set):
                remedy = f"add {keys[stated[0]]} to it yourself"
                raise InputError(
                    Problem(
                        "the site has this key already", str(self.path), (name, stated[0]), remedy
                    )
                )
        every = list(chain.from_iterable(builds.values()))
        entries: dict[Path, dict[int, Any]] = defaultdict(dict)
        for build, entry in changed:
            entries[build.file][build.index] = entry
        is_included = self._folder.name in _as_list(_document(self.path).get("include"))
        own: dict[str, Any] = {"provided": dict(provided), "builds": every}
        more: dict[Path, dict[str, Any]] = {file: {} for file in entries}
        if is_included or len(every) > MAX_INLINE_BUILDS:
            more |= self._for_the_folder(provided, builds)
            own = {"include": [] if is_included else [self._folder.name], "builds": []}
        own = more[self.path] = {**(sections or {}), **own}
        if self.exists:
            return [each for file in more for each in _edit(file, more[file], entries[file])]
        del more[self.path]
        filled = {key: value for key, value in own.items() if value or key == "builds"}
        text = dump_sections({"format": FORMAT, **settings, **filled})
        return [
            *(x for file in more for x in _edit(file, more[file])),
            FileEdit.to(self.path, text.encode()),
        ]

    def _for_the_folder(
        self, provided: Mapping[str, Any], builds: Mapping[str, Sequence[Any]]
    ) -> dict[Path, dict[str, Any]]:
        added = new_pins(chain.from_iterable(builds.values()), self.site)
        pins = self.pins | added
        return {
            self._folder / "_pins.yaml": {"pins": added},
            self._folder / "_provided.yaml": {"provided": dict(provided)},
            **{
                self.files_of(name)[1]: {"builds": [abbreviated(each, pins) for each in entries]}
                for name, entries in builds.items()
            },
        }


def _site_path(out: Path, name: str | None) -> Path:
    if name and (Path(name).suffix in (".yaml", ".yml") or "/" in name):
        return Path(name)
    project = Project(out)
    if name:
        return project.site_files.get(name) or out / "site" / f"{name}.yaml"
    return project.site_file or out / "site" / "default.yaml"


def _document(path: Path) -> dict[str, Any]:
    return (parse_document(read_bytes(path), str(path)) if path.exists() else None) or {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _check_can_grow(path: Path) -> None:
    _edit(path, {"provided": {_TRIAL: {}}, "builds": [_TRIAL], "include": [_TRIAL]})


def _edit(path: Path, more: Mapping[str, Any], changed: Mapping[int, Any] = {}) -> list[FileEdit]:
    """Add to the top-level keys of a file, which is made if there is something to put in it.

    `changed` has the new entry of some builds, or nothing for one that goes.
    """
    if not (changed or any(more.values())):
        return []
    document = _document(path)
    if changed:
        entries = (changed.get(n, x) for n, x in enumerate(_as_list(document["builds"])))
        document["builds"] = list(filter(None, entries))
    for key, new in more.items():
        if new and key not in document:
            last = {"builds": document.pop("builds")} if "builds" in document else {}
            document |= {key: new} | last
        elif new:
            old = document[key]
            document[key] = [*_as_list(old), *new] if isinstance(new, list) else (old or {}) | new
    edit = FileEdit.to(path, b"")
    try:
        return [edited(replace(edit, new=edit.old), document)]
    except ShapeError:
        remedy = "save it as UTF-8, with no anchor on its lists; or name a new site with --site"
        raise InputError(
            Problem("builds cannot be added to it", str(path), remedy=remedy)
        ) from None
