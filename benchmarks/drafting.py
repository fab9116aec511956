"""Draft recipes from real archives with `new`, and deploy them with no edit.

A seeded sample of the pool has the same number of archives for each of five build systems. Each
draft is deployed on what `init` finds, gets its checks from `sanity`, and is deployed again.
"""

import argparse
import csv
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from stackgen import load

LEAST_SHARE = 0.8
SYSTEMS = ("CMake", "Autotools", "Meson", "Python", "Makefile")


def stackgen(options: argparse.Namespace, *arguments: object) -> subprocess.CompletedProcess[str]:
    argv = [*shlex.split(options.wrapper), sys.executable, "-m", "stackgen", *map(str, arguments)]
    env = os.environ | {"STACKGEN_CACHE": str(options.folder / "cache")}
    return subprocess.run(argv, cwd=options.folder, env=env, capture_output=True, text=True)


def archives(options: argparse.Namespace) -> Iterator[Path]:
    """Under Debian's names for them. Spack's package tells the build system before the download."""
    rows = list(csv.DictReader(options.pool.open(encoding="utf-8"), delimiter="\t"))
    taken: Counter[str] = Counter()
    provided = load(options.folder).site.provided
    at_hand = {"c", "cxx", "fortran", *provided}
    at_hand |= {name for entries in provided.values() for each in entries for name in each.provides}
    seen = set()
    for row in random.Random(options.seed).sample(rows, len(rows)):
        file = options.packages / row["spack_package"].replace("-", "_") / "package.py"
        base = file.exists() and re.search(r"(?m)^class \w+\((\w+)Package", file.read_text("utf-8"))
        if not base or base[1] not in SYSTEMS or taken[base[1]] >= options.each:
            continue
        needed = set(
            re.findall(
                r'(?m)^    depends_on\("([\w-]+)(?!.*(?:when=|"test"))', file.read_text("utf-8")
            )
        )
        if row["name"] in seen or (options.only_at_hand and not needed <= at_hand):
            continue
        seen.add(row["name"])
        subprocess.run([*shlex.split(options.fetch), row["name"]], capture_output=True, check=False)
        found = options.mirror.glob(f"_source-cache/archive/*/{row['sha256']}.tar.*")
        if (archive := next(found, None)) and archive.stat().st_size <= options.most_kb * 1000:
            taken[base[1]] += 1
            yield Path(shutil.copy(archive, options.folder / Path(row["debian_path"]).name))


def deploy(options: argparse.Namespace, name: str) -> str:
    """What went wrong; empty if nothing did."""
    done = stackgen(
        options, "deploy", name, "--prefix=tree", f"--tool={options.tool}", "--format=json"
    )
    rows = json.loads(done.stdout or '{"results": []}')["results"]
    errors = [row["error"] for row in rows if row["status"] != "passed"]
    return str(next(iter(errors), done.stderr)) if done.returncode else ""


def trial(options: argparse.Namespace, archive: Path) -> bool:
    before = set(options.folder.glob("recipes/*"))
    done = stackgen(options, "new", archive)
    if done.returncode:
        print(f"failed   {archive.name}\n    {done.stderr.strip()}")
        return False
    [folder] = set(options.folder.glob("recipes/*")) - before
    fault = deploy(options, name := folder.name)
    if not fault:
        done = stackgen(options, "sanity", name, "--prefix=tree")
        fault = done.stderr if done.returncode else deploy(options, name)
    recipe = load(options.folder)[name].recipe
    checks = (*recipe.sanity.files, *recipe.sanity.dirs, *recipe.sanity.commands)
    fault = fault or ("" if checks or recipe.build.imports else "it has no sanity check")
    print(
        f"{'failed' if fault else 'passed':<9}{recipe.build.system:<10}{archive.name}", flush=True
    )
    print(*(f"    {line[:200]}\n" for line in fault.splitlines()[:8]), sep="", end="")
    return not fault


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drafting", description=__doc__)
    add = parser.add_argument
    add("pool", type=Path, help="a table with name, sha256, debian_path and spack_package")
    add("folder", type=lambda text: Path(text).absolute(), help="a new folder for the project")
    add("--packages", type=Path, required=True, help="the packages of Spack's collection")
    add("--mirror", type=Path, required=True, help="where the archives are, by checksum")
    add("--fetch", default="true", help="a command that puts a named archive there")
    add("--wrapper", default="", help="a command to run stackgen under, as one with no network")
    add("--tool", default="easybuild")
    add("--each", type=int, default=4, help="archives for each build system")
    add("--most-kb", type=int, default=5000)
    add("--only-at-hand", action="store_true", help="pass over what needs more than the site has")
    add("--seed", type=int, default=1)
    options = parser.parse_args()
    options.folder.mkdir(parents=True)
    stackgen(options, "init").check_returncode()
    verdicts = [trial(options, each) for each in archives(options)]
    is_met = sum(verdicts) >= LEAST_SHARE * len(verdicts)
    summary = f"{sum(verdicts)} of {len(verdicts)} drafts deploy with sanity checks"
    print("met   " if is_met else "MISSED", f"{summary} (target {LEAST_SHARE:.0%})")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
