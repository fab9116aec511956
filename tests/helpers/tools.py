"""The real EasyBuild, Lmod and Spack, with no network and none of the user's configuration.

Spack is found at `SPACK_ROOT` or on PATH; `STACKGEN_TEST_SPACKS` lists several, joined by colons.
Each must be set up to work offline, as docs/architecture.md describes.
"""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

LMOD = Path(os.environ.get("LMOD_CMD", "/usr/share/lmod/lmod/libexec/lmod"))
OFFLINE = ["unshare", "--user", "--map-user=1000", "--map-group=1000", "--net"]
PATH = f"{Path(sys.executable).parent}:/usr/bin:/bin"


@cache
def _can_go_offline():
    return shutil.which("unshare") and not subprocess.run([*OFFLINE, "true"]).returncode


def run_offline(command, env, check=True):
    """Run as a plain user with no network, and return what was printed."""
    if not _can_go_offline():
        pytest.skip("this machine does not allow user namespaces")
    done = subprocess.run(
        [*OFFLINE, *map(str, command)],
        env={"PATH": PATH, "LANG": "C.UTF-8", "USER": "builder", **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert bool(done.returncode) != check, done.stdout[-6000:]
    return done.stdout


class EasyBuild:
    def __init__(self, folder):
        if not LMOD.exists():
            pytest.skip("Lmod is not installed")
        self.prefix = folder / "easybuild"
        (folder / "tmp").mkdir(parents=True, exist_ok=True)
        self.env = {
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "LMOD_CMD": str(LMOD),
            "EASYBUILD_PREFIX": str(self.prefix),
            "EB_PYTHON": sys.executable,
        }

    def __call__(self, *arguments, check=True):
        return run_offline(["eb", *arguments], self.env, check)

    def python(self, *arguments):
        return run_offline([sys.executable, *arguments], self.env)

    def with_module(self, module, script):
        load = f'eval "$({LMOD} bash load {module})"'
        env = {**self.env, "MODULEPATH": str(self.prefix / "modules" / "all")}
        return run_offline(["bash", "-ec", f"{load}; {script}"], env)


class Spack:
    """One Spack, which installs into a folder of the test's."""

    def __init__(self, root, folder):
        self.root, self.version = root, spack_version(root)
        self.series = "0.23" if self.version.startswith("0.") else "1"
        self.config = folder / "spack-config"
        self.config.mkdir(parents=True, exist_ok=True)
        places = {name: folder / name for name in ("build_stage", "source_cache", "test_stage")}
        (self.config / "config.yaml").write_text(
            f"config:\n  install_tree: {{root: {folder / 'spack-store'}}}\n"
            + "".join(f"  {name}: {place}\n" for name, place in places.items())
        )
        self.env = {
            "HOME": str(Path.home()),  # for the index of packages, which takes minutes to make
            "SPACK_ROOT": str(root),
            "SPACK_PYTHON": sys.executable,
            "SPACK_USER_CONFIG_PATH": str(self.config),
        }

    def __call__(self, *arguments, check=True):
        return run_offline([self.root / "bin" / "spack", *arguments], self.env, check)


def spack_version(root):
    text = (root / "lib" / "spack" / "spack" / "__init__.py").read_text()
    return re.search(r'__version__ = "(.*)"', text)[1]


def spack_roots():
    listed = os.environ.get("STACKGEN_TEST_SPACKS") or os.environ.get("SPACK_ROOT")
    if not listed and (program := shutil.which("spack")):
        return [Path(program).resolve().parent.parent]
    return [Path(root) for root in (listed or "").split(":") if root]


SPACKS = [
    pytest.param(root, id=f"spack-{spack_version(root)}", marks=pytest.mark.long)
    for root in spack_roots()
] or [
    pytest.param(
        None, marks=[pytest.mark.long, pytest.mark.skip("no Spack on PATH or at SPACK_ROOT")]
    )
]


def provided_here(*names):
    """A site's `provided` entries for this machine's own programs."""
    entries = {}
    for name in names:
        program = shutil.which(
            {"gmake": "make", "python": "python3"}.get(name, name), path="/usr/bin"
        )
        if not program:
            pytest.skip(f"{name} is not installed in /usr/bin")
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        version = re.findall(r"\d+(?:\.\d+)+", said.splitlines()[0])[-1]
        entries[name] = {"version": version, "prefix": "/usr"}
    return entries
