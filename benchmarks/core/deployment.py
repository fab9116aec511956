"""Deploying the stack, and the table of what came of it."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.core.project import Bench
from benchmarks.core.user import build_and_run
from stackgen.support.files import replace_file

Row = Mapping[str, Any]


def deploy(bench: Bench, project: Path, tool: str, arguments: Sequence[str]) -> bool:
    """Deploy with one tool, print the table, and use the result. True if all of it worked."""
    done = bench.stackgen(project, "deploy", f"--tool={tool}", "--format=json", *arguments)
    if not (rows := json.loads(done.stdout or "{}").get("results")):
        sys.exit(f"stackgen deploy built nothing:\n{done.stdout}")
    seconds = _build_times(bench.folder / f"seconds-{tool}.json", rows)
    print(f"\n{'package':<23}{'version':<10}{'tool':<11}{'source':<25}{'verdict':<12}time")
    for row in rows:
        name, entry = row["package"], bench.entries.get(row["package"])
        took = f"{seconds[name]:.0f} s" if name in seconds else "-"
        print(
            f"{name:<23}{row['version']:<10}{tool:<11}{entry.source if entry else 'upstream':<25}"
            f"{_verdict(row):<12}{took}{', in an earlier run' if row['reused'] else ''}"
        )
    for row in (each for each in rows if each["status"] != "passed"):
        print(f"\n{row['package']}: {row['error']}\nlog: {row['log']}")
        for test in (each for each in row["smoke"] if each["verdict"] == "failed"):
            print(f"{test['name']}: {test['detail']}\nlog: {test['log']}")
    own = [row for row in rows if row["package"] in bench.entries]
    ran = sum(_verdict(row).startswith("ran-") for row in own)
    is_met = not done.returncode and ran == len(own)
    print(
        "met   " if is_met else "MISSED",
        f"{ran} of {len(own)} deployed with {tool}, with all their smoke tests run",
    )
    modules = {row["package"]: row["module"] for row in rows if row["status"] == "passed"}
    return ("netcdf-c" not in modules or build_and_run(bench, tool, modules)) and is_met


def _verdict(row: Row) -> str:
    """The status of a build that did not pass, or else the weakest verdict of its tests."""
    if row["status"] != "passed":
        return str(row["status"])
    verdicts = [test["verdict"] for test in row["smoke"]]
    return min(verdicts, key=lambda verdict: verdict.startswith("ran-"), default="no test")


def _build_times(file: Path, rows: Sequence[Row]) -> dict[str, float]:
    """Each package's time, from the run that built it."""
    seconds = json.loads(file.read_bytes()) if file.exists() else {}
    built = (row for row in rows if not row["reused"] and row["status"] != "skipped")
    seconds |= {row["package"]: row["seconds"] for row in built}
    replace_file(file, json.dumps(seconds))
    return seconds
