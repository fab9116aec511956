"""Changes to recipe files: each is checked by loading it, and all are written or none."""

import codecs
import difflib
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.loading import locate, parse_recipe
from stackgen.loading.document import parse_document, read_bytes
from stackgen.model.recipe import Recipe
from stackgen.model.versions import Version
from stackgen.sources import printable
from stackgen.upkeep import splicing

_FOLLOWS = {"content": "sha256", "commit": "tag"}


@dataclass(frozen=True)
class Edit:
    """A recipe's file as it is, and as it is to be."""

    file: Path
    old: bytes
    new: bytes

    def diff(self) -> str:
        """The change, for a person to read."""
        old, new = (each.decode("utf-8-sig").splitlines() for each in (self.old, self.new))
        lines = difflib.unified_diff(old, new, str(self.file), str(self.file), n=2, lineterm="")
        return "\n".join(map(printable, lines))


def start_edit(file: str) -> Edit:
    """An edit that changes nothing yet."""
    content = read_bytes(Path(file))
    try:
        content.decode()
    except UnicodeDecodeError:
        raise InputError(Problem("cannot be edited", file, remedy="save it as UTF-8")) from None
    return Edit(Path(file), content, content)


def edited_recipe(edit: Edit) -> Recipe:
    """The recipe as it will be. Raises `InputError`."""
    return parse_recipe(edit.new, str(edit.file))


def with_version(edit: Edit, version: Version, fields: Mapping[str, str]) -> Edit:
    """Add a version where the recipe's own order puts it."""
    after = _predecessor(edited_recipe(edit), version)
    path = ("versions",)

    def change(text: str) -> str:
        return splicing.add_entry(text, path, str(version), fields, after)

    return _checked(edit, change, {(*path, str(version)): fields})


def with_fields(edit: Edit, pins: Mapping[FieldPath, Mapping[str, str]]) -> Edit:
    """Set keys of versions, extra sources and patches, each given by its path."""

    def change(text: str) -> str:
        for path, fields in pins.items():
            for key, value in fields.items():
                text = splicing.set_field(text, path, key, value, _FOLLOWS.get(key, ""))
        return text

    return _checked(edit, change, pins)


def _predecessor(recipe: Recipe, version: Version) -> str:
    """The version to write the new one after; empty for the top. Branches keep their place."""
    typed = list(recipe.versions)
    releases = [v for v in typed if not v.is_branch and not recipe.versions[v].branch]
    if not releases:
        return str(typed[-1])
    ascending = releases[0] < releases[-1]
    later = [each for each in releases if (each > version) == ascending]
    index = typed.index(later[0]) if later else typed.index(releases[-1]) + 1
    return str(typed[index - 1]) if index else ""


def _checked(
    edit: Edit, change: Callable[[str], str], pins: Mapping[FieldPath, Mapping[str, str]]
) -> Edit:
    """The edit after `change`, provided that the file then says `pins` and nothing else anew."""
    expected = parse_document(edit.new, str(edit.file))
    for path, fields in pins.items():
        expected = _merged(expected, path, fields)
    mark = codecs.BOM_UTF8 if edit.new.startswith(codecs.BOM_UTF8) else b""
    try:
        new = mark + change(edit.new.decode("utf-8-sig")).encode()
        as_meant = parse_document(new) == expected
    except (splicing.ShapeError, yaml.YAMLError, InputError):
        as_meant = False
    if not as_meant:
        raise InputError(*locate(_by_hand(edit, *pin) for pin in pins.items()))
    edit = replace(edit, new=new)
    edited_recipe(edit)
    return edit


def _by_hand(edit: Edit, path: FieldPath, fields: Mapping[str, str]) -> Problem:
    typed = ", ".join(f"{key}: {value}" for key, value in fields.items())
    message = "cannot be edited without changing something else; does an anchor share it?"
    return Problem(message, str(edit.file), path, f"under {path[-1]}, write by hand: {typed}")


def _merged(value: Any, path: FieldPath, fields: Mapping[str, str]) -> Any:
    """A copy, since an alias makes one value stand in several places."""
    if not path:
        return {**(value or {}), **fields}
    step, rest = path[0], path[1:]
    if isinstance(value, list):
        return [_merged(each, rest, fields) if n == step else each for n, each in enumerate(value)]
    if isinstance(step, int):
        return _merged(value, rest, fields)
    return {**value, step: _merged(value.get(step), rest, fields)}


def write_edits(edits: Iterable[Edit]) -> None:
    """Write every file, or leave every one as it was. Raises `InputError` and `OSError`."""
    edits = list(edits)
    for edit in edits:
        if read_bytes(edit.file) != edit.old:
            raise InputError(Problem("has changed meanwhile", str(edit.file), remedy="run again"))
        if not os.access(edit.file, os.W_OK):
            raise InputError(Problem("is read-only, so no recipe was changed", str(edit.file)))
    # Both states are on the disk before any file changes, so that going back needs no space.
    files = [edit.file.resolve() for edit in edits]
    news, olds = ([f.with_name(f".{uuid.uuid4().hex}") for f in files] for _ in range(2))
    try:
        for edit, file, new, old in zip(edits, files, news, olds, strict=True):
            _write_like(file, new, edit.new)
            _write_like(file, old, edit.old)
        _swap(files, news, olds)
    finally:
        for spare in (*news, *olds):
            spare.unlink(missing_ok=True)


def _write_like(model: Path, file: Path, content: bytes) -> None:
    try:
        file.write_bytes(content)
    except OSError as error:
        message = f"cannot be written ({error.strerror}), so no recipe was changed"
        raise InputError(Problem(message, str(model))) from None
    status = model.stat()
    for owner in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(file, *owner)
    shutil.copymode(model, file)


def _swap(files: list[Path], news: list[Path], olds: list[Path]) -> None:
    try:
        for file, new in zip(files, news, strict=True):
            new.replace(file)
    except BaseException:
        for file, new, old in zip(files, news, olds, strict=True):
            if not new.exists():
                old.replace(file)
        raise
