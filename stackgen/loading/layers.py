"""Follows `extends` and `include`, by which several files make one site."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.loading.contents import YAML_SUFFIXES, yaml_files
from stackgen.loading.document import parse_document, read_bytes
from stackgen.model.container import ORIGINS
from stackgen.model.spec import Spec

MAX_EXTENDED = 32
_LAYER_KEYS = ("extends", "include")
_INCLUDED_KEYS = ("format", "builds", "provided", "pins")
_LISTS_THAT_ADD_UP = (("builds",), ("audit", "waivers"))


@dataclass(frozen=True)
class SiteLayer:
    """One file of a site."""

    file: str
    document: dict[str, Any]


class SiteLayers:
    """The files of one site. Each lies over those that it extends, and those that it includes."""

    def __init__(self, document: dict[str, Any], file: str) -> None:
        self._groups: dict[str, list[SiteLayer]] = {}
        """For each site file, lowest first: the files that it includes, and then itself."""
        self._visit(SiteLayer(file, document), ())
        self.files = [layer for group in self._groups.values() for layer in group]
        self._entries = {path: self._add_up(path) for path in _LISTS_THAT_ADD_UP}

    @staticmethod
    def of(document: Any, file: str) -> "SiteLayers | None":
        """Nothing for a site that is one file."""
        is_layered = isinstance(document, dict) and not document.keys().isdisjoint(_LAYER_KEYS)
        return SiteLayers(document, file) if is_layered else None

    def merged(self) -> dict[str, Any]:
        """One document with the keys of all files."""
        merged: dict[str, Any] = {}
        for layer in self.files:
            _merge(merged, layer.document, ())
        for path, entries in self._entries.items():
            if entries and isinstance(section := _at(merged, path[:-1]), dict):
                section[path[-1]] = [entry for _, _, entry in entries]
        return merged

    def origin(self, path: FieldPath) -> tuple[str, FieldPath]:
        """The file that a key of the merged site comes from, and its path in that file."""
        for start, entries in self._entries.items():
            position = path[len(start)] if path[:-1][: len(start)] == start else None
            if isinstance(position, int) and position < len(entries):
                layer, index, _ = entries[position]
                return layer.file, (*start, index, *path[len(start) + 1 :])
        keys = [key for key in path if isinstance(key, str)]
        for length in range(len(keys), 0, -1):
            for layer in reversed(self.files):
                if _at(layer.document, keys[:length]) is not None:
                    return layer.file, path
        return self.files[-1].file, path

    def _visit(self, layer: SiteLayer, above: tuple[str, ...]) -> None:
        chain = (*above, os.path.realpath(layer.file))
        for index, name in enumerate(_as_list(layer.document.get("extends", ""))):
            place = (layer.file, ("extends", index))
            lower = _find(name, *place)
            if (real := os.path.realpath(lower)) in chain:
                names = " -> ".join(map(os.path.basename, (*chain[chain.index(real) :], real)))
                remedy = "remove one `extends`"
                raise InputError(Problem(f"a cycle of `extends`: {names}", *place, remedy))
            if len(self._groups) + len(chain) >= MAX_EXTENDED:
                message = f"`extends` may join {MAX_EXTENDED} files at most"
                raise InputError(Problem(message, *place, "make some of them one"))
            if real not in self._groups:
                self._visit(_read(lower), chain)
        self._groups[chain[-1]] = [*_included(layer), layer]

    def _add_up(self, path: tuple[str, ...]) -> list[tuple[SiteLayer, int, Any]]:
        """A list's entries from all files. A build replaces the same one in an extended site."""
        entries: list[tuple[SiteLayer, int, Any]] = []
        for *included, site in self._groups.values():
            own = [
                (layer, index, entry)
                for layer in (site, *included)
                for index, entry in enumerate(_as_list(_at(layer.document, path) or ""))
            ]
            if entries:
                replaced = {_identity(entry) for _, _, entry in own} - {None}
                entries = [each for each in entries if _identity(each[2]) not in replaced]
            entries += own
        return entries


def _included(layer: SiteLayer) -> Iterator[SiteLayer]:
    for index, name in enumerate(_as_list(layer.document.get("include", ""))):
        folder = Path(layer.file).parent / str(name)
        if os.path.isdir(folder):
            files = yaml_files(folder)
        else:
            files = [_find(name, layer.file, ("include", index))]
        for part in map(_read, files):
            if others := [key for key in part.document if key not in _INCLUDED_KEYS]:
                message = f"an included file holds only {', '.join(_INCLUDED_KEYS[1:])}"
                remedy = "move this key to the site's own file"
                raise InputError(Problem(message, part.file, (others[0],), remedy))
            yield part


def _find(name: object, file: str, path: FieldPath) -> Path:
    remedy = "give the path of a site file, from the folder of this one"
    if not isinstance(name, str) or "\0" in name:
        raise InputError(Problem("expected the path of a file", file, path, remedy))
    folder = Path(file).parent
    for candidate in (folder / f"{name}{suffix}" for suffix in ("", *YAML_SUFFIXES)):
        if os.path.isfile(candidate):
            return candidate
    raise InputError(Problem(f'there is no file "{folder / name}"', file, path, remedy))


def _read(file: Path) -> SiteLayer:
    document = parse_document(read_bytes(file), str(file))
    document = {} if document == "" else document
    if not isinstance(document, dict):
        remedy = "a file that is extended or included holds a site's keys"
        raise InputError(Problem("expected keys with values", str(file), line=1, remedy=remedy))
    if str(document.get("format", "1")) != "1":
        message = f'this stackgen reads format 1, not "{document["format"]}"'
        raise InputError(Problem(message, str(file), ("format",), "is there a newer one?"))
    return SiteLayer(str(file), document)


def _merge(lower: dict[str, Any], upper: dict[str, Any], path: tuple[str, ...]) -> None:
    """Lay `upper` over `lower`, which changes. Mappings are merged; anything else is replaced."""
    if path[-1:] == ("container",) and not upper.keys().isdisjoint(ORIGINS):
        # An image has one origin, so naming one drops whichever the file below names.
        for key in ORIGINS:
            lower.pop(key, None)
    # A provided name and a pin are replaced whole, so that no old prefix stays with a new version.
    is_whole = path[-1:] == ("provided",) or (len(path) == 2 and path[0] == "pins")
    for key, value in upper.items():
        has_keys = isinstance(lower.get(key), dict)
        if is_whole:
            lower.pop(key, None)  # Of two spellings of one name, the later wins.
            lower[key] = value
        elif isinstance(value, dict):
            lower[key] = lower[key] if has_keys else {}
            _merge(lower[key], value, (*path, key))
        elif not (has_keys and value == ""):
            lower[key] = value


def _identity(entry: Any) -> object:
    """What makes two entries under `builds` the same build."""
    keys = entry if isinstance(entry, dict) else {"spec": entry}
    if isinstance(text := keys.get("collection"), str):
        return " ".join(text.split()), str(keys.get("suffix"))
    if isinstance(spec := keys.get("spec"), str):
        with suppress(ValueError):  # Validation reports it, with its line.
            return Spec.parse(spec), str(keys.get("toolchain")), str(keys.get("suffix"))
    return None


def _at(document: Any, keys: Any) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value == "" else [value]
