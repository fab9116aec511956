"""The inspection of large installations, beside a plain read of the same files.

    python -m benchmarks.inspection [FOLDER...]

Of each hundred files, one is a library, one a script, one a link, and the rest are headers, Python
modules and data. CPU time includes the loader's. With folders, it inspects the software in each as
if it were an installation for x86_64, and prints the findings.
"""

import os
import platform
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from stackgen.building.usability import inspect
from tests.building.inspection.made import Made

SIZES, MOST_GROWTH = (20_000, 200_000), 1.3
_TEXT = b"int some_function(int first, int second);\n" * 50


def fill(made: Made, count: int) -> None:
    made.run("library libsmall.so -lm")
    for number in range(count):
        folder = made.prefix / "lib" / f"part{number // 100}"
        folder.mkdir(parents=True, exist_ok=True)
        if number % 100 == 0:
            shutil.copy(made.work / "libsmall.so", folder / "plugin.so")
        elif number % 100 == 1:
            (folder / "link.so").symlink_to("plugin.so")
        elif number % 100 == 2:
            (folder / "script").write_bytes(b"#!/bin/sh\n" + _TEXT)
            (folder / "script").chmod(0o755)
        else:
            (folder / f"{number}.{('h', 'py', 'dat')[number % 3]}").write_bytes(_TEXT)


def read_all(prefix: Path) -> None:
    for folder, _, names in os.walk(prefix):
        for name in names:
            Path(folder, name).read_bytes()


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Wall time and CPU time."""
    wall, cpu = time.monotonic(), sum(os.times()[:4])
    work()
    return time.monotonic() - wall, sum(os.times()[:4]) - cpu


def measure(count: int) -> float:
    """The inspection's CPU time for each file."""
    with tempfile.TemporaryDirectory() as folder:
        made = _made(Path(folder))
        fill(made, count)
        arguments = made.arguments()
        assert not inspect(*arguments)
        ours, peer = timed(lambda: inspect(*arguments)), timed(lambda: read_all(made.prefix))
        for label, (wall, cpu) in (("inspection", ours), ("plain read", peer)):
            print(f"{count:>7} files, {label}: {wall:6.2f} s, {cpu:6.2f} s of CPU", flush=True)
    return ours[1] / count


def show_findings(software: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        made = _made(Path(folder))
        made.prefix.rmdir()
        made.prefix.symlink_to(software.absolute())
        findings = inspect(*made.arguments())
    print(*findings, f"{software}: {dict(Counter(each.kind for each in findings))}", sep="\n")


def _made(folder: Path) -> Made:
    made = Made(folder)
    made.site = f"target: {platform.machine()}"
    return made


def main(folders: list[str]) -> int:
    for folder in folders:
        show_findings(Path(folder))
    if folders:
        return 0
    small, large = map(measure, SIZES)
    is_met = large <= MOST_GROWTH * small
    print(
        "met   " if is_met else "MISSED",
        f"a file takes {large / small:.2f} times as long among {SIZES[1]} as among {SIZES[0]} "
        f"(target {MOST_GROWTH})",
    )
    return not is_met


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
