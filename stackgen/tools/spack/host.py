"""The user's own Spack, and what a container needs of it."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackgen.errors import UnavailableError
from stackgen.runtimes.command import Mount
from stackgen.runtimes.environment import variables
from stackgen.support.processes import ask
from stackgen.tools.spack import inquiry

INQUIRY = Path(inquiry.__file__)
# Not `opt`, with the user's installations, nor the rest of `etc`, which describes this machine.
_PROGRAM = ("bin", "lib", "share", "var/spack/repos", "etc/spack/defaults")
_FIRST_CLONE_SECONDS = 1800
_CONFIGURATION = re.compile(r"SPACK_(?!ENV|LOADED_)\w+")


@dataclass(frozen=True)
class Spack:
    """A Spack on this machine."""

    root: Path
    version: str

    @property
    def program(self) -> Path:
        return self.root / "bin" / "spack"

    @property
    def is_legacy(self) -> bool:
        return self.version.startswith("0.")

    def mounts(self) -> list[Mount]:
        return [Mount(self.root / part) for part in _PROGRAM if (self.root / part).exists()]

    def config_mounts(self) -> list[Mount]:
        folders = (self.root / "etc", Path("/etc/spack"), user_config())
        return [Mount(folder) for folder in folders if folder.is_dir()]

    def describe(self, packages: Iterable[str] = ()) -> "Setup":
        """Ask it. Spack 1.x clones its package repository now, if it never has."""
        argv = (str(self.program), "--no-env", "python", str(INQUIRY), "itself", *packages)
        works, output = ask(*argv, timeout=_FIRST_CLONE_SECONDS)
        if not works:
            raise UnavailableError(f"{self.program} does not work:\n{output}")
        found = answer(output)
        if "builtin" not in found["repos"]:
            raise UnavailableError("Spack has no `builtin` repository; see `spack repo list`")
        repos = {name: Path(root) for name, root in found["repos"].items()}
        indexes, install_tree = Path(found["indexes"]), Path(found["install_tree"])
        return Setup(
            repos, indexes, install_tree, found["config"], found["python"], found["variants"]
        )


@dataclass(frozen=True)
class Setup:
    """How a Spack is configured on this machine."""

    repos: dict[str, Path]
    indexes: Path
    install_tree: Path
    config: str
    python: str
    """The one that it runs on, whatever a build has on its PATH."""
    variants: dict[str, list[str]]
    """Those of its own packages that it was asked about."""


def find_spack() -> Spack:
    """The Spack at `SPACK_ROOT`, or else the one on PATH."""
    if named := os.environ.get("SPACK_ROOT"):
        root = Path(named).resolve()
    elif program := shutil.which("spack"):
        root = Path(program).resolve().parent.parent
    else:
        raise UnavailableError("there is no Spack: put spack on PATH, or set SPACK_ROOT")
    file = root / "lib" / "spack" / "spack" / "__init__.py"
    text = file.read_text(encoding="utf-8") if file.is_file() else ""
    if not (version := re.search(r'^__version__ = "(.+)"', text, re.MULTILINE)):
        raise UnavailableError(f"{root} is not a Spack checkout; set SPACK_ROOT to one")
    return Spack(root, version[1])


def configuration() -> dict[str, str]:
    """The admin's variables that configure Spack, without what it has activated or loaded."""
    return variables(_CONFIGURATION)


def user_config() -> Path:
    named = os.environ.get("SPACK_USER_CONFIG_PATH")
    return Path(named or os.path.expanduser("~/.spack")).absolute()


def answer(output: str) -> Any:
    """What `inquiry.py` said."""
    return json.loads(output.rpartition(inquiry.MARKER)[2].partition("\n")[0])
