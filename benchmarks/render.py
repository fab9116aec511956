"""Loading, resolving and rendering, beside EasyBuild only reading the result.

Each figure is wall time in a fresh process, the best of three runs. Beside EasyBuild, whose
start-up is left out, ours is the whole command with its files. Growth is measured in memory.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.synthetic import SITES, write_project

RECIPES, SMALL, LARGE, DEPTH = 3000, 1000, 10_000, 2000
LEAST_SPEEDUP, LEAST_AFTER_A_CHANGE, MOST_GROWTH, MOST_MEGABYTES = 5, 15, 11, 500

OURS = """
import json, resource, sys, time
started = time.perf_counter()
import stackgen, stackgen.render
files = stackgen.render.render(stackgen.load(*sys.argv[1:]).resolve()).files
seconds = time.perf_counter() - started
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
"""
THEIRS = """
import pathlib, sys, time
from easybuild.framework.easyconfig.easyconfig import EasyConfig
from easybuild.tools.options import set_up_configuration
set_up_configuration(args=[f"--robot={sys.argv[1]}"], silent=True)
paths = list(map(str, pathlib.Path(sys.argv[1]).rglob("*.eb")))
started = time.perf_counter()
for path in paths:
    EasyConfig(path)
print(time.perf_counter() - started)
"""
ENV = {"LMOD_CMD": "/usr/share/lmod/lmod/libexec/lmod", **os.environ, "PYTHONDONTWRITEBYTECODE": ""}
AS_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000", "--net"]
BIN = Path(sys.executable).parent


def output(command: Sequence[object]) -> str:
    words = list(map(str, command))
    return subprocess.run(words, env=ENV, check=True, capture_output=True, text=True).stdout


def ours(project: Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    command = [sys.executable, "-c", OURS, project]
    return min(tuple(json.loads(output(command))) for _ in range(3))


def beside_easybuild(project: Path, site: str) -> dict[str, bool]:
    render = [BIN / "stackgen", "render", "--project", project, "--site", site, "--out"]
    fresh, again = [], []
    for run in range(3):
        out = project / f"out-{site}-{run}"
        fresh.append(seconds([*render, out]))
        recipe = project / "recipes" / "lib0" / "recipe.yaml"
        recipe.write_text(
            recipe.read_text().replace("description: |\n", "description: |\n  New.\n")
        )
        again.append(seconds([*render, out]))
    command = [*AS_USER, sys.executable, "-c", THEIRS, out / "easybuild"]
    easybuild = min(float(output(command).split()[-1]) for _ in range(3))
    checks = {}
    for work, best, target in (
        (f"{RECIPES} recipes on the {site} site", min(fresh), LEAST_SPEEDUP),
        ("the same after one has changed", min(again), LEAST_AFTER_A_CHANGE),
    ):
        line = (
            f"{work}: {best:.2f} s; EasyBuild reads them in {easybuild:.2f} s: "
            f"{easybuild / best:.1f} times faster (target {target})"
        )
        checks[line] = easybuild / best >= target
    return checks


def seconds(command: Sequence[object]) -> float:
    started = time.perf_counter()
    output(command)
    return time.perf_counter() - started


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for count in (RECIPES, SMALL, LARGE, DEPTH):
            write_project(scratch / str(count), count, chain=count == DEPTH)
        checks = {}
        for site in SITES:
            checks |= beside_easybuild(scratch / str(RECIPES), site)
        (small, _), (large, megabytes), (deep, _) = (
            ours(scratch / str(count)) for count in (SMALL, LARGE, DEPTH)
        )
        pairs = [
            (
                seconds([*AS_USER, BIN / "stackgen", "render", "--out", scratch / f"shipped{run}"]),
                seconds([*AS_USER, BIN / "eb", "--version"]),
            )
            for run in range(10)
        ]
    shipped, version = map(min, zip(*pairs, strict=True))
    checks |= {
        f"{SMALL} recipes: {small:.2f} s; {LARGE}: {large:.2f} s: "
        f"{large / small:.1f} times as long (target {MOST_GROWTH})": large / small <= MOST_GROWTH,
        f"{LARGE} recipes: {megabytes:.0f} MB (target {MOST_MEGABYTES})": megabytes
        <= MOST_MEGABYTES,
        f"shipped stack: {shipped:.2f} s; eb --version: {version:.2f} s": shipped < version,
    }
    for line, met in checks.items():
        print("met   " if met else "MISSED", line)
    print(f"       a chain {DEPTH} deep: {deep:.2f} s")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
