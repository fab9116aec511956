"""What a recipe asks of its builds, and the libraries that they offer."""

from typing import Annotated

from pydantic import Field

from stackgen.model.fields import (
    Condition,
    Conditional,
    Identifier,
    Line,
    Many,
    Model,
    matching,
)


class Conflict(Model):
    """A build that cannot work."""

    when: Condition
    """The condition that such a build meets."""
    message: Line = ""
    """Why it cannot."""


class Requirement(Conditional):
    """What a build must meet."""

    shorthand = "spec"
    spec: Annotated[Many[Condition], Field(min_length=1)]
    """A condition, or several of which at least one must hold."""
    message: Line = ""
    """Why it must."""


class Library(Conditional):
    """A library that dependents link to."""

    shorthand = "value"
    value: Annotated[str, matching(r"\w[\w.+-]*", "a library's name, as after -l")]
    """Its name, as after `-l`."""
    provides: Identifier | None = None
    """The one virtual package, such as `lapack`, that it is for. By default, it is for all."""

    def serves(self, virtual: str | None) -> bool:
        """`virtual` is nothing where the package is asked for by its own name."""
        return not virtual or self.provides in (None, virtual)
