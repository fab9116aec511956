"""Adds versions and pins to a recipe's file, and checks each change by loading it."""

import codecs
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import yaml

from stackgen.editing import FileEdit, ShapeError, splicing
from stackgen.errors import FieldPath, InputError, Problem
from stackgen.loading import locate, parse_recipe
from stackgen.loading.document import parse_document
from stackgen.model.recipe import Recipe
from stackgen.model.versions import Version
from stackgen.upkeep.versions import release_order

_FOLLOWS = {"content": "sha256", "commit": "tag"}


def edited_recipe(edit: FileEdit) -> Recipe:
    """The recipe as it will be. Raises `InputError`."""
    return parse_recipe(edit.new, str(edit.file))


def with_version(edit: FileEdit, version: Version, fields: Mapping[str, str]) -> FileEdit:
    """Add a version where the recipe's own order puts it."""
    after = _predecessor(edited_recipe(edit), version)
    path = ("versions",)

    def change(text: str) -> str:
        return splicing.add_entry(text, path, str(version), fields, after)

    return _checked(edit, change, {(*path, str(version)): fields})


def with_fields(edit: FileEdit, pins: Mapping[FieldPath, Mapping[str, str]]) -> FileEdit:
    """Set keys of versions, extra sources and patches, each given by its path."""

    def change(text: str) -> str:
        # Each round sets one key of every mapping, so that no change has to allow for another.
        for number in range(max(map(len, pins.values()), default=0)):
            due = {path: list(fields.items())[number:] for path, fields in pins.items()}
            firsts = {path: (*p[0], _FOLLOWS.get(p[0][0], "")) for path, p in due.items() if p}
            text = splicing.set_fields(text, firsts)
        return text

    return _checked(edit, change, pins)


def _predecessor(recipe: Recipe, version: Version) -> str:
    """The version to write the new one after; empty for the top. Branches keep their place."""
    typed = list(recipe.versions)
    releases = [v for v in typed if not v.is_branch and not recipe.versions[v].branch]
    if not releases:
        return str(typed[-1])
    ascending, new = (
        release_order(releases[0]) < release_order(releases[-1]),
        release_order(version),
    )
    later = [each for each in releases if (release_order(each) > new) == ascending]
    index = typed.index(later[0]) if later else typed.index(releases[-1]) + 1
    return str(typed[index - 1]) if index else ""


def _checked(
    edit: FileEdit, change: Callable[[str], str], pins: Mapping[FieldPath, Mapping[str, str]]
) -> FileEdit:
    """The edit after `change`, provided that the file then says `pins` and nothing else anew."""
    expected = _merged(parse_document(edit.new, str(edit.file)), pins)
    mark = codecs.BOM_UTF8 if edit.new.startswith(codecs.BOM_UTF8) else b""
    try:
        new = mark + change(edit.new.decode("utf-8-sig")).encode()
        as_meant = parse_document(new) == expected
    except (ShapeError, yaml.YAMLError, InputError):
        as_meant = False
    if not as_meant:
        raise InputError(*locate(_by_hand(edit, *pin) for pin in pins.items()))
    edit = replace(edit, new=new)
    edited_recipe(edit)
    return edit


def _by_hand(edit: FileEdit, path: FieldPath, fields: Mapping[str, str]) -> Problem:
    typed = ", ".join(f"{key}: {value}" for key, value in fields.items())
    message = "cannot be edited without changing something else; does an anchor share it?"
    return Problem(message, str(edit.file), path, f"under {path[-1]}, write by hand: {typed}")


def _merged(value: Any, pins: Mapping[FieldPath, Mapping[str, str]]) -> Any:
    """A copy, since an alias makes one value stand in several places."""
    if () in pins:
        return {**(value or {}), **pins[()]}
    below: dict[Any, dict[FieldPath, Mapping[str, str]]] = defaultdict(dict)
    for path, fields in pins.items():
        below[path[0]][path[1:]] = fields
    if isinstance(value, list):
        return [_merged(each, below[n]) if n in below else each for n, each in enumerate(value)]
    if 0 in below:  # One entry may stand for a list.
        return _merged(value, below[0])
    return {**value, **{step: _merged(value.get(step), rest) for step, rest in below.items()}}
