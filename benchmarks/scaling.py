"""Ten times the input may take at most twelve times as long.

    python -m benchmarks.scaling [CASE]...

A case writes an input of some size into an empty folder, and returns the arguments of the command
to run there. Each figure is the processor time of the whole command, the least of three runs.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from tests.helpers.archives import make_archive
from tests.importing.samples import PATCH, easyconfig

FACTOR, MOST_TIMES, RUNS = 10, 12, 3


def pin(work: Path, size: int) -> list[str]:
    """One recipe with `size` versions, none of which has a checksum."""
    (work / "recipes/lib").mkdir(parents=True)
    for number in range(size):
        (work / f"lib-1.{number}.tar.gz").write_bytes(make_archive(root=f"lib-1.{number}"))
    (work / "recipes/lib/recipe.yaml").write_text(
        "format: 1\nname: lib\ndescription: A library.\nhomepage: https://example.org\n"
        f"build: {{system: make}}\nsource:\n  url: {work.as_uri()}/lib-{{version}}.tar.gz\n"
        "versions:\n" + "".join(f"  1.{number}:\n" for number in range(size))
    )
    return ["pin", "lib"]


def import_(work: Path, size: int) -> list[str]:
    """`size` easyconfigs of one name, each with a version, an option and a patch of its own."""
    for number in range(size):
        more = f"configopts = '-DNUMBER={number}'\npatches = ['{number}.patch']"
        easyconfig(work / "in", more, version=f"1.{number}")
        (work / f"in/{number}.patch").write_text(PATCH)
    return ["import", "in", "--out", "out"]


CASES: dict[str, tuple[Callable[[Path, int], list[str]], int]] = {
    "pin": (pin, 150),
    "import": (import_, 150),
}
"""Each case, with its smaller size."""


def seconds(case: Callable[[Path, int], list[str]], size: int) -> float:
    """The least of some runs, each on a new input."""
    times = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as name:
            command = [sys.executable, "-m", "stackgen", *case(Path(name), size)]
            env = os.environ | {"STACKGEN_CACHE": f"{name}/cache", "STACKGEN_MIRROR": ""}
            with subprocess.Popen(command, cwd=name, env=env, stdout=subprocess.DEVNULL) as process:
                _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{' '.join(command[2:])} failed")
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def main(names: list[str]) -> int:
    if not set(names) <= CASES.keys():
        sys.exit(f"usage: python -m benchmarks.scaling [{' | '.join(CASES)}]...")
    met = True
    for name in names or CASES:
        case, size = CASES[name]
        small, large = seconds(case, size), seconds(case, FACTOR * size)
        print(
            f"  {name:<10}{size:>6,}: {small:6.2f} s {FACTOR * size:>7,}: {large:6.2f} s  "
            f"{large / small:.1f} times (target: at most {MOST_TIMES})",
            flush=True,
        )
        met = met and large <= MOST_TIMES * small
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
