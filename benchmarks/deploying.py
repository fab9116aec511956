"""Planning large sites, and keeping a large tree beside `eb --missing-modules`.

Each figure is the wall time of a whole command on one core, the best of three, taken in turns. The
large tree is filled by stackgen's own store and publishing code, but each installation is 20 small
files that this benchmark writes, since EasyBuild would need hours. An argument scales all sizes, as
in 0.1.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import product
from math import inf
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.render import AS_USER, BIN, ENV, on_one_core
from benchmarks.synthetic import write_project
from stackgen import load
from stackgen.building.builder import BuildJob, BuildOutcome
from stackgen.deploy import Tree, deploy, plan_deploy
from stackgen.deploy.removal import remove_modules
from stackgen.support.files import write_tree
from stackgen.tools.easybuild.builder import EasyBuildBuilder

ROUNDS = 3
DIAMOND, MOST_GROWTH = 300, 12
PACKAGES, MOST_FOR_EACH_BUILD, MOST_MEGABYTES = 1000, 1.2, 1000
MODULES, FILES, PLANNED = 3000, 20, 300
LEAST_SPEEDUPS = {"status --check": 20, "deploy": 20, "deploy --dry-run": 10}

SITE = """\
format: 1
provided:
  cmake: {version: 3.31.6, prefix: /usr}
  zlib: {version: 1.3.1, prefix: /usr}
"""
TOOLCHAINS = """\
toolchains:
  gnu: {compiler: gcc@14.2.0, provided: {gcc: {version: 14.2.0, prefix: /usr}}}
  llvm: {compiler: llvm@19.1.7, provided: {llvm: {version: 19.1.7, prefix: /usr}}}
