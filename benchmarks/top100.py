"""The packages that centres really run, as collection entries and as imported recipes.

The table has the columns easybuild, spack and easyconfig. Each import goes into a project of its
own, with the site that `init` writes on this machine. Run this with the network off.
"""

import argparse
import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click.testing import CliRunner

from benchmarks.render import ENV
from stackgen.cli import main as stackgen_main
from stackgen.model import TOOLS
from stackgen.support.files import ensure_dir, replace_file, reset_dir
from stackgen.tools.easybuild.importing.lookup import public_file

LEAST_WITH_OWN_TOOL, LEAST_WITH_BOTH, SAMPLE = 90, 40, 10
_EB = ["eb", "--allow-use-as-root-and-accept-consequences", "--ignore-osdeps"]
Row = dict[str, str]


def stackgen(*arguments: object) -> tuple[int, str, str]:
    """In this process, since start-up would take most of the time."""
    done = CliRunner().invoke(stackgen_main, list(map(str, arguments)), catch_exceptions=False)
    return done.exit_code, done.stdout, done.stderr


def as_entries(rows: Sequence[Row], folder: Path) -> bool:
    names = [row["easyconfig"] for row in rows]
    site = {"format": 1, "builds": [{"collection": name} for name in names]}
    replace_file(reset_dir(folder) / "site/default.yaml", json.dumps(site))
    said = stackgen(
        "deploy", "--dry-run", "--format=json", "--project", folder, "--prefix", folder / "tree"
    )
    ours = [row["module"] for row in json.loads(said[1])["results"]]
    argv = [*_EB, f"--prefix={folder}/eb", "--dry-run", "--robot", *names]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    theirs = set(re.findall(r"\(module:\s+(\S+)\)", done.stdout))
    is_met = set(ours) == theirs and len(ours) == len(theirs)
    print("met   " if is_met else "MISSED", f"{len(ours)} builds planned; eb plans {len(theirs)}")
    for module in sorted(theirs.symmetric_difference(ours)):
        print(f"    only {'eb' if module in theirs else 'stackgen'}: {module}")
    return is_met


def imported(file: Path, tool: str, project: Path, site: Path) -> dict[str, Any]:
    """Whether it passes `lint` and plans with each tool, and the first complaint."""
    shutil.copytree(site, project)
    _, said, complaint = stackgen(
        "import", "--rebase", "--robot", file, "--out", project, "--format=json"
    )
    name = json.loads(said or '{"results": [{}]}')["results"][0].get("package") or "nothing"
    code, said, error = stackgen("lint", "--project", project)
    found: dict[str, Any] = {
        "package": name,
        "complaint": (complaint + said + error) if code else "",
    }
    for each in TOOLS:
        plan = ("deploy", "--dry-run", name, f"--tool={each}", "--prefix", project / "tree")
        failed, _, error = stackgen(*plan, "--project", project) if not code else (1, "", "")
        found[each] = not failed
        found["complaint"] += error if failed and each == tool else ""
    return found


def shipped_plans(name: str, project: Path, site: Path) -> bool:
    """Whether a shipped recipe of that name plans with both tools."""
    shutil.copytree(site, project)
    plan = ("deploy", "--dry-run", name, "--tool=both", "--prefix", project / "tree")
    return not stackgen(*plan, "--project", project)[0]


def really_plans(tool: str, project: Path) -> str:
    """The complaint of `eb -x` or of Spack's solver; nothing if it runs through."""
    out = project / "out"
    stackgen("render", "--tool", tool, "--out", out, "--project", project)
    argv = [
        "spack",
        "-c",
        f"config:install_tree:root:{out}/store",
        "-e",
        f"{out}/spack",
        "concretize",
    ]
    if tool == "easybuild":
        stack = f"--easystack={out}/easybuild/easystack.yaml"
        argv = [*_EB, f"--prefix={out}/eb", "-x", stack, f"--robot={out}/easybuild"]
    done = subprocess.run(argv, capture_output=True, text=True)
    return (done.stdout + done.stderr).strip()[-600:] if done.returncode else ""


def as_imports(rows: Sequence[Row], options: argparse.Namespace) -> bool:
    folder, site = options.folder, reset_dir(options.folder / "init")
    subprocess.run(
        [sys.executable, "-m", "stackgen", "init"], cwd=site, capture_output=True, check=True
    )
    both, verdicts = set(), []
    for tool in [options.tool] if options.tool else TOOLS:
        top, passed = reset_dir(folder / tool), []
        for row in rows:
            own = re.sub(r"^(?=\d)", "_", row["spack"].replace("-", "_"))
            file = (
                options.packages / own / "package.py"
                if tool == "spack"
                else public_file(row["easyconfig"])
            )
            assert file
            found = imported(file, tool, top / row["spack"], site)
            if found[tool]:
                passed.append(row["spack"])
            else:
                print(
                    f"{tool} {row['spack']}: {' '.join(found['complaint'].split())[:400]}",
                    flush=True,
                )
            both |= {row["spack"]} if all(found[each] for each in TOOLS) else set()
        verdicts.append(_report(len(passed), LEAST_WITH_OWN_TOOL, f"imported plan with {tool}"))
        sample = random.Random(options.seed).sample(passed, min(options.sample, len(passed)))
        faults = {name: really_plans(tool, top / name) for name in sample}
        for name, fault in faults.items():
            print(f"    {name}: {fault or 'runs through'}", flush=True)
        verdicts.append(
            _report(
                sum(not x for x in faults.values()), len(faults), f"run through in {tool} itself"
            )
        )
    top, names = reset_dir(folder / "shipped"), [row["spack"] for row in rows]
    both |= {name for name in names if shipped_plans(name, top / name, site)}
    print(" ".join(sorted(both)))
    return all([*verdicts, _report(len(both), LEAST_WITH_BOTH, "plan with both tools")])


def _report(count: int, least: int, what: str) -> bool:
    print("met   " if count >= least else "MISSED", f"{count} {what} (target {least})", flush=True)
    return count >= least


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.top100", description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("folder", type=lambda text: Path(text).absolute(), help="for the projects")
    parser.add_argument("names", nargs="*", help="only these, by Spack's names")
    parser.add_argument("--packages", type=Path, help="Spack's folder `packages`, to import")
    parser.add_argument("--tool", choices=TOOLS, help="import only this tool's files")
    parser.add_argument("--sample", type=int, default=SAMPLE, help="how many the real tools check")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_intermixed_args()
    os.environ["STACKGEN_CACHE"] = str(ensure_dir(options.folder) / "cache")
    os.environ.setdefault("LMOD_CMD", ENV["LMOD_CMD"])
    rows = list(csv.DictReader(options.table.read_text("utf-8").splitlines(), delimiter="\t"))
    rows = [row for row in rows if row["spack"] in options.names or not options.names]
    return not (
        as_imports(rows, options)
        if options.packages
        else as_entries(rows, options.folder / "entries")
    )


if __name__ == "__main__":
    sys.exit(main())
