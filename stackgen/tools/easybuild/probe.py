"""Finds the real EasyBuild on this machine, and has it check rendered easyconfigs."""

import importlib.metadata
import importlib.util
import os
import shutil
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from stackgen.errors import UnavailableError
from stackgen.model import Build, Stack
from stackgen.runtimes.findings import ToolAvailability
from stackgen.support.files import write_tree
from stackgen.support.processes import run
from stackgen.tools.easybuild.render.commands import prefix_variable
from stackgen.tools.easybuild.render.files import easyconfig_path, render_easybuild
from stackgen.tools.interface import ProbedBuild, ProbePaths, ProbeReport
from stackgen.tools.probing import ToolError, run_script

_DEBIAN_LMOD = Path("/usr/share/lmod/lmod/libexec/lmod")


def examine() -> ToolAvailability:
    if program := shutil.which("eb"):
        return ToolAvailability("easybuild", "ok", program)
    try:
        return ToolAvailability(
            "easybuild", "ok", importlib.metadata.version("easybuild-framework")
        )
    except importlib.metadata.PackageNotFoundError:
        remedy = "containers get their own; for `deploy` and `lint --native`, pip install easybuild"
        return ToolAvailability("easybuild", "missing", "not installed", remedy)


def probe(stack: Stack, scratch: Path) -> ProbeReport:
    write_tree(scratch, render_easybuild(stack).files)
    paths = {
        build: str(scratch / easyconfig_path(build))
        for build in stack.for_tool("easybuild")
        if not build.collected
    }
    replies, found = _ask(paths.values(), scratch) if paths else {}, ProbeReport()
    for build, path in paths.items():
        reply = replies[path]
        found.faults += [(build, f"EasyBuild: {fault}") for fault in reply["faults"]]
        if "options" in reply:
            places, options = (
                ProbePaths(reply["prefix"], reply["source"]),
                partial(_words, build, reply),
            )
            found.answers[build] = ProbedBuild(str(reply["url"]), reply["sha256"], places, options)
    return found


def _ask(easyconfigs: Iterable[str], robot: Path) -> dict[str, Any]:
    request = {"easyconfigs": list(easyconfigs), "robot": str(robot)}
    return ask_easybuild(Path(__file__).with_name("probe_script.py"), request)


def ask_easybuild(script: Path, request: object) -> dict[str, Any]:
    """Run a script in EasyBuild's own Python. Raises `UnavailableError`."""
    python = sys.executable
    if not importlib.util.find_spec("easybuild"):
        # The Python that `eb` itself would pick.
        python = os.environ.get("EB_PYTHON") or shutil.which("python3") or python
        if not shutil.which("eb"):
            raise UnavailableError(
                "EasyBuild is not here: load its module, or pip install easybuild"
            )
    env = dict(os.environ)
    if "LMOD_CMD" not in env and not shutil.which("lmod") and _DEBIAN_LMOD.exists():
        env["LMOD_CMD"] = str(_DEBIAN_LMOD)
    try:
        return run_script([python, script], request, env)
    except ToolError as error:
        raise UnavailableError(f"EasyBuild did not start:\n    {error}") from None


def _words(build: Build, reply: dict[str, Any], places: ProbePaths) -> Iterable[str]:
    """The options as a shell hands them on. Without a configure step they go to the last one."""
    text = reply["options"]["configopts"] or reply["options"]["installopts"]
    env = dict(os.environ)
    for link in build.links:
        name = link.build.recipe.name_in("spack") if link.build else link.name
        if (variable := prefix_variable(link)) and name in places.dependencies:
            env.setdefault(variable, places.dependencies[name])
    words = os.fsdecode(run(["bash", "-c", f"printf '%s\\0' {text}"], env=env).stdout)
    words = words.replace(reply["prefix"], places.prefix).replace(reply["source"], places.source)
    return filter(None, words.split("\0"))
