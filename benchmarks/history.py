"""How `rollback` and clean-up grow with a tree's partitions and with its generations.

Each tree has 300 modules in each partition, and every generation has written them all anew. Each
figure is a whole command, the best of three. The smaller tree is the larger one's peer. An argument
scales the number of modules, as in 0.1.
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.deploying import BIN, Checks, fill_tree, make_project, measure
from stackgen.deploy import Tree
from stackgen.generations.records import GenerationChange, Slot

MODULES, MOST_GROWTH, MOST_MEGABYTES = 300, 12, 150
PARTITIONS, GENERATIONS = (3, 30), (20, 200)
COMMANDS = ("rollback", "remove --unused --older-than 90d")


def publish_again(tree: Tree, partitions: int, generations: int) -> None:
    """Copies of the tree's one slot. Lmod's cache is left out, since no command here reads it."""
    snapshot = tree.snapshot()
    modules = snapshot.modules(Slot("", "easybuild"))
    texts = snapshot.texts(modules.entries.values())
    for _ in range(generations):
        with tree.changing(), tree.draft() as draft:
            for name in ["", *(f"p{number}" for number in range(1, partitions))]:
                own = {
                    m: x.model_copy(update={"partition": name}) for m, x in modules.entries.items()
                }
                draft.write(Slot(name, "easybuild"), modules.with_entries(own, {}), texts)
            with patch("stackgen.generations.draft.write_spider_cache"):
                draft.publish(GenerationChange())


def growth(scratch: Path, count: int, noun: str, sizes: tuple[int, int]) -> Checks:
    figures = []
    for size in sizes:
        # `fill_tree` takes one module out again, and leaves two generations.
        tree = fill_tree(make_project(scratch / f"{noun}-{size}", count + 1))
        publish_again(tree, *((size, 2) if noun == "partitions" else (1, size - 2)))
        run = (BIN / "stackgen", "--prefix", tree.root)
        figures.append([measure(run[0], *each.split(), *run[1:]) for each in COMMANDS])
    checks = {}
    for command, (few, _), (many, megabytes) in zip(COMMANDS, *figures, strict=True):
        line = (
            f"{command} with {sizes[0]} {noun}: {few:.2f} s; with {sizes[1]}: {many:.2f} s and "
            f"{megabytes:.0f} MB: {many / few:.1f} times as long (target {MOST_GROWTH}"
        )
        has_limit = noun == "generations"
        line += f", and {MOST_MEGABYTES} MB)" if has_limit else ")"
        checks[line] = many / few <= MOST_GROWTH and not (has_limit and megabytes >= MOST_MEGABYTES)
    return checks


def main(scale: str = "1") -> int:
    missed, count = False, round(MODULES * float(scale))
    with tempfile.TemporaryDirectory() as name:
        for noun, sizes in (("partitions", PARTITIONS), ("generations", GENERATIONS)):
            for line, met in growth(Path(name), count, noun, sizes).items():
                print("met   " if met else "MISSED", line, flush=True)
                missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
