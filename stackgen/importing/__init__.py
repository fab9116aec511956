"""Reads easyconfigs and Spack packages without running them, and turns them into a project."""

from stackgen.importing.discovery import find_files
from stackgen.importing.listing import SourceListing, conflicting_pins, lint_paths, list_sources
from stackgen.importing.project import ImportOutcome, import_paths
from stackgen.tools.importing.evaluator import UNSET
from stackgen.tools.importing.report import FileReport, ImportNote, ListedSource
from stackgen.tools.importing.selection import ImportFilter

__all__ = [
    "UNSET",
    "FileReport",
    "ImportFilter",
    "ImportNote",
    "ImportOutcome",
    "ListedSource",
    "SourceListing",
    "conflicting_pins",
    "find_files",
    "import_paths",
    "lint_paths",
    "list_sources",
]
