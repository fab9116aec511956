"""What a build system's files say about a package."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from stackgen.model.gpu import Platform
from stackgen.model.options import System


@dataclass(frozen=True)
class SourceTree:
    """Paths are below the archive's top folder."""

    root: str
    names: frozenset[str]
    texts: Mapping[str, str]

    def at_top(self, pattern: str) -> list[str]:
        """The texts of the top folder's files whose names match, whatever their case."""
        names = (name for name in self.texts if "/" not in name)
        matching = [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]
        return [self.texts[name] for name in sorted(matching, key=lambda name: (len(name), name))]

    def below(self, folder: str) -> "SourceTree":
        """The tree that starts at a subfolder."""
        start = posixpath.join(folder, "")
        names = (name.removeprefix(start) for name in self.names if name.startswith(start))
        texts = {n.removeprefix(start): t for n, t in self.texts.items() if n.startswith(start)}
        return SourceTree(self.root, frozenset(names), texts)


@dataclass
class DetectedOption:
    """A choice that the build offers."""

    description: str
    default: bool | str
    values: tuple[str, ...] = ()
    """Empty for a switch."""
    is_passed_always: bool = True
    """False for one that is passed only where it differs from its default."""


@dataclass(frozen=True)
class DetectedDependency:
    """A package that the build looks for."""

    name: str
    """As the build system spells it."""
    required: bool = True
    switches: tuple[tuple[str, bool], ...] = ()
    """How options must be set for it to be looked for."""
    least: str = ""
    """The oldest version that will do."""
    for_building: bool = False
    at_run_time: bool = False
    """Whether it is run or imported, and not linked."""


@dataclass
class DetectedProject:
    """All of it is a guess. What a build system does not tell is empty."""

    system: System
    evidence: str
    """The file that tells the build system."""
    subdir: str = ""
    name: str = ""
    version: str = ""
    summary: str = ""
    homepage: str = ""
    licence: str = ""
    languages: list[str] = field(default_factory=list)
    minimum: str = ""
    """The oldest CMake that will do."""
    options: dict[str, DetectedOption] = field(default_factory=dict)
    needs: list[DetectedDependency] = field(default_factory=list)
    gpus: dict[Platform, str] = field(default_factory=dict)
    """For each platform, the option that takes its architectures."""
    fixed: dict[str, str] = field(default_factory=dict)
    """Options that every build needs, with placeholders."""
    backend: str = ""
    """For Python, the need that builds it, unless that is setuptools."""
    installed: list[str] = field(default_factory=list)
    """Files that are always installed."""
    imports: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    """Commands that succeed once it is installed."""
    unsettled: list[str] = field(default_factory=list)
    """What someone must say before it can be built."""
    warnings: list[str] = field(default_factory=list)
