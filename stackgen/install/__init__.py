"""Builds with the real tools, in a container or on this machine, and what came of them."""

from stackgen.install.installer import build_store, make_installer
from stackgen.install.reports import text_report
from stackgen.install.results import Result, Status
from stackgen.install.schedule import run_stack
from stackgen.runtimes import open_runtime

__all__ = [
    "Result",
    "Status",
    "build_store",
    "make_installer",
    "open_runtime",
    "run_stack",
    "text_report",
]
