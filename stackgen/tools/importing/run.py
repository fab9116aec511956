"""One import in progress, and the part that each tool's importer plays in it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from stackgen.model.site import Site
from stackgen.tools.importing.drafts import ImportDraft
from stackgen.tools.importing.names import NameTable
from stackgen.tools.importing.report import FileReport, ImportNote, ListedSource
from stackgen.tools.importing.selection import ImportFilter
from stackgen.tools.importing.supply import AvailableSoftware


@dataclass
class ImportRun:
    """What the importers are given, and what they add to the site."""

    site: Site
    is_new_site: bool
    names: NameTable
    variables: Mapping[str, str]
    write: Callable[[ImportDraft], bool]
    """Writes a recipe, and notes its reports and builds. False if it was refused."""
    supply: AvailableSoftware
    earlier: Callable[[str], list[Path]]
    """The easyconfigs that the project's recipe of a name was imported from."""
    rebase: bool = False
    """Whether builds take the site's toolchain, and find their dependencies as any recipe does."""
    robot: bool = False
    """Whether the files of missing dependencies are imported too."""
    selection: ImportFilter = field(default_factory=ImportFilter)
    reports: dict[Path, FileReport] = field(default_factory=dict)
    """A file that the selection leaves out gets none."""
    needs: dict[Path, list[str]] = field(default_factory=dict)
    """With `rebase`, the names of the packages that each file's build depends on."""
    settings: dict[str, Any] = field(default_factory=dict)
    provided: dict[str, Any] = field(default_factory=dict)
    builds: dict[str, list[Any]] = field(default_factory=dict)
    entries: list[dict[str, str]] = field(default_factory=list)
    """`collection` entries."""
    reserved: set[str] = field(default_factory=set)
    """The names of recipes that an importer has claimed while it read its files."""
    spack_recipes: dict[str, str] = field(default_factory=dict)
    """The recipe of each imported Spack package, by Spack's name."""


class Importer(ABC):
    """Reads one tool's files. Every importer reads before any of them writes."""

    urls_are_guesses: ClassVar[bool] = False
    """Whether the tool tries each of several URLs, so that a source may not be at one of them."""

    @abstractmethod
    def list_sources(
        self, file: Path, variables: Mapping[str, str]
    ) -> Iterator[ListedSource | ImportNote]:
        """What a file downloads, and the places where something may be missing from the list."""

    @abstractmethod
    def read(self, files: Sequence[Path], run: ImportRun) -> None: ...

    @abstractmethod
    def write(self, run: ImportRun) -> None: ...
