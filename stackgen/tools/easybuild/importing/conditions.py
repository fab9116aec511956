"""The conditions that pick some of a recipe's versions, with or without CUDA."""

from collections.abc import Collection
from typing import NamedTuple

from stackgen.model.versions import Version
from stackgen.tools.importing.versioning import selecting


class BuildKind(NamedTuple):
    """What a recipe tells easyconfigs apart by."""

    version: Version
    cuda: bool = False
    """The variant `cuda`, if the recipe has it."""


class ConditionPicker:
    def __init__(self, kinds: Collection[BuildKind]) -> None:
        self._kinds = set(kinds)
        self._versions = _Versions({each.version for each in kinds})
        self._having = {
            state: _Versions({each.version for each in kinds if each.cuda == state})
            for state in {each.cuda for each in kinds}
        }

    def picking(self, chosen: Collection[BuildKind]) -> list[str]:
        """Those of which one holds for each of `chosen`, and never two. `[""]` stands for all."""
        own = set(chosen)
        if len(self._having) == 1 or own == self._kinds:
            return [self._versions.picking([*dict.fromkeys(each.version for each in chosen)])]
        rest = {each.version for each in self._kinds - own}
        whole = {each.version for each in own} - rest
        if len({each.cuda for each in own}) == 1:
            whole = set()
        found = [self._versions.picking(sorted(whole))] if whole else []
        for state, versions in sorted(self._having.items()):
            if some := sorted({each.version for each in own if each.cuda == state} - whole):
                found.append(f"{versions.picking(some)} {'+' if state else '~'}cuda".strip())
        return found

    def lacking(self) -> list[str]:
        """The builds for which there is no easyconfig."""
        every = sorted({each.version for each in self._kinds})
        absent = {s: [v for v in every if BuildKind(v, s) not in self._kinds] for s in self._having}
        return [
            f"{self._versions.picking(versions)} {'+' if state else '~'}cuda"
            for state, versions in sorted(absent.items())
            if versions
        ]


class _Versions:
    """The time for one condition grows with the versions that it picks, not with all of them."""

    def __init__(self, versions: Collection[Version]) -> None:
        self._ordered = sorted(versions)
        self._places = {version: place for place, version in enumerate(self._ordered)}
        self._known: dict[tuple[Version, ...], str] = {}

    def picking(self, chosen: Collection[Version]) -> str:
        """Empty for all versions."""
        if len(chosen) == len(self._ordered):
            return ""
        if (key := tuple(chosen)) not in self._known:
            # A range that takes in too much takes in a neighbour first.
            places = (self._places[version] for version in chosen)
            near = {each for at in places for each in self._ordered[max(at - 1, 0) : at + 2]}
            self._known[key] = selecting(set(chosen), near)
        return self._known[key]
