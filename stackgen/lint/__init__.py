"""Checks recipes and sites: offline, and with the real tools."""

from stackgen.lint.findings import LintFinding
from stackgen.lint.project import lint

__all__ = ["LintFinding", "lint"]
