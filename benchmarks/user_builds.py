"""As another user, build CGNS with one tool on the HDF5 and MPI that the other tool has deployed.

The tree is one that `benchmarks.core` has made. Run this as root, with the network off. Spack takes
its own package of CGNS, and EasyBuild its own easyconfig, moved to the tree's modules.
"""

import argparse
import os
import pwd
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from stackgen.deploy import Tree
from stackgen.model import TOOLS
from stackgen.runtimes import shell
from stackgen.support.files import replace_file
from stackgen.tools.easybuild.importing.lookup import public_file

EASYCONFIG, VERSION = "CGNS-4.5.0-lompi-2025b.eb", "4.5.0"
_FLAGS = "-O0"


def with_spack(options: argparse.Namespace, home: Path) -> list[str]:
    spec = f"cgns@{VERSION} +mpi +hdf5 ~fortran cflags={_FLAGS}"
    replace_file(home / "mirror/mirrors.yaml", f"mirrors: {{here: {options.mirror.as_uri()}}}")
    return [f"spack -C {home}/mirror install {spec}", "module load cgns"]


def with_easybuild(options: argparse.Namespace, home: Path) -> list[str]:
    """A user's usual edit: the toolchain and the dependencies become those that are there."""
    file, entries = public_file(EASYCONFIG), Tree.existing(options.tree).entries("spack")
    assert file
    text = file.read_text(encoding="utf-8")
    hdf5 = next(each.module.partition("/")[2] for each in entries if each.name == "hdf5")
    text += (
        f"toolchain = SYSTEM\ntoolchainopts = {{}}\nbuilddependencies = []\n"
        f"dependencies = [('HDF5', {hdf5!r})]\nbuild_type = 'Debug'\nruntest = False\n"
        "preconfigopts = 'CC=mpicc FC=mpifort '\n"
    )
    (home / "CGNS.eb").write_text(text, encoding="utf-8")
    checksum = re.findall(r"[0-9a-f]{64}", text)[0]
    archive = next(options.mirror.glob(f"_source-cache/archive/*/{checksum}.*"))
    shutil.copy(archive, home / f"v{VERSION}.tar.gz")
    return ["eb CGNS.eb --robot", f"module load CGNS/{VERSION}"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.user_builds", description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--tool", choices=TOOLS, required=True, help="the user's tool")
    parser.add_argument("--mirror", type=Path, required=True, help="has the archive of CGNS")
    parser.add_argument("--user", default="nobody")
    options = parser.parse_args()
    [other], user = set(TOOLS) - {options.tool}, pwd.getpwnam(options.user)
    with tempfile.TemporaryDirectory() as name:
        os.chown(home := Path(name), user.pw_uid, user.pw_gid)
        lines = [
            f"STACKGEN_TOOL={other}; . {shlex.quote(str(options.tree))}/init.sh",
            f"module load user-builds/{options.tool}",
            *(with_spack if options.tool == "spack" else with_easybuild)(options, home),
            "cgnsnames | tail -n 1",
            'ldd "$(command -v cgnslist)"',
        ]
        kept = {x: os.environ[x] for x in ("PATH", "SPACK_PYTHON") if x in os.environ}
        done = subprocess.run(
            shell.script(" && ".join(lines)),
            cwd=home,
            env={**kept, "HOME": name, "USER": options.user, "TMPDIR": name},
            user=user.pw_uid,
            group=user.pw_gid,
            extra_groups=[],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        own = home / "stackgen" / options.tool / "software"
        built = sorted(x.parent.name for x in own.glob("*/*/.spack")) or [
            x.name for x in own.glob("*")
        ]
    libraries = re.findall(r"lib(?:hdf5|mpi)\.so\S* => (\S+)", done.stdout)
    is_met = not done.returncode and len(libraries) == 2
    is_met = is_met and all(each.startswith(f"{options.tree}/") for each in libraries)
    print(*libraries if is_met else [done.stdout[-4000:]], f"built: {' '.join(built)}", sep="\n")
    print("met   " if is_met else "MISSED", f"{options.tool} builds on what {other} has deployed")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
