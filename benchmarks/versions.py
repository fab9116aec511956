"""How rendering grows with the versions of two recipes that go in step."""

import sys
import tempfile
import time
from pathlib import Path

from stackgen import load
from stackgen.render import render

SMALL, LARGE, MOST_GROWTH = 200, 2000, 12

RECIPE = """\
format: 1
name: {name}
description: A library.
homepage: https://example.org/{name}
source: {{url: "https://example.org/{name}-{{version}}.tar.gz"}}
build: cmake
dependencies: [{needs}]
versions:
"""


def seconds(folder: Path, count: int, labelled: bool) -> float:
    label = "{{labels: {{spack: 9.{0}}}}}" if labelled else ""
    versions = "".join(f"  1.{each}: {label.format(each)}\n" for each in range(count))
    for name, needs in (("core", ""), ("prims", '"core@{version}"')):
        file = folder / "recipes" / name / "recipe.yaml"
        file.parent.mkdir(parents=True)
        file.write_text(RECIPE.format(name=name, needs=needs) + versions)
    (folder / "site").mkdir()
    (folder / "site" / "default.yaml").write_text("format: 1\nbuilds: [prims]\n")
    times = []
    for _ in range(3):
        started = time.process_time()
        render(load(folder).resolve())
        times.append(time.process_time() - started)
    return min(times)


def main() -> int:
    missed = False
    for labelled in (False, True):
        with tempfile.TemporaryDirectory() as name:
            small, large = (seconds(Path(name, str(n)), n, labelled) for n in (SMALL, LARGE))
        growth = large / small
        missed |= growth > MOST_GROWTH
        print(
            "MISSED" if growth > MOST_GROWTH else "met   ",
            f"{SMALL} versions in step{' with labels' if labelled else ''}: {small:.2f} s;",
            f"{LARGE}: {large:.2f} s: {growth:.1f} times as long (target {MOST_GROWTH})",
        )
    return missed


if __name__ == "__main__":
    sys.exit(main())
