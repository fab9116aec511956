"""What the rest of stackgen may ask of a tool."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from stackgen.errors import FieldPath, Problem
from stackgen.model import Build, Package, ProvidedSoftware, Site, Stack, Tool
from stackgen.model.imported import Topic
from stackgen.model.tools import Toolchain
from stackgen.tools.rendered import RenderedFiles

if TYPE_CHECKING:
    from stackgen.building.builder import Builder
    from stackgen.building.identity import BuildIdentity
    from stackgen.model.adopted import AdoptedInstallation
    from stackgen.resolve.collections import Collection
    from stackgen.runtimes.findings import ToolAvailability
    from stackgen.store import Installation
    from stackgen.tools.evidence import BuildEvidence
    from stackgen.tools.found import AdoptableInstallation, RefusedInstallation
    from stackgen.tools.importing.lists import BuildList
    from stackgen.tools.importing.run import Importer
    from stackgen.tools.reuse import Audience, OfferedInstallation, ReusableBuild, UserSetup


@dataclass(frozen=True)
class ToolOverride:
    """Something that a tool gets in place of what one topic of the recipe says."""

    topic: Topic
    path: FieldPath
    """In the recipe; or, if it starts with `builds`, in the build's entry of the site."""
    name: str = ""
    """The entry or the method there that does it."""
    value: str = ""

    def __str__(self) -> str:
        is_sites = self.path[0] == "builds"
        place = ".".join(map(str, self.path[is_sites:])) + (f" ({self.name})" if self.name else "")
        return f"{place} of its build in the site" if is_sites else place


@dataclass(frozen=True)
class ProbePaths:
    """Where a tool would put one build, and where it would find each dependency."""

    prefix: str
    source: str
    dependencies: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ProbedBuild:
    """What a tool would download and configure for one build."""

    url: str
    sha256: str | None
    places: ProbePaths
    options: Callable[[ProbePaths], Iterable[str]]
    """The build system's arguments, as they would be if everything were in the given places."""


@dataclass
class ProbeReport:
    """What a real tool says of a rendered stack."""

    answers: dict[Build, ProbedBuild] = field(default_factory=dict)
    faults: list[tuple[Build | None, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Backend(ABC):
    """One tool. Whatever is not rendering is imported on first use, to keep start-up quick."""

    name: ClassVar[Tool]
    title: ClassVar[str]
    file_kind: ClassVar[str]
    """The catalogue's word for the tool's own recipes."""
    list_key: ClassVar[str]
    """The top key of the tool's own list of what to install."""

    @abstractmethod
    def render(self, stack: Stack) -> RenderedFiles:
        """All files of the tool's folder in the output."""

    @abstractmethod
    def render_upstream(
        self, stack: Stack, builds: "Mapping[Build, BuildEvidence]"
    ) -> RenderedFiles:
        """The files of `builds` for the tool's public collection, and what they still lack."""

    @abstractmethod
    def package_files(self, package: Package, stack: Stack) -> tuple[list[str], dict[str, bytes]]:
        """The names of the tool's recipes for a package, and these with the files beside them."""

    @abstractmethod
    def module(self, build: Build) -> str:
        """The flat name of a build's module."""

    @abstractmethod
    def install_folder_command(self, folder: Path) -> list[str]:
        """The command with which the tool installs all that was rendered into `folder`."""

    def install_command(self, wanted: Build | Package, stack: Stack) -> list[str]:
        """The command with which a user installs one thing; empty if the tool has none."""
        return []

    @abstractmethod
    def collection(self, root: Path, may_run: bool) -> "Collection":
        """The tool's own files, for the project in `root`. `may_run` allows a solve."""

    @abstractmethod
    def installed_in(
        self, folder: Path, modules: Sequence[Path], known: "Mapping[str, AdoptedInstallation]"
    ) -> "Iterable[AdoptableInstallation | RefusedInstallation]":
        """What the tool has installed in a folder. `known` is adopted already, by address."""

    @abstractmethod
    def read_list(self, document: dict[str, Any], site: Site) -> "BuildList":
        """What such a list adds to `site`."""

    def still_needed(
        self, unused: "Iterable[Installation]", kept: "Iterable[Installation]"
    ) -> set[Path]:
        """The prefixes of `unused` that the tool has linked any of `kept` to by itself."""
        return set()

    @abstractmethod
    def offered(self, installed: "ReusableBuild") -> "OfferedInstallation":
        """What a user's own copy of the tool needs, in order to build on an installation."""

    @abstractmethod
    def offered_by_site(self, site: Site) -> dict[str, Any]:
        """The same for a partition itself: its machine, and the software that it provides."""

    @abstractmethod
    def user_setup(self, audiences: "Sequence[Audience]", syntax: str) -> "UserSetup":
        """What points it at all that is offered. The first audience is everyone."""

    @abstractmethod
    def identity(self) -> "type[BuildIdentity]": ...

    @abstractmethod
    def builder(self) -> "type[Builder]": ...

    @abstractmethod
    def uninstall(self, unused: "Iterable[Installation]", kept: "Iterable[Installation]") -> None:
        """Delete what `unused` have outside their own folders in the store."""

    @abstractmethod
    def importer(self) -> "Importer": ...

    @abstractmethod
    def probe(self, stack: Stack, scratch: Path) -> ProbeReport:
        """Have the real tool check the stack. Raises `UnavailableError` where it is missing."""

    def unknown_settings(self, stack: Stack) -> Iterable[tuple[bool, Problem]]:
        """What the tool's sections state and the installed tool does not know, each with whether
        it is a misspelling. A problem with no file is in the site's."""
        return ()

    @abstractmethod
    def overrides(self, build: Build) -> Iterable[ToolOverride]:
        """What the tool's own sections say for this build in place of the recipe's keys."""

    @abstractmethod
    def restated_in(self, section: Mapping[str, Any]) -> Iterable[Topic]:
        """The same for a section of a recipe or a site that is about to be written."""

    def bound_to_fail(self, stack: Stack) -> Iterable[Problem]:
        """The builds that a deploy will refuse when their turn comes, while the others go on."""
        return ()

    def newest_version(self, provided: ProvidedSoftware, toolchain: Toolchain) -> str | None:
        """The version in the tool's collection on a new toolchain, if the tool has toolchains."""
        return None

    @abstractmethod
    def examine(self, site: Site) -> "ToolAvailability":
        """Whether the tool is on this machine, and fits the site."""

    @abstractmethod
    def installed_version(self) -> str | None:
        """Nothing where the tool is not on this machine; empty where its version is not known."""
