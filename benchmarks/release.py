"""Today's commands beside those of dd3f425, on the inputs of the other benchmarks.

The two take turns. Each figure is the wall time of a whole command with no earlier output, the best
of a few runs. Arguments pick some of the parts.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import overhead, sources
from benchmarks.render import RECIPES
from benchmarks.synthetic import SITES, write_project
from stackgen.tools.easybuild.importing.tables import tables
from tests.compatibility.released import COMMIT, REPOSITORY

Work = Iterator[tuple[str, int, list[object]]]
"""What is timed, how often, and its arguments. It runs in the part's folder, and writes `out`."""


def render(folder: Path) -> Work:
    yield "render of the shipped stack", 10, ["render", "--out=out"]
    write_project(folder, RECIPES)
    for site in SITES:
        yield f"render of {RECIPES} on the {site} site", 5, ["render", "--site", site, "--out=out"]


def catalog(folder: Path) -> Work:
    write_project(folder, RECIPES)
    yield f"catalog of {RECIPES}", 3, ["catalog", "--out=out"]


def importing(folder: Path) -> Work:
    flags = ["--out=out", f"--env=HOME={folder}"]
    yield "import of all easyconfigs", 2, ["import", tables().collections[0], *flags]


def small(folder: Path) -> Work:
    with sources.small_sources() as pins:
        sources.write_recipes(folder, pins)
        yield f"verify of {len(pins)} small sources", 5, ["verify"]


def large(folder: Path) -> Work:
    with sources.large_source(folder / "large.bin") as pins:
        sources.write_recipes(folder, pins)
        yield "verify of one large source", 5, ["verify"]


def deploy(folder: Path) -> Work:
    overhead.write_project(folder)
    yield f"deploy of {overhead.PACKAGES} tiny packages", 2, ["deploy", "--jobs=1", "--prefix=out"]


PARTS = {each.__name__: each for each in (render, catalog, importing, small, large, deploy)}


def seconds(code: Path, folder: Path, arguments: list[object]) -> float:
    for name in ("out", "cache"):
        shutil.rmtree(folder / name, ignore_errors=True)
    env = os.environ | {"PYTHONPATH": str(code), "STACKGEN_CACHE": str(folder / "cache")}
    env |= {"STACKGEN_MIRROR": "", "no_proxy": "127.0.0.1"}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    argv = [sys.executable, "-P", "-m", "stackgen", *map(str, arguments)]
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{arguments[0]} failed in {code}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.perf_counter() - started


def main(names: list[str]) -> int:
    missed = False
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "-C", REPOSITORY, "archive", COMMIT])
        subprocess.run(["tar", "-xC", released], input=archive, check=True)
        both = (Path(released), REPOSITORY)
        packages = [code / "stackgen" for code in both]
        subprocess.run([sys.executable, "-m", "compileall", "-q", *packages], check=True)
        for name in names or PARTS:
            with tempfile.TemporaryDirectory() as scratch:
                for title, runs, arguments in PARTS[name](folder := Path(scratch)):
                    pairs = [
                        [seconds(code, folder, arguments) for code in both] for _ in range(runs)
                    ]
                    then, now = map(min, zip(*pairs, strict=True))
                    line = f"{title}: {now:.2f} s; {COMMIT}: {then:.2f} s: {now / then:.2f} times"
                    print("met   " if now <= then else "MISSED", line, flush=True)
                    missed |= now > then
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
