"""Builds with the real tools, in a container or on this machine, and what came of them."""

from stackgen.doctor import examine
from stackgen.install.checks import Checks
from stackgen.install.diagnosis import BuildError
from stackgen.install.finder import Settings
from stackgen.install.installer import Installer
from stackgen.install.progress import live_progress
from stackgen.install.reports import junit_report, text_report
from stackgen.install.results import Result, Status, keep_results
from stackgen.install.schedule import Watch, compare_tools, default_jobs, run_stack
from stackgen.install.smoke import SmokeCase, SmokeResult, Verdict, run_smoke
from stackgen.install.store import Installation, Store, build_store
from stackgen.runtimes import RUNTIMES, Runtime, open_runtime
from stackgen.runtimes.command import Command, Mount
from stackgen.runtimes.findings import Finding
from stackgen.runtimes.gpus import Gpus, find_gpus
from stackgen.runtimes.images import definitions
from stackgen.tools import make_installer
from stackgen.tools.spack.render.files import spack_module

__all__ = [
    "RUNTIMES",
    "BuildError",
    "Checks",
    "Command",
    "Finding",
    "Gpus",
    "Installation",
    "Installer",
    "Mount",
    "Result",
    "Runtime",
    "Settings",
    "SmokeCase",
    "SmokeResult",
    "Status",
    "Store",
    "Verdict",
    "Watch",
    "build_store",
    "compare_tools",
    "default_jobs",
    "definitions",
    "examine",
    "find_gpus",
    "junit_report",
    "keep_results",
    "live_progress",
    "make_installer",
    "open_runtime",
    "run_smoke",
    "run_stack",
    "spack_module",
    "text_report",
]
