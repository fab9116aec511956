"""Resolving 1,000 packages on 4 partitions and 2 toolchains, beside 1 and 1."""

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
import resource, sys, time, stackgen
project = stackgen.load(sys.argv[1], sys.argv[2])
project.select(), project.site
start = time.process_time()
builds = project.matrix().builds
print((time.process_time() - start) / len(builds), resource.getrusage(0).ru_maxrss * 1024)
"""


def resolve(root: Path, name: str, text: str) -> tuple[float, float]:
    """The processor time for each build, and the peak memory in bytes."""
    (root / "site" / f"{name}.yaml").write_text(f"format: 1\nextends: system\n{text}")
    seconds, peak = subprocess.check_output([sys.executable, "-c", RESOLVE, root, name]).split()
    return float(seconds), float(peak)


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_project(root, PACKAGES)
        (one, _), (many, peak) = resolve(root, "one", ONE), resolve(root, "many", MANY)
    print(f"{one * 1e3:.2f} ms a build on 1 x 1, {many * 1e3:.2f} ms on 4 x 2: {many / one:.2f}")
    print(f"{peak / 1e6:.0f} MB on 4 x 2")
    return many > one * MOST_FOR_EACH_BUILD or peak > MOST_BYTES


if __name__ == "__main__":
    sys.exit(main())
