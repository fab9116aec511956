"""Checks recipes and sites: offline, and with the real tools."""

from stackgen.lint.findings import Finding
from stackgen.lint.project import lint

__all__ = ["Finding", "lint"]
