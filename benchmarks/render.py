"""Loading, resolving and rendering, beside EasyBuild only reading the result.

Each figure is the wall time of a fresh process on one core, the best of three runs. Beside
EasyBuild, whose start-up is left out, ours is the whole command with its files.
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
LEAST_SPEEDUP, LEAST_AFTER_A_CHANGE, MOST_GROWTH, MOST_MEGABYTES = 2.6, 20, 12, 500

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


def on_one_core() -> None:
    """This process, and all that it starts."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


def output(command: Sequence[object], **env: str) -> str:
    words = list(map(str, command))
    return subprocess.run(words, env=ENV | env, check=True, capture_output=True, text=True).stdout


def ours(project: Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    command = [sys.executable, "-c", OURS, project]
    return min(tuple(json.loads(output(command))) for _ in range(3))


def beside_easybuild(project: Path, site: str) -> dict[str, bool]:
    render = [BIN / "stackgen", "render", "--project", project, "--site", site, "--out"]
    edits = {
        "after a new description of the recipe that all others need": (
            "lib0",
            "description: |\n",
            "description: |\n  New.\n",
        ),
        "after a new version of one that others need": (
            "lib100",
            "versions:\n",
            "versions:\n  {newer}.0:\n    sha256: " + "a" * 64 + "\n",
        ),
    }
    first = f"a first render of {RECIPES} recipes on the {site} site"
    times: dict[str, list[float]] = {work: [] for work in (first, *edits)}
    theirs = []
    for run in range(3):
        out, cache = (project / f"{kind}-{site}-{run}" for kind in ("out", "cache"))
        times[first].append(seconds([*render, out], STACKGEN_CACHE=str(cache)))
        for work, (name, old, new) in edits.items():
            recipe = project / "recipes" / name / "recipe.yaml"
            text = recipe.read_text()
            recipe.write_text(text.replace(old, new.format(newer=len(text))))
            times[work].append(seconds([*render, out], STACKGEN_CACHE=str(cache)))
        command = [*AS_USER, sys.executable, "-c", THEIRS, out / "easybuild"]
        theirs.append(float(output(command).split()[-1]))
    easybuild, checks = min(theirs), {}
    for work, own in times.items():
        best, target = min(own), LEAST_SPEEDUP if work == first else LEAST_AFTER_A_CHANGE
        line = (
            f"{work}: {best:.2f} s; EasyBuild reads them in {easybuild:.2f} s: "
            f"{easybuild / best:.1f} times faster (target {target})"
        )
        checks[line] = easybuild / best >= target
    return checks


def seconds(command: Sequence[object], **env: str) -> float:
    started = time.perf_counter()
    output(command, **env)
    return time.perf_counter() - started


def main() -> int:
    on_one_core()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ENV["STACKGEN_CACHE"] = str(scratch / "cache")
        for count in (RECIPES, SMALL, LARGE, DEPTH):
            write_project(scratch / str(count), count, chain=count == DEPTH)
        checks = {}
        for site in SITES:
            checks |= beside_easybuild(scratch / str(RECIPES), site)
        (small, _), (large, megabytes), (deep, _) = (
            ours(scratch / str(count)) for count in (SMALL, LARGE, DEPTH)
        )
    checks |= {
        f"{SMALL} recipes: {small:.2f} s; {LARGE}: {large:.2f} s: "
        f"{large / small:.1f} times as long (target {MOST_GROWTH})": large / small <= MOST_GROWTH,
        f"{LARGE} recipes: {megabytes:.0f} MB (target {MOST_MEGABYTES})": megabytes
        <= MOST_MEGABYTES,
    }
    for line, met in checks.items():
        print("met   " if met else "MISSED", line)
    print(f"       a chain {DEPTH} deep: {deep:.2f} s")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
