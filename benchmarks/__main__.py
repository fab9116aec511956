"""Runs the benchmarks that are named, or all, one after the other. Use an idle machine."""

import os
import platform
import subprocess
import sys

BENCHMARKS = (
    *("render", "versions", "matrix", "sources", "scaling", "catalog", "importing"),
    *(
        "building",
        "inspection",
        "deploying",
        "adopting",
        "history",
        "login",
        "audit",
    ),
)
"""The others need more input, and run alone."""


def main(names: list[str]) -> int:
    if not set(names) <= set(BENCHMARKS):
        sys.exit(f"usage: python -m benchmarks [{' | '.join(BENCHMARKS)}]...")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
    # Users' installations keep their bytecode.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    missed = []
    for name in names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=env).returncode:
            missed.append(name)
    print(f"\nMissed a target, or failed: {', '.join(missed)}" if missed else "\nAll targets met.")
    return bool(missed)


sys.exit(main(sys.argv[1:]))
