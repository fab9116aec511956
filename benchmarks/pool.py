"""Public recipes, from `import --rebase` to a module, with both tools and no edit.

The pool is a table of public easyconfigs and Spack packages, with the columns name, version,
sha256, easyconfig and spack_package. A seeded sample takes turns between the two collections and
among their build systems. It passes over a recipe only where an archive that it needs is too large
or cannot be had, and counts those. The builds run on this machine, on what `init` finds.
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
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from stackgen import InputError, load
from stackgen.deploy import Tree
from stackgen.model import TOOLS

LEAST_SHARE, MOST_INSPECTING = 0.9, 0.05
_INSPECTED = re.compile(r"^inspection: done in (\S+) s", re.MULTILINE)
_COMPARED = re.compile(
    r"bin/[^/]+|include/.+|lib/lib[^/]+\.(a|so)|lib/python[^/]+/[^/]+/\w+(\.py)?"
)
_SYSTEM = re.compile(r"^easyblock = ['\"](\w+)|^class \w+\((\w+)", re.MULTILINE)


@dataclass
class Trial:
    """One public recipe, and how far it came."""

    file: Path
    name: str
    version: str
    sha256: str
    direction: str
    package: str = ""
    outcome: str = ""
    detail: str = ""
    differences: list[str] = field(default_factory=list)
    seconds: float = 0
    inspecting: float = 0
    """The part of its builds' `seconds` that the inspection took."""


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.folder = options, options.folder.absolute()
        self.rows = list(csv.DictReader(options.pool.open(encoding="utf-8"), delimiter="\t"))
        self.name_of = {row["sha256"]: row["name"] for row in self.rows}
        self.mirror = Path(os.environ["STACKGEN_MIRROR"])
        self.env = os.environ | {"STACKGEN_CACHE": str(self.folder / "cache")}
        self.room_without_dependencies = options.count - options.with_dependencies

    def stackgen(self, project: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
        argv = [*shlex.split(self.options.wrapper), sys.executable, "-m", "stackgen"]
        argv += map(str, arguments)
        return subprocess.run(argv, cwd=project, env=self.env, capture_output=True, text=True)

    def candidates(self) -> Iterator[Trial]:
        """The whole pool in a seeded order that alternates directions and build systems."""
        easyconfigs = {file.name: file for file in self.options.easyconfigs.glob("*/*/*.eb")}
        kinds: dict[str, dict[str, list[Trial]]] = {tool: defaultdict(list) for tool in TOOLS}
        for row in self.rows:
            folder = re.sub(r"^(?=\d)", "_", row["spack_package"].replace("-", "_"))
            files = (
                easyconfigs.get(row["easyconfig"]),
                self.options.packages / folder / "package.py",
            )
            for tool, file in zip(TOOLS, files, strict=True):
                if file and file.is_file():
                    system = _SYSTEM.search(file.read_text(encoding="utf-8"))
                    trial = Trial(file, row["name"], row["version"], row["sha256"], tool)
                    kinds[tool][system[1] or system[2] if system else ""].append(trial)
        rng, queues = random.Random(self.options.seed), []
        for by_system in kinds.values():
            # Each system is spread evenly over the queue, with one of each at its head.
            placed = []
            for trials in by_system.values():
                rng.shuffle(trials)
                placed += [(i / len(trials), rng.random(), t) for i, t in enumerate(trials)]
            queues.append([trial for *_, trial in sorted(placed, key=lambda each: each[:2])])
        return (trial for pair in zip_longest(*queues) for trial in pair if trial)

    def archive_fault(self, sha256: str | None) -> str:
        def found() -> list[Path]:
            return list(self.mirror.glob(f"_source-cache/archive/*/{sha256}.*"))

        if not found() and self.options.fetch and sha256 in self.name_of:
            argv = [*shlex.split(self.options.fetch), self.name_of[sha256]]
            subprocess.run(argv, capture_output=True, check=False)
        if not (files := found()):
            return "no archive"
        return "too large" if files[0].stat().st_size > self.options.most_kb * 1000 else ""

    def add(self, trial: Trial, project: Path) -> None:
        """Import a recipe into `project`, and keep it there if it can be tried."""
        if fault := self.archive_fault(trial.sha256):
            trial.outcome = fault
            return
        backup = project.with_suffix(".before")
        shutil.copytree(project, backup)
        trial.outcome, trial.detail = self._import(trial, project)
        if trial.outcome:
            shutil.rmtree(project)
            backup.rename(project)
        else:
            shutil.rmtree(backup)

    def _import(self, trial: Trial, project: Path) -> tuple[str, str]:
        flags = ["--rebase", "--robot", "--out=.", "--format=json"]
        if trial.direction == "spack":
            name = trial.file.parent.name.lstrip("_").replace("_", "-")
            flags.append(f"--version={name}@{trial.version}")
        done = self.stackgen(project, "import", trial.file, *flags)
        rows = json.loads(done.stdout or '{"results": []}')["results"]
        own = next((row for row in rows if Path(row["path"]).samefile(trial.file)), None)
        if not own:
            return "failed", done.stderr[-1000:]
        if not own["portable"]:
            return "not portable", json.dumps(own["not_portable"][:1])
        trial.package = own["package"]
        try:
            builds = load(project).resolve([trial.package]).builds
        except InputError as error:
            return "failed", str(error)
        downloads = [each for build in builds for each in build.steps.downloads]
        if fault := next(
            filter(None, (self.archive_fault(d.origin.sha256) for d in downloads)), ""
        ):
            return fault, "of a dependency or a component"
        if len(builds) == 1 and self.options.with_dependencies:
            if not self.room_without_dependencies:
                return "no dependencies", ""
            self.room_without_dependencies -= 1
        reasons = [reason for build in builds for reason in build.skipped.values()]
        return ("failed", f"called portable, and skipped: {reasons[0]}") if reasons else ("", "")

    def deploy(self, project: Path, trials: Sequence[Trial]) -> None:
        prefix, names = project.with_suffix(".tree"), [trial.package for trial in trials]
        tools = {self.options.tool} if self.options.tool else set(TOOLS)
        flags = [f"--tool={self.options.tool or 'both'}", f"--prefix={prefix}", "--format=json"]
        flags += [f"--jobs={self.options.jobs}"] if self.options.jobs else []
        done = self.stackgen(project, "deploy", *names, *flags)
        project.with_suffix(".log").write_text(done.stderr + done.stdout, encoding="utf-8")
        rows = json.loads(done.stdout or '{"results": []}')["results"]
        for trial in trials:
            own = [row for row in rows if row["package"] == trial.package]
            for row in (each for each in own if each["log"]):
                if took := _INSPECTED.search(Path(row["log"]).read_text(errors="replace")):
                    trial.seconds += row["seconds"]
                    trial.inspecting += float(took[1])
            faults = [f"{r['tool']}: {r['error']}" for r in own if r["status"] != "passed"]
            if faults or {row["tool"] for row in own} != tools:
                trial.outcome, trial.detail = "failed", "\n".join(faults) or done.stderr[-2000:]
            else:
                trial.outcome, trial.differences = "passed", _differences(prefix, trial.package)
            _show(trial)

    def run(self) -> list[Trial]:
        start = self.folder / "start"
        start.mkdir(parents=True)
        self.stackgen(start, "init").check_returncode()
        seen: list[Trial] = []
        batch: list[Trial] = []
        taken = set(self.options.leave_out)
        project = Path(shutil.copytree(start, self.folder / "0"))
        for trial in self.candidates():
            if self.options.direction not in (None, trial.direction):
                continue
            if trial.name in taken or (self.options.only and trial.name not in self.options.only):
                continue
            self.add(trial, project)
            seen.append(trial)
            if trial.outcome == "not portable" and self.options.only_portable:
                continue
            if trial.outcome not in ("no archive", "too large", "no dependencies"):
                taken.add(trial.name)
                _show(trial) if trial.outcome else batch.append(trial)
            is_complete = len(taken) - len(self.options.leave_out) >= self.options.count
            # Spack solves a whole project at once, which spares it a solve for each package.
            if len(batch) == self.options.batch:
                self.deploy(project, batch)
                batch, project = [], Path(shutil.copytree(start, self.folder / str(len(seen))))
            if is_complete:
                break
        if batch:
            self.deploy(project, batch)
        return seen


def _differences(prefix: Path, package: str) -> list[str]:
    """The programs, headers, libraries and Python modules that only one tool installed."""
    files = {}
    for entry in Tree.existing(prefix).entries():
        if entry.name == package:
            names = (
                str(path.relative_to(entry.installation.prefix))
                for path in entry.installation.prefix.rglob("*")
            )
            same_lib = (re.sub("^lib64/", "lib/", name) for name in names)
            files[entry.tool] = set(filter(_COMPARED.fullmatch, same_lib))
    shared = set.intersection(*files.values())
    return [f"only {tool}: {name}" for tool in files for name in sorted(files[tool] - shared)]


def _show(trial: Trial) -> None:
    notes = [*trial.detail.strip().splitlines()[:12], *trial.differences[:4]]
    took = f" ({trial.seconds:.0f} s, {trial.inspecting:.2f} s inspecting)" if trial.seconds else ""
    print(f"{trial.outcome:<13}{trial.direction:<10}{trial.name} {trial.version}{took}", flush=True)
    print("".join(f"    {note[:200]}\n" for note in notes), end="", flush=True)


def _options() -> Any:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pool", description=__doc__)
    parser.add_argument("pool", type=Path, help="the table; STACKGEN_MIRROR holds its archives")
    parser.add_argument("folder", type=Path, help="a new folder for the projects, trees and logs")
    parser.add_argument("--packages", type=Path, required=True, help="Spack's packages/ folder")
    parser.add_argument(
        "--easyconfigs", type=Path, default=Path(sys.prefix, "easybuild/easyconfigs")
    )
    parser.add_argument("--fetch", help="a command that adds the archive of a name to the mirror")
    parser.add_argument("--wrapper", default="", help="a command to run stackgen under")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--only-portable", action="store_true", help="count no others")
    parser.add_argument("--with-dependencies", type=int, default=0, help="how many, at least")
    parser.add_argument("--batch", type=int, default=15, help="packages in one project")
    parser.add_argument("--most-kb", type=int, default=400, help="the largest archive")
    parser.add_argument("--direction", choices=TOOLS, help="only this tool's recipes")
    parser.add_argument("--tool", choices=TOOLS, help="build with this tool alone")
    parser.add_argument("--jobs", type=int, help="builds at a time")
    parser.add_argument("--only", nargs="*", default=[], metavar="NAME")
    parser.add_argument(
        "--leave-out", nargs="*", default=[], metavar="NAME", help="an earlier sample"
    )
    return parser.parse_args()


def main() -> int:
    trials = Bench(_options()).run()
    counts = Counter(trial.outcome for trial in trials)
    portable = counts["passed"] + counts["failed"]
    alike = sum(trial.outcome == "passed" and not trial.differences for trial in trials)
    is_met = counts["passed"] >= LEAST_SHARE * portable > 0
    print(f"passed over: {counts['too large']} too large, {counts['no archive']} with no archive")
    print(f"sampled: {portable + counts['not portable']}, of which {portable} are called portable")
    print(
        "met   " if is_met else "MISSED",
        f"{counts['passed']} of {portable} pass (target {LEAST_SHARE:.0%}); "
        f"{alike} of those have the same files from each tool",
    )
    inspecting = sum(trial.inspecting for trial in trials)
    added = inspecting / ((sum(trial.seconds for trial in trials) - inspecting) or 1)
    print(
        "met   " if added <= MOST_INSPECTING else "MISSED",
        f"the inspection adds {added:.1%} to the builds' time (target {MOST_INSPECTING:.0%})",
    )
    return not is_met or added > MOST_INSPECTING


if __name__ == "__main__":
    sys.exit(main())
