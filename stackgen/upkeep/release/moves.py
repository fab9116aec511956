"""What a release does to one part of a site."""

from dataclasses import dataclass, field
from typing import Any, Literal

from stackgen.errors import FieldPath

Status = Literal["moved", "kept", "held", "partial", "stuck"]
"""`held` is behind the newest version; `partial` is lost in some places; `stuck` did not move."""


@dataclass(frozen=True)
class ReleaseMove:
    """One toolchain, compiler, provided dependency or build."""

    kind: Literal["toolchain", "compiler", "provided", "build"]
    name: str
    old: str
    new: str | None
    status: Status
    reason: str = ""


@dataclass
class SiteChanges:
    """How the new site's document differs from the old one's."""

    values: dict[FieldPath, Any] = field(default_factory=dict)
    """The new text of each scalar that changes, and each entry that is replaced whole."""
    dropped: dict[int, str] = field(default_factory=dict)
    """The builds that are left out, by their place in the list, each with the reason."""
