"""`LooseVersion`, with which a site's easyconfigs compare versions."""

from typing import Any

from stackgen.tools.importing.evaluator import HostObject
from stackgen.tools.importing.evaluator.operations import Operations


class LooseVersion(HostObject):
    """A version in EasyBuild's order."""

    MODULES = ("distutils.version", "easybuild.tools", "easybuild.tools.loose_version")
    label = "LooseVersion"

    def __init__(self, operations: Operations, text: object) -> None:
        from easybuild.tools import LooseVersion as Order

        self._operations = operations
        self._text = operations.text(text)
        operations.budget.step(len(self._text))
        self._order: Any = Order(self._text)

    def _of(self, other: object) -> Any:
        self._operations.budget.step(len(self._text))
        same = other if isinstance(other, LooseVersion) else LooseVersion(self._operations, other)
        return same._order

    __hash__ = HostObject.__hash__

    def __eq__(self, other: object) -> bool:
        return bool(self._order == self._of(other))

    def __lt__(self, other: object) -> bool:
        return bool(self._order < self._of(other))

    def __le__(self, other: object) -> bool:
        return bool(self._order <= self._of(other))

    def __gt__(self, other: object) -> bool:
        return bool(self._order > self._of(other))

    def __ge__(self, other: object) -> bool:
        return bool(self._order >= self._of(other))

    def __repr__(self) -> str:
        return self._text
