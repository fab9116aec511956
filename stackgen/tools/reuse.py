"""What passes between a tree and a tool, so that users' own builds stand on the tree's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stackgen.model import Build, Stack, Tool
from stackgen.tools.module_text import ModuleCode

OWN_FOLDER = ModuleCode("own", "${own}")
"""In a tool's module for users: the folder with the files of its `UserSetup`."""
USERS_FOLDER = ModuleCode("prefix", "${prefix}")
"""There too: where this user installs."""


@dataclass(frozen=True)
class ReusableBuild:
    """One build of a tree, which either tool may have made."""

    build: Build
    stack: Stack
    made_by: Tool
    prefix: Path
    flat_names: Mapping[Build, str]
    """Of its own module, and of those of its direct dependencies."""
    module: str
    """The text of its module, as its tool wrote it."""
    syntax: str
    is_published_flat: bool


@dataclass(frozen=True)
class OfferedInstallation:
    """An installation in the words of one tool."""

    facts: dict[str, Any] = field(default_factory=dict)
    """They are stored with the published module, as JSON."""
    modules: dict[str, str] = field(default_factory=dict)
    """The texts of the modules that the tool needs and the tree lacks, by their names."""


@dataclass(frozen=True)
class Audience:
    """All that is offered to the members of some licence groups, or to everyone."""

    name: str
    """Letters and digits; empty for everyone. The tool's `modules` are in a folder of this name."""
    facts: Sequence[Mapping[str, Any]]

    @property
    def modules(self) -> str:
        return modules_folder(self.name)


@dataclass(frozen=True)
class UserSetup:
    """What a tool's module for users does."""

    statements: list[ModuleCode]
    for_audience: dict[str, list[ModuleCode]]
    """More statements, which only the members of that audience run."""
    files: dict[str, str] = field(default_factory=dict)


def modules_folder(audience: str) -> str:
    return f"modules-{audience}" if audience else "modules"


def users_variable(tool: Tool) -> str:
    """The variable in which that module gives `USERS_FOLDER`."""
    return f"STACKGEN_USER_{tool.upper()}"
