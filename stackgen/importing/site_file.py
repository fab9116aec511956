"""The site that imported builds go into. One that exists keeps its text, comments and all.

A few builds go into the site's own file. Many go into a folder beside it, which the site includes:
one file for each package, and one that states the versions of dependencies once.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.importing.listed_builds import ListedBuild, listed_builds
from stackgen.importing.pins import abbreviated, new_pins, site_pins
from stackgen.importing.yaml_edits import extended
from stackgen.loading import Project, parse_site
from stackgen.loading.document import parse_document, read_bytes
from stackgen.loading.layers import Layers
from stackgen.model.fields import FORMAT
from stackgen.model.site import Site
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
        self.pins = site_pins(self.site)

    @cached_property
    def listed(self) -> dict[str, list[ListedBuild]]:
        """The builds that the site had before this import, in whichever file, by package."""
        if not self.exists:
            return {}
        layers = Layers(parse_document(read_bytes(self.path)), str(self.path))
        return listed_builds(Path(layer.file) for layer in layers.files)

    def files_of(self, package: str) -> tuple[Path, Path]:
        """The files in which an import lists a package's builds."""
        return self.path, self._folder / f"{package}.yaml"

    def check_can_list(self, package: str) -> None:
        if (file := self.files_of(package)[1]).exists():
            _check_can_grow(file)

    def add(
        self,
        settings: Mapping[str, Any],
        provided: Mapping[str, Any],
        builds: Mapping[str, Sequence[Any]],
        dropped: Collection[ListedBuild],
        sections: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        """Add each package's `builds`, and take out those `dropped`.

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
        indexes: dict[Path, set[int]] = defaultdict(set)
        for build in dropped:
            indexes[build.file].add(build.index)
        text = _text_of(self.path)
        is_included = self._folder.name in _entries(text, "include")
        more: dict[str, Any] = {"provided": dict(provided), "builds": every}
        if is_included or len(every) > MAX_INLINE_BUILDS:
            self._add_to_folder(provided, builds, indexes)
            more = {"include": [] if is_included else [self._folder.name], "builds": []}
        else:
            for file in indexes.keys() - {self.path}:
                _edit(file, {"builds": []}, indexes[file])
        more = {**(sections or {}), **more}
        if self.exists:
            _edit(self.path, more, indexes[self.path])
        else:
            own = {key: value for key, value in more.items() if value or key == "builds"}
            replace_file(self.path, dump_sections({"format": FORMAT, **settings, **own}))

    def _add_to_folder(
        self,
        provided: Mapping[str, Any],
        builds: Mapping[str, Sequence[Any]],
        dropped: Mapping[Path, Collection[int]],
    ) -> None:
        added = new_pins(chain.from_iterable(builds.values()), self.site)
        pins = self.pins | added
        _edit(self._folder / "_pins.yaml", {"pins": added})
        _edit(self._folder / "_provided.yaml", {"provided": dict(provided)})
        for name, entries in builds.items():
            short = [abbreviated(entry, pins) for entry in entries]
            file = self.files_of(name)[1]
            _edit(file, {"builds": short}, dropped.get(file, ()))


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
        # A list in brackets is written anew, without the comments inside it.
        can_grow &= extended(trial, "include", [_TRIAL]).count("#") == text.count("#")
    except (UnicodeError, InputError):
        can_grow = False
    if not can_grow:
        remedy = (
            "write its lists one entry a line, with no brackets, or name a new site with --site"
        )
        raise InputError(Problem("builds cannot be added to it", str(path), remedy=remedy))


def _edit(path: Path, more: Mapping[str, Any], dropped: Collection[int] = ()) -> None:
    """Add to the top-level keys of a file, which is made if there is something to put in it."""
    old = text = _text_of(path)
    for key, new in more.items():
        text = extended(text, key, new, dropped if key == "builds" else ())
    if text != old:
        replace_file(path.resolve() if old else path, text)
