"""The conditions that pick some of a recipe's versions."""

from collections.abc import Collection

from stackgen.model.versions import Version
from stackgen.tools.importing.versioning import selecting


class Conditions:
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
