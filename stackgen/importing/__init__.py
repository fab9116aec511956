"""Reads easyconfigs and Spack packages without running them, and turns them into a project."""

from stackgen.importing.discovery import find_files
from stackgen.importing.listing import Listing, conflicting_pins, lint_paths, list_sources
from stackgen.importing.report import FileReport, ListedSource, Note

__all__ = [
    "FileReport",
    "ListedSource",
    "Listing",
    "Note",
    "conflicting_pins",
    "find_files",
    "lint_paths",
    "list_sources",
]
