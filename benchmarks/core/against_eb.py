"""`deploy` into an empty tree, beside bare `eb` on the same easystack and cores."""

import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.core.project import Bench
from stackgen.runtimes import shell
from stackgen.support.files import reset_dir

MOST_RATIO = 1.05


def compare(bench: Bench, project: Path, names: Sequence[str]) -> bool:
    """Only stackgen inspects, tests and publishes. Neither has a compiler's cache."""
    scratch, cores = reset_dir(bench.folder / "against-eb"), len(os.sched_getaffinity(0))
    for command in (["render", "--tool=easybuild"], ["mirror"]):
        out = f"--out={scratch / command[0]}"
        bench.stackgen(project, *command, out, *names).check_returncode()
    easyconfigs = scratch / "render/easybuild"
    eb = ["eb", f"--easystack={easyconfigs}/easystack.yaml", f"--robot={easyconfigs}"]
    eb += [f"--prefix={scratch}/eb", f"--sourcepath={scratch}/mirror", f"--max-parallel={cores}"]
    eb += ["--allow-use-as-root-and-accept-consequences"] if os.getuid() == 0 else []
    deploy = [sys.executable, "-m", "stackgen", "deploy", f"--prefix={scratch}/tree", *names]
    bare, bare_cpu = _timed(bench, project, shell.script(shlex.join(eb)))
    ours, our_cpu = _timed(bench, project, [*deploy, "--jobs=1", f"--cores={cores}"])
    is_met = ours <= MOST_RATIO * bare
    print(
        "met   " if is_met else "MISSED",
        f"deploy: {ours:.0f} s; bare eb: {bare:.0f} s: {ours / bare:.2f} times "
        f"(target {MOST_RATIO}), on {cores} cores",
    )
    print(f"processor time: {our_cpu:.0f} s and {bare_cpu:.0f} s: {our_cpu / bare_cpu:.2f} times")
    return is_met


def _timed(bench: Bench, project: Path, argv: Sequence[str]) -> tuple[float, float]:
    """Wall time, and the processor's, which other work on the machine disturbs less."""
    started, used = time.perf_counter(), _processor_time()
    done = subprocess.run(argv, cwd=project, env=bench.env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(argv)} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return time.perf_counter() - started, _processor_time() - used


def _processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
