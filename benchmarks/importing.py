"""Imports the two public collections, and has the real tools judge what is rendered from them.

    python -m benchmarks.importing [--easyconfigs DIR] [--spack-packages DIR] [--coverage [PART]]

By default it measures time and memory beside EasyBuild, in about three minutes. `--coverage` counts
what survives the round trip instead, for `easyconfigs`, `packages` or both, in about ten.

The easyconfigs are by default those of the installed EasyBuild. Spack is that of SPACK_ROOT, and
its packages those that it calls builtin.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from stackgen.importing import find_files
from stackgen.tools.easybuild.importing.tables import tables
from tests.importing import measuring

SAMPLE = 200
SEED = 1
PARTS = ["easyconfigs", "packages"]


def timed_import(path, project, *options):
    """The results of `stackgen import`, its seconds of processor time, and its peak megabytes."""
    command = [sys.executable, "-m", "stackgen", "import", path, "--out", project, *options]
    with subprocess.Popen([*command, "--format", "json"], stdout=subprocess.PIPE) as process:
        results = json.load(process.stdout)["results"]
        usage = os.wait4(process.pid, 0)[2]
    return results, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def share(what, count, total, target):
    return (
        what,
        f"{count} of {total}, {count / total:.1%}",
        f"{target:.0%}",
        count >= target * total,
    )


def show(found):
    for name, faults in list(found.items())[:20]:
        print(f"  {name}: {', '.join(faults)[:300]}", file=sys.stderr)


def sample_of(stack, results):
    names = sorted({stack.packages[each["package"]].recipe.name_in("spack") for each in results})
    return random.Random(SEED).sample(names, min(SAMPLE, len(names)))


def easyconfigs(collection, spack, work):
    # Some easyconfigs name a licence file under HOME.
    results = timed_import(collection, work / "project", f"--env=HOME={work / 'originals'}")[0]
    originals = measuring.read_with_easybuild(find_files([collection]), work / "originals")
    total = len(results)
    yield share("easyconfigs imported", sum(r["status"] != "failed" for r in results), total, 0.99)
    stack = measuring.render_project(work / "project", work / "out")
    found = measuring.easyconfig_differences(originals, work / "out", work / "rendered")
    show(differing := {path: names for path, names in found.items() if names})
    yield share("the same to EasyBuild", total - len(differing), total, 0.97)
    portable = [each for each in results if each["portable"]]
    yield share("portable to Spack", len(portable), total, 0.6)
    if spack:
        names, repository = sample_of(stack, portable), measuring.repository_of(stack, work / "out")
        complaints = measuring.audit(spack, repository, names, work / "audit")
        print(*complaints, sep="\n", file=sys.stderr)
        verdict = "findings" if complaints else "clean"
        yield f"Spack loads and audits {len(names)}", verdict, "clean", not complaints


def speed(collection, work):
    seconds, megabytes = timed_import(collection, work / "project", f"--env=HOME={work}")[1:]
    peer = measuring.seconds_to_load(find_files([collection]), work / "peer")
    times = f"{seconds:.1f} s; EasyBuild loads in {peer:.1f} s, {peer / seconds:.1f} times that"
    yield "processor time to import", times, "5 times", peer >= 5 * seconds
    yield "peak memory", f"{megabytes:.0f} MB", "1000 MB", megabytes < 1000


def packages(collection, spack, work):
    results = timed_import(collection, work / "project")[0]
    total = len(results)
    imported = [each for each in results if each["status"] != "failed"]
    stack = measuring.render_project(work / "project", work / "out")
    originals = measuring.read_with_spack(spack, None, list(stack.packages), work / "originals")
    whole = sum(has_versions(stack.packages[r["package"]].recipe, originals) for r in imported)
    yield share("packages with their versions and checksums", whole, total, 0.95)
    complete = [each for each in results if each["status"] == "complete"]
    yield share("with nothing left behind", len(complete), total, 0.6)
    yield share("portable to EasyBuild", sum(each["portable"] for each in results), total, 0.45)
    names, repository = sample_of(stack, complete), measuring.repository_of(stack, work / "out")
    rendered = measuring.read_with_spack(spack, repository, names, work / "rendered")
    found = {name: measuring.package_differences(originals[name], rendered[name]) for name in names}
    show(differing := {name: parts for name, parts in found.items() if parts})
    yield share("the same to Spack", len(names) - len(differing), len(names), 1)


def has_versions(recipe, originals):
    """Whether the recipe has every version that Spack sees, each with Spack's checksum."""
    if "versions" in recipe.spack.omit:
        return not originals[recipe.name_in("spack")].get("versions", True)
    ours = {
        str(version): repr((release.sha256, recipe.spack.versions.get(version))).lower()
        for version, release in recipe.versions.items()
    }
    theirs = originals[recipe.name_in("spack")].get("versions", {})
    return ours.keys() == theirs.keys() and all(
        checksum in ours[version] for version in theirs for checksum in theirs[version]["checksums"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--easyconfigs", type=Path)
    parser.add_argument("--spack-packages", type=Path)
    parser.add_argument("--coverage", nargs="?", const="both", choices=["both", *PARTS])
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is not removed")
    options = parser.parse_args()
    spack = Path(os.environ["SPACK_ROOT"]) if os.environ.get("SPACK_ROOT") else None
    parts = PARTS if options.coverage == "both" else [options.coverage or "speed"]
    rows = []
    if not spack and parts != ["speed"]:
        rows.append(("Spack's part", "not run: SPACK_ROOT is not set", "run", False))
    with tempfile.TemporaryDirectory() as folder:
        work = options.keep or Path(folder)
        collection = options.easyconfigs or tables().collections[0]
        if "speed" in parts:
            rows += speed(collection, work / "speed")
        if "easyconfigs" in parts:
            rows += easyconfigs(collection, spack, work / "easyconfigs")
        if "packages" in parts and spack:
            collection = options.spack_packages or measuring.builtin_packages(spack, work)
            rows += packages(collection, spack, work / "packages")
    for what, figure, target, met in rows:
        print(f"{what}: {figure} (target {target}, {'met' if met else 'MISSED'})")
    return 0 if all(met for *_, met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
