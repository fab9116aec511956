"""`stackgen audit` on a large tree beside osv-scanner, and how many public recipes it can identify.

    python -m benchmarks.audit [--identity [EASYCONFIGS]]

The modules are all Python packages, since osv-scanner matches no others in a bill, and the records
are made up. `--identity` imports the easyconfigs of the installed EasyBuild instead, and counts.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from stackgen import load
from stackgen.audit import items_of_builds
from stackgen.audit.subjects import subjects_of
from stackgen.deploy import Tree
from stackgen.generations.records import (
    BuildEnvironment,
    GenerationChange,
    ModulePlacement,
    ModuleSet,
    PublishedModule,
    Slot,
)
from stackgen.model.deployment import DeploySettings
from stackgen.model.ingredients import Ingredient, IngredientDependency, Ingredients
from stackgen.store.installation import INPUTS_FORMAT, Inputs, Installation
from tests.audit.records import by_range, osv_scanner, record, write_dump

MODULES, RECORDS, PACKAGES, MOST_MEGABYTES, LEAST_SHARE, RUNS = 3000, 50_000, 20_000, 500, 0.7, 3
STACKGEN = [sys.executable, "-m", "stackgen"]


def write_tree(prefix: Path) -> None:
    """A generation in which each module needs up to three of the first three hundred."""
    chance, installations, now = random.Random(0), [], datetime.now(UTC)
    for number in range(MODULES):
        name, direct = f"p{number}", chance.sample(installations[:300], min(3, number))
        needs = tuple(
            IngredientDependency(Ingredient(each.package, "1.5"), ("link",), each.spec)
            for each in direct
        )
        inputs = Inputs(
            format=INPUTS_FORMAT, tool="easybuild", package=name, version="1.5", system=""
        )
        made = Installation(
            inputs=inputs,
            spec=f"{name}@1.5",
            ingredients=Ingredients(
                Ingredient(name, "1.5", pypi=name), needs=needs, is_complete=True
            ),
            key=f"{name}-1.5-0",
            identity="0",
            tool_version="5",
            created=now,
            prefix=prefix / "store" / name,
            module=f"{name}/1.5",
            modules=prefix / "store" / name,
            dependencies=tuple({key for each in direct for key in (each.key, *each.dependencies)}),
        )
        installations.append(made)
    place = BuildEnvironment(runtime="host", image="", project=prefix)
    entries = {
        each.module: PublishedModule(
            module=each.module,
            installation=each,
            placement=ModulePlacement(file=each.module, load=(each.module,)),
            files=(each.module,),
            checksum="",
            tests="",
            place=place,
            planned=now,
            user="",
        )
        for each in installations
    }
    tree, texts = Tree.at(prefix).create(DeploySettings()), dict.fromkeys(entries, b"#%Module\n")
    with tree.changing(), tree.draft() as draft:
        draft.write(Slot("", "easybuild"), ModuleSet(entries=entries), texts)
        draft.publish(GenerationChange())


def write_input(work: Path) -> None:
    write_tree(work / "tree")
    chance, records = random.Random(1), []
    for number in range(RECORDS):
        fixed = chance.choice([1, 2, 3, 4, 5, 1, 2, 3, 4, 9])
        versions = [f"1.{minor}.{patch}" for minor in range(fixed) for patch in range(10)]
        name = f"p{chance.randrange(PACKAGES)}"
        entry = by_range("introduced 0", f"fixed 1.{fixed}", name=name, versions=versions)
        records.append(record(f"T-{number}", entry, details=chance.randbytes(500).hex()))
    write_dump(work / "osv-scanner/PyPI/all.zip", *records)


def measure(command: list[object], env: dict[str, str], runs: int) -> tuple[float, float, dict]:
    """The least seconds and the most megabytes of some runs, and the JSON that was printed."""
    seconds, megabytes = [], []
    for _ in range(runs):
        with tempfile.TemporaryFile() as output:
            start, argv = time.perf_counter(), list(map(str, command))
            with subprocess.Popen(argv, env=env, stdout=output, stderr=subprocess.DEVNULL) as run:
                megabytes.append(os.wait4(run.pid, 0)[2].ru_maxrss * 1024 / 1e6)
            seconds.append(time.perf_counter() - start)
            output.seek(0)
            printed = output.read()
    return min(seconds), max(megabytes), json.loads(printed)


def speed(work: Path) -> bool:
    print(f"{MODULES:,} modules against {RECORDS:,} records")
    # In a process of its own, since a child's peak memory starts at that of this one.
    writer = multiprocessing.get_context("fork").Process(target=write_input, args=[work])
    writer.start()
    writer.join()
    tree, bill = ["--prefix", work / "tree"], work / "bill.cdx.json"
    subprocess.run([*STACKGEN, "sbom", *tree, "--out", bill], check=True, capture_output=True)
    scan, env = osv_scanner(bill, work)
    audit = [*STACKGEN, "audit", *tree, "--advisories", work / "osv-scanner", "--format=json"]
    ours, megabytes, audited = measure(audit, env, RUNS)
    theirs, their_megabytes, scanned = measure(scan, env, 1)  # It is far the slower.
    found = {(row["package"], a["id"]) for row in audited["results"] for a in row["advisories"]}
    wanted = {
        (each["package"]["name"], flaw["id"])
        for each in scanned["results"][0]["packages"]
        for flaw in each["vulnerabilities"]
    }
    print(f"  {'osv-scanner':<16}{theirs:6.2f} s {their_megabytes:5.0f} MB  {len(wanted)} findings")
    print(f"  {'stackgen audit':<16}{ours:6.2f} s {megabytes:5.0f} MB  {len(found)} findings")
    print(f"  (targets: no slower, under {MOST_MEGABYTES} MB, and none of its findings missed)")
    return ours <= theirs and megabytes < MOST_MEGABYTES and wanted <= found


def identity(easyconfigs: str, work: Path) -> bool:
    command = [*STACKGEN, "import", easyconfigs, "--out", work, f"--env=HOME={work}"]
    subprocess.run(command, capture_output=True, check=False)
    counts = Counter()
    for item in items_of_builds(load(work).resolve().builds):
        if not item.is_provided:
            known = [bool(subject.names) for subject in subjects_of(item)]
            has_code = item.part.origin or item.ingredients.components
            kind = "in part" if any(known) else "not at all" if has_code else "no source"
            counts["wholly" if all(known) else kind] += 1
    for kind, count in counts.most_common():
        print(f"  {kind:<12}{count:>7,} of {counts.total():,}, {count / counts.total():.1%}")
    print(f"  (target: {LEAST_SHARE:.0%} wholly)")
    return counts["wholly"] >= LEAST_SHARE * counts.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--identity", nargs="?", const=f"{sys.prefix}/easybuild/easyconfigs")
    easyconfigs = parser.parse_args().identity
    with tempfile.TemporaryDirectory() as name:
        return not (identity(easyconfigs, Path(name)) if easyconfigs else speed(Path(name)))


if __name__ == "__main__":
    sys.exit(main())
