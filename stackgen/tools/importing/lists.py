"""A tool's own list of what to install, as the keys of a site."""

from dataclasses import dataclass, field
from typing import Any

from stackgen.errors import FieldPath, Problem


@dataclass
class BuildList:
    """What an easystack or a `spack.yaml` asks for."""

    entries: list[dict[str, Any]] = field(default_factory=list)
    provided: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """Keys of the tool's section of the site."""
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """What a site cannot honour."""

    def refuse(self, path: FieldPath, message: str, remedy: str = "remove it") -> None:
        self.problems.append(Problem(message, path=path, remedy=remedy))
