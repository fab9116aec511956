"""Loading, resolving and rendering, beside EasyBuild only reading the result.

Each figure is wall time in a fresh process. Ours includes imports and both formats, but not
writing the files; EasyBuild's leaves out its start-up. Ours are the best of three runs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.synthetic import write_project

RECIPES, SMALL, LARGE, DEPTH = 3000, 1000, 10_000, 2000
LEAST_SPEEDUP, MOST_GROWTH, MOST_MEGABYTES = 5, 11, 500

OURS = """
import json, resource, sys, time
started = time.perf_counter()
import stackgen, stackgen.render
files = stackgen.render.render(stackgen.load(sys.argv[1]).resolve()).files
seconds = time.perf_counter() - started
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
"""
THEIRS = """
import pathlib, sys, time
from easybuild.framework.easyconfig.easyconfig import EasyConfig
from easybuild.tools.options import set_up_configuration
set_up_configuration(args=[], silent=True)
paths = list(map(str, pathlib.Path(sys.argv[1]).rglob("*.eb")))
started = time.perf_counter()
for path in paths:
    EasyConfig(path)
print(time.perf_counter() - started)
"""
ENV = {"LMOD_CMD": "/usr/share/lmod/lmod/libexec/lmod", **os.environ, "PYTHONDONTWRITEBYTECODE": ""}
AS_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.getuid() == 0 else []
BIN = Path(sys.executable).parent


def output(command: Sequence[object]) -> str:
    words = list(map(str, command))
    return subprocess.run(words, env=ENV, check=True, capture_output=True, text=True).stdout


def ours(folder: Path, count: int, chain: bool = False) -> tuple[float, float]:
    """Seconds and megabytes for a project of `count` recipes."""
    write_project(folder, count, chain)
    return min(tuple(json.loads(output([sys.executable, "-c", OURS, folder]))) for _ in range(3))


def seconds(command: Sequence[object]) -> float:
    started = time.perf_counter()
    output(command)
    return time.perf_counter() - started


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        stack, _ = ours(scratch / "stack", RECIPES)
        output(
            [BIN / "stackgen", "render", "--project", scratch / "stack", "--out", scratch / "out"]
        )
        easybuild = float(output([*AS_USER, sys.executable, "-c", THEIRS, scratch / "out"]))
        small, _ = ours(scratch / "small", SMALL)
        large, megabytes = ours(scratch / "large", LARGE)
        deep, _ = ours(scratch / "deep", DEPTH, chain=True)
        pairs = [
            (
                seconds([*AS_USER, BIN / "stackgen", "render", "--out", scratch / f"shipped{run}"]),
                seconds([*AS_USER, BIN / "eb", "--version"]),
            )
            for run in range(10)
        ]
    shipped, version = map(min, zip(*pairs, strict=True))
    checks = {
        f"{RECIPES} recipes: {stack:.2f} s; EasyBuild reads them in {easybuild:.2f} s: "
        f"{easybuild / stack:.1f} times faster (target {LEAST_SPEEDUP})": (
            easybuild / stack >= LEAST_SPEEDUP
        ),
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