"""
TARGETS = ("x86_64_v2", "zen2", "zen3", "skylake")

Checks = dict[str, bool]


def measure(*command: object, runs: int = ROUNDS, **env: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    figures = []
    for _ in range(runs):
        started = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), env=ENV | env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(map(str, command[:8]))}")
        figures.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    return min(figures)


def stackgen(
    project: Path, *arguments: str, runs: int = ROUNDS, cache: Path | str = os.devnull
) -> tuple[float, float]:
    """By default there is nowhere to keep a cache, so each run does all of its work."""
    places = ("--project", project, "--prefix", project / "apps")
    return measure(BIN / "stackgen", *arguments, *places, runs=runs, STACKGEN_CACHE=str(cache))


def make_project(folder: Path, count: int, sections: str = "", diamonds: bool = False) -> Path:
    """With `diamonds`, each library needs the two before it."""
    write_project(folder, count, chain=diamonds)
    for n in range(2, count) if diamonds else ():
        recipe, needed = folder / f"recipes/lib{n}/recipe.yaml", f"  - lib{n - 1}\n"
        recipe.write_text(recipe.read_text().replace(needed, f"{needed}  - lib{n - 2}\n"))
    builds = "".join(f"  - lib{n}\n" for n in range(count))
    (folder / "site/default.yaml").write_text(f"{SITE}{sections}builds:\n{builds}")
    return folder


def diamonds(scratch: Path, count: int) -> Checks:
    small, large = (
        stackgen(make_project(scratch / f"diamond-{n}", n, diamonds=True), "deploy", "--dry-run")[0]
        for n in (count, 10 * count)
    )
    return {
        f"deploy --dry-run of {count} builds in diamonds: {small:.2f} s; of {10 * count}: "
        f"{large:.2f} s: {large / small:.1f} times as long (target {MOST_GROWTH})": (
            large / small <= MOST_GROWTH
        )
    }


def matrix(scratch: Path, count: int) -> Checks:
    def dry_run(targets: Sequence[str]) -> tuple[float, float]:
        partitions = "".join(f"  p{n}: {{target: {each}}}\n" for n, each in enumerate(targets))
        sections = f"{TOOLCHAINS}partitions:\n{partitions}"
        project = make_project(scratch / f"matrix-{len(targets)}", count, sections)
        return stackgen(project, "deploy", "--dry-run")

    (one, _), (four, megabytes) = dry_run(TARGETS[:1]), dry_run(TARGETS)
    ratio = four / len(TARGETS) / one
    return {
        f"deploy --dry-run of {count} packages with 2 toolchains: {one:.2f} s on one partition, "
        f"{four:.2f} s on four: {ratio:.2f} times as long for each build "
        f"(target {MOST_FOR_EACH_BUILD})": ratio <= MOST_FOR_EACH_BUILD,
        f"on four partitions: {megabytes:.0f} MB (target {MOST_MEGABYTES})": (
            megabytes < MOST_MEGABYTES
        ),
    }


def fill_tree(project: Path) -> Tree:
    """Two generations: all of the site, and then the same without its last library."""

    def install(builder: EasyBuildBuilder, job: BuildJob) -> BuildOutcome:
        prefix, modules = job.folder / "software" / job.build.module, job.modules / "all"
        write_tree(prefix, {f"share/{n}": b"data" for n in range(FILES)})
        loads = "".join(f"depends-on {each.module}\n" for each in job.build.dependencies)
        text = f"#%Module\n{loads}prepend-path XDG_DATA_DIRS {prefix}/share\n"
        write_tree(modules, {job.build.module: text.encode()})
        return BuildOutcome(prefix, modules, "")

    def nothing(*arguments: Any) -> str:
        return ""

    stand_ins: dict[str, Any] = dict.fromkeys(("fetch", "prepare", "check"), nothing)
    tree = Tree.at(project / "apps")
    with (
        patch.multiple(EasyBuildBuilder, install=install, **stand_ins),
        patch("stackgen.deploy.publishing.load_fault", nothing),
        patch.dict(os.environ, STACKGEN_CACHE=str(project / "cache")),
    ):
        results = deploy(plan_deploy(load(project), tree))
        if faults := [result.error for result in results if result.error]:
            sys.exit(faults[0])
        remove_modules(tree, [results[-1].module])
    return tree


def beside_easybuild(project: Path, count: int, commands: Sequence[str], modules: str) -> Checks:
    """Each command with an empty cache, and then again."""
    out = project / "out"
    measure(BIN / "stackgen", "render", "--project", project, "--out", out, runs=1)
    files = sorted((out / "easybuild").rglob("*.eb"))
    eb = [*AS_USER, BIN / "eb", "--missing-modules", f"--robot={out / 'easybuild'}", *files]
    first, again, theirs = dict.fromkeys(commands, inf), dict.fromkeys(commands, inf), inf
    for number in range(ROUNDS):
        for name, times in product(commands, (first, again)):
            seconds, _ = stackgen(project, *name.split(), runs=1, cache=project / f"cache{number}")
            times[name] = min(times[name], seconds)
        theirs = min(theirs, measure(*eb, runs=1, MODULEPATH=modules)[0])
    return {
        f"{name} of {count}: {first[name]:.2f} s at first, and then {again[name]:.2f} s; "
        f"eb --missing-modules: {theirs:.1f} s: {theirs / first[name]:.1f} and "
        f"{theirs / again[name]:.1f} times faster (target {LEAST_SPEEDUPS[name]})": (
            theirs / again[name] >= LEAST_SPEEDUPS[name]
        )
        for name in commands
    }


def planning(scratch: Path, count: int) -> Checks:
    project = make_project(scratch / "planned", count)
    return beside_easybuild(project, count, ["deploy --dry-run"], "")


def keeping(scratch: Path, count: int) -> Checks:
    project = make_project(scratch / "tree", count)
    modules = fill_tree(project).modules("easybuild")
    # Rollbacks take turns in publishing the last library and taking it away, so this leaves it.
    print(f"       rollback of {count}: {stackgen(project, 'rollback', runs=3)[0]:.2f} s")
    return beside_easybuild(project, count, ["status --check", "deploy"], str(modules))


def main(scale: str = "1") -> int:
    on_one_core()
    missed = False
    with tempfile.TemporaryDirectory() as name:
        ENV["STACKGEN_CACHE"] = f"{name}/cache"
        parts = (diamonds, DIAMOND), (matrix, PACKAGES), (planning, PLANNED), (keeping, MODULES)
        for part, size in parts:
            for line, met in part(Path(name), round(size * float(scale))).items():
                print("met   " if met else "MISSED", line, flush=True)
                missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
