"""Brings what a new import makes of a package into its recipe and builds, around every edit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from stackgen.editing import FileEdit, MergeConflict, ShapeError, as_parsed, edited, merged
from stackgen.errors import InputError, Problem
from stackgen.importing.listed_builds import ListedBuild, build_identity
from stackgen.importing.pins import Pins, abbreviated
from stackgen.importing.record import ImportRecord
from stackgen.loading import RECIPE_FILE, parse_recipe
from stackgen.loading.document import parse_document
from stackgen.support.digests import digest
from stackgen.tools.importing.drafts import read_if_fits

_SETTLE = (
    "nothing of this package was changed. Make it say one of the two, import again, and then "
    "edit it as you need"
)
_WATCHED = ("restated", "easybuild", "spack")


def merged_files(
    folder: Path, new: Mapping[str, bytes], base: bytes, record: ImportRecord
) -> dict[str, bytes]:
    """Those of `new` that are to be written. `base` is the recipe as the last import made it."""
    files, conflicts = {}, []
    for name, content in new.items():
        present = read_if_fits(folder / name)
        if name == RECIPE_FILE and present and present != base:
            files[name] = _merged_recipe(folder / name, base, present, content)
        elif name == RECIPE_FILE or record.files.get(name) == (present and digest(present)):
            files[name] = content
        elif present != content and digest(content) != record.files.get(name):
            conflicts.append(f"{folder / name} was edited, and the import changes it too")
    if conflicts:
        raise InputError(Problem("; ".join(conflicts), remedy=_SETTLE))
    return files


def _merged_recipe(file: Path, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    if theirs == base:
        return ours
    parse_recipe(ours, str(file))
    old, own, new = (parse_document(each, str(file)) for each in (base, ours, theirs))
    if any(old.get(key) != new.get(key) for key in _WATCHED):
        # What the new files say in a tool's words has none of the edits.
        old = {**old, "restated": own["restated"]} if "restated" in own else old
    document, conflicts = merged(old, own, new)
    if conflicts:
        raise InputError(Problem(_described(str(file), conflicts), remedy=_SETTLE))
    try:
        content = edited(FileEdit(file, ours, ours), document).new
    except ShapeError:
        message = f"{file} cannot be edited without changing something else"
        raise InputError(Problem(message, remedy="save it as UTF-8, with no anchors")) from None
    try:
        parse_recipe(content, str(file))
    except InputError as error:
        message = f"its edits and the import make no valid recipe: {error.problems[0].message}"
        raise InputError(Problem(f"{file}: {message}", remedy=_SETTLE)) from None
    return content


def _described(place: str, conflicts: Iterable[MergeConflict]) -> str:
    lines = [f"the import conflicts with an edit of {place}:"]
    for each in conflicts:
        lines += [
            f"  {'.'.join(map(str, each.path))}",
            f"    as imported: {each.base}",
            f"    as edited:   {each.ours}",
            f"    now:         {each.theirs}",
        ]
    return "\n  ".join(lines)


def merged_builds(
    base: Sequence[Any], listed: Sequence[ListedBuild], new: Sequence[Any], pins: Pins
) -> Iterator[tuple[ListedBuild, Any]]:
    """Each listed build that the import changes, with its new entry."""
    earlier = {build_identity(each): each for each in base}
    for entry in new:
        identity = build_identity(entry)
        if earlier.get(identity, entry) == entry:
            continue
        for build in (each for each in listed if build_identity(each.entry) == identity):
            sides = (earlier[identity], build.entry, entry)
            result, conflicts = merged(*(_in_full(abbreviated(x, pins)) for x in sides))
            if conflicts:
                place = f"the build at {build.file}:{build.line}"
                raise InputError(Problem(_described(place, conflicts), remedy=_SETTLE))
            yield build, result


def _in_full(entry: Any) -> Any:
    return as_parsed(entry if isinstance(entry, dict) else {"spec": entry})
