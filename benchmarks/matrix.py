"""What a matrix costs: 1,000 packages on 4 partitions and 2 toolchains, beside 1 and 1."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.synthetic import write_project

PACKAGES = 1000
MOST_FOR_EACH_BUILD = 1.2
MOST_BYTES = 10**9
ONE = """
partitions:
  v1: {target: x86_64}
toolchains:
  old: {compiler: gcc@13.3.0, easybuild: {toolchain: GCC/13.3.0}}
"""
MANY = """
partitions:
  v1: {target: x86_64}
  v2: {target: x86_64_v2}
  v3: {target: x86_64_v3}
  gpu: {target: x86_64_v3, gpus: [sm_90]}
toolchains:
  old: {compiler: gcc@13.3.0, easybuild: {toolchain: GCC/13.3.0}}
  new: {compiler: gcc@14.3.0, easybuild: {toolchain: GCC/14.3.0}}
"""
# Reading the recipes costs the same on any site, and would flatter the larger one.
RESOLVE = """
import sys, time, stackgen
project = stackgen.load(sys.argv[1], sys.argv[2])
project.select(), project.site
start = time.process_time()
project.matrix()
print(time.process_time() - start)
"""


def measure(*arguments: str | Path) -> tuple[float, int, str]:
    """A Python process's processor time, its peak memory in bytes, and what it printed."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments[:3]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, printed


def main() -> bool:
    each_build: dict[str, list[float]] = {"resolve": [], "deploy --dry-run": []}
    peak = 0
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_project(root, PACKAGES)
        for name, text, builds in (("one", ONE, PACKAGES), ("many", MANY, PACKAGES * 8)):
            (root / "site" / f"{name}.yaml").write_text(f"format: 1\nextends: system\n{text}")
            each_build["resolve"].append(float(measure("-c", RESOLVE, root, name)[2]) / builds)
            deploy = ("deploy", "--dry-run", "--runtime", "host", "--prefix", root / name)
            seconds, peak, _ = measure("-m", "stackgen", *deploy, "--project", root, "--site", name)
            each_build["deploy --dry-run"].append(seconds / builds)
    for step, (one, many) in each_build.items():
        print(f"{step}: {one * 1e3:.2f} ms a build on 1 x 1, {many * 1e3:.2f} ms on 4 x 2")
    print(f"deploy --dry-run on 4 x 2: {peak / 1e6:.0f} MB at most")
    is_slow = any(many > one * MOST_FOR_EACH_BUILD for one, many in each_build.values())
    return is_slow or peak > MOST_BYTES


if __name__ == "__main__":
    sys.exit(main())
