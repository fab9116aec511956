"""Finds the real EasyBuild and Spack on this machine, and runs the probes in them."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stackgen.errors import StackgenError, UnavailableError
from stackgen.tools.spack.host import find_spack

_PROBES = Path(__file__).parents[1] / "tools"
_DEBIAN_LMOD = Path("/usr/share/lmod/lmod/libexec/lmod")
_LAST_LINES = 25


class ToolError(StackgenError):
    """The tool ran, and refused."""


def _run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> None:
    done = subprocess.run(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise ToolError("\n    ".join(done.stdout.strip().splitlines()[-_LAST_LINES:]))


def _ask(
    command: Sequence[str | Path], request: object, env: Mapping[str, str] | None = None
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "request.json").write_text(json.dumps(request))
        _run([*command, scratch], env)
        answers: dict[str, Any] = json.loads(Path(scratch, "answer.json").read_bytes())
        return answers


def ask_easybuild(easyconfigs: Sequence[Path], robot: Path) -> dict[str, Any]:
    """EasyBuild's faults, URL, checksum and options for each easyconfig, by its path."""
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
    request = {"easyconfigs": list(map(str, easyconfigs)), "robot": str(robot)}
    try:
        return _ask([python, _PROBES / "easybuild/probe_script.py"], request, env)
    except ToolError as error:
        raise UnavailableError(f"EasyBuild did not start:\n    {error}") from None


class Spack:
    """The user's Spack."""

    def __init__(self) -> None:
        found = find_spack()
        self.command, self.version = found.root / "bin" / "spack", found.version

    def audit(self, environment: Path, packages: Sequence[str]) -> None:
        _run([self.command, "-e", environment, "audit", "packages", *packages])

    def ask(self, environment: Path, specs: Sequence[str]) -> dict[str, Any]:
        """Solve the environment once, and return the URL, checksum and options of each spec."""
        probe = _PROBES / "spack/probe_script.py"
        return _ask([self.command, "-e", environment, "python", probe], {"specs": list(specs)})
