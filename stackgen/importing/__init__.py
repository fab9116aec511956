"""Reads easyconfigs and Spack packages without running them, and turns them into a project."""

from stackgen.importing.discovery import find_files
from stackgen.importing.listing import Listing, conflicting_pins, lint_paths, list_sources
from stackgen.importing.project import Outcome, import_paths
from stackgen.tools.importing.evaluator import UNSET
from stackgen.tools.importing.report import FileReport, ListedSource, Note
from stackgen.tools.importing.selection import Selection

__all__ = [
    "UNSET",
    "FileReport",
    "ListedSource",
    "Listing",
    "Note",
    "Outcome",
    "Selection",
    "conflicting_pins",
    "find_files",
    "import_paths",
    "lint_paths",
    "list_sources",
]
