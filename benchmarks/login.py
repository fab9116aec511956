"""Sourcing `init.sh` on a site with four partitions, beside one `module use` in Lmod.

Each figure is the median of fresh shells, less that of a shell that does nothing.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stackgen.generations.login import login_of, login_scripts
from stackgen.generations.records import SlotRecord
from stackgen.model import Site
from stackgen.support.files import write_tree

RUNS, MOST_MILLISECONDS = 50, 20
LMOD = "/usr/share/lmod/lmod/libexec/lmod"
PARTITIONS = {
    "any": {},
    "cpu": {"target": "zen4"},
    "nvidia": {"target": "x86_64_v2", "gpus": ["sm_90"]},
    "amd": {"target": "x86_64_v2", "gpus": ["gfx90a"]},
}


def milliseconds(script: str) -> float:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        subprocess.run(["bash", "-ec", script], check=True)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for partition in PARTITIONS:
            (root / "partitions" / partition / "modules/easybuild").mkdir(parents=True)
        site = Site.model_validate({"format": 1, "builds": [], "partitions": PARTITIONS})
        slots = [SlotRecord(partition=each, tool="easybuild", home=1) for each in PARTITIONS]
        write_tree(root, login_scripts(root, "", login_of(site), slots))
        bare = milliseconds(":")
        ours = milliseconds(f'. {root}/init.sh; [ -n "$STACKGEN_ACTIVE_PARTITION" ]') - bare
        peer = milliseconds(f'eval "$({LMOD} bash use {root}/partitions/any/modules)"') - bare
    print(f"init.sh: {ours:.1f} ms (at most {MOST_MILLISECONDS}); module use: {peer:.1f} ms")
    return ours > MOST_MILLISECONDS


if __name__ == "__main__":
    sys.exit(main())
