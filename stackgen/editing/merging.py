"""Merges two documents that were made from one, and tells where they contradict each other."""

from dataclasses import dataclass
from typing import Any

from stackgen.errors import FieldPath
from stackgen.support.yaml_text import dump_inline

_LONGEST_SHOWN = 200
_ABSENT: Any = object()


@dataclass(frozen=True)
class MergeConflict:
    """A key that both sides have changed, in different ways."""

    path: FieldPath
    base: str
    ours: str
    theirs: str


def merged(base: Any, ours: Any, theirs: Any) -> tuple[Any, list[MergeConflict]]:
    """`ours`, with what `theirs` has changed of `base`. In a conflict, ours stays."""
    conflicts: list[MergeConflict] = []
    return _merged((), base, ours, theirs, conflicts), conflicts


def _merged(path: FieldPath, base: Any, ours: Any, theirs: Any, found: list[MergeConflict]) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    sides = (base, ours, theirs)
    present = [each for each in sides if each is not _ABSENT and each != ""]
    # What one side has deleted whole must not come back in part.
    is_deleted = base is not _ABSENT and ours is _ABSENT
    if all(isinstance(each, dict) for each in present) and not is_deleted:
        tables = [each if isinstance(each, dict) else {} for each in sides]
        table = {}
        for key in _in_order(list(tables[1]), list(tables[2])):
            was, own, new = (each.get(key, _ABSENT) for each in tables)
            if (value := _merged((*path, key), was, own, new, found)) is not _ABSENT:
                table[key] = value
        return table or (_ABSENT if theirs is _ABSENT else table)
    lists = [each for each in sides if isinstance(each, list)]
    if lists and (base is not _ABSENT or len(lists) == 2 or path[-1] in _ALWAYS_LISTS):
        items = _merged_list(*([] if x not in present else x if x in lists else [x] for x in sides))
        if items is not None:
            return items or (_ABSENT if _ABSENT in sides[1:] else items)
    found.append(MergeConflict(path, *map(_shown, sides)))
    return ours


_ALWAYS_LISTS = ("dependencies", "patches", "conflicts")


def _merged_list(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any] | None:
    """Nothing where both have changed one item, since no key tells what became of it."""
    ours_new, theirs_new = ([x for x in side if x not in base] for side in (ours, theirs))
    if any(x not in ours and x not in theirs for x in base) and not all(
        x in ours_new for x in theirs_new
    ):
        return None
    kept = [each for each in ours if each in theirs or each not in base]
    return _in_order(kept, [each for each in theirs if each in ours or each not in base])


def _in_order(ours: list[Any], theirs: list[Any]) -> list[Any]:
    """Ours, with each of theirs that it lacks after the one that it follows there."""
    result, place = list(ours), 0
    for each in theirs:
        if each in result:
            place = result.index(each) + 1
        else:
            result.insert(place, each)
            place += 1
    return result


def _shown(value: Any) -> str:
    text = "nothing" if value is _ABSENT else dump_inline(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
