"""A deploy of many tiny packages on this machine, beside bare `eb` on their easystack.

The packages build in no time, so this is all overhead. Each figure is wall time, the best of a few
rounds into an empty prefix. Both build one package at a time. Only stackgen records the files,
tests each package and publishes.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from stackgen.runtimes import shell
from stackgen.support.digests import sha256
from stackgen.support.files import write_tree
from tests.helpers.archives import make_archive

PACKAGES, ROUNDS, MOST_RATIO = 15, 3, 1.3
_MAKEFILE = (
    "all:\n\techo 'echo {name}' > {name}\ninstall:\n\tinstall -D {name} $(PREFIX)/bin/{name}\n"
)
_STACKGEN = [sys.executable, "-m", "stackgen"]


def write_project(folder: Path) -> None:
    """Every third package starts a new chain of dependencies."""
    names = [f"tiny{number}" for number in range(PACKAGES)]
    files = {}
    for number, name in enumerate(names):
        archive = make_archive({"Makefile": _MAKEFILE.format(name=name)}, name)
        url = (folder / f"{name}.tar.gz").as_uri()
        recipe = {
            "format": 1,
            "name": name,
            "description": "A script.",
            "homepage": "https://example.org",
            "source": {"url": url},
            "versions": {"1.0": {"sha256": sha256(archive)}},
            "build": {"system": "make"},
            "dependencies": [names[number - 1]] if number % 3 else [],
            "sanity": {"files": [f"bin/{name}"]},
            "smoke": {"speak": {"run": name, "expect": name}},
        }
        files[f"{name}.tar.gz"] = archive
        files[f"recipes/{name}/recipe.yaml"] = yaml.safe_dump(recipe).encode()
    site = {"format": 1, "provided": {"gmake": {"version": "4", "prefix": "/usr"}}, "builds": names}
    write_tree(folder, {**files, "site/default.yaml": yaml.safe_dump(site).encode()})


def timed(argv: list[str], folder: Path) -> float:
    env = os.environ | {"STACKGEN_CACHE": str(folder / "cache")}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(argv)} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return time.perf_counter() - started


def bare_eb(folder: Path, prefix: Path) -> float:
    flags = [f"--prefix={prefix}", f"--sourcepath={folder}/mirror", "--robot=out/easybuild"]
    flags += ["--allow-use-as-root-and-accept-consequences"] if os.getuid() == 0 else []
    line = shlex.join(["eb", "--easystack=out/easybuild/easystack.yaml", *flags])
    seconds = timed(shell.script(line), folder)
    if len(list(prefix.glob("modules/all/*/*"))) != PACKAGES:
        sys.exit("bare eb did not install every package")
    return seconds


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder, bare, ours = Path(name), [], []
        write_project(folder)
        timed([*_STACKGEN, "render", "--tool=easybuild", "--out=out"], folder)
        timed([*_STACKGEN, "mirror", "--out=mirror"], folder)
        for number in range(ROUNDS):
            bare.append(bare_eb(folder, folder / f"bare-{number}"))
            deploy = [*_STACKGEN, "deploy", "--jobs=1", f"--prefix=tree-{number}"]
            ours.append(timed(deploy, folder))
    ratio = min(ours) / min(bare)
    print(
        "met   " if ratio <= MOST_RATIO else "MISSED",
        f"deploy of {PACKAGES} tiny packages: {min(ours):.1f} s; bare eb: {min(bare):.1f} s: "
        f"{ratio:.2f} times (target {MOST_RATIO})",
    )
    return ratio > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
