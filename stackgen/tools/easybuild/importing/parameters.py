"""Keeps track of which of an easyconfig's parameters a recipe's keys have taken over."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from stackgen.tools.easybuild.importing.cosmetic_parameters import is_cosmetic
from stackgen.tools.easybuild.importing.tables import tables
from stackgen.tools.importing.evaluator import UnknownError

OF_ANY_EASYBLOCK = ("group", "modaliases", "modluafooter", "modtclfooter", "osdependencies")
"""Parameters that can stand beside a build that the recipe's own keys describe."""


class ParameterError(Exception):
    """No key of a recipe can say what a parameter says."""

    def __init__(self, parameter: str, reason: str) -> None:
        super().__init__(parameter, reason)
        self.parameter, self.reason = parameter, reason

    def __str__(self) -> str:
        return f"{self.parameter}: {self.reason}"


@contextmanager
def about(parameter: str) -> Iterator[None]:
    """Blame `parameter` for a text that cannot be converted."""
    try:
        yield
    except UnknownError as error:
        raise ParameterError(parameter, str(error)) from None


class PendingParameters:
    """Those of an easyconfig, an extension or a component that are still to be converted."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._left = dict(values)

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def copy(self) -> "PendingParameters":
        return PendingParameters(self._left)

    def peek(self, name: str) -> Any:
        return self._left.get(name)

    def put(self, name: str, value: Any) -> None:
        self._left[name] = value

    def take(self, name: str, default: Any = None) -> Any:
        return self._left.pop(name, default)

    def take_text(self, name: str) -> str:
        value = self._left.pop(name, None) or ""
        if not isinstance(value, str):
            raise ParameterError(name, "it is not text")
        return value

    def drop(self, *names: str) -> None:
        for name in names:
            self._left.pop(name, None)

    def untaken(self) -> list[str]:
        """The parameters that change the installation, and that nothing has taken."""
        defaults = tables().defaults
        return [
            name
            for name, value in self._left.items()
            if not (is_cosmetic(name, value) or value == defaults.get(name, self))
        ]
