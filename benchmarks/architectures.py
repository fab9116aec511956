"""Builds the site `gpus`, and reads from the binaries which GPUs each partition has code for.

Most of the libraries are headers, so the binaries are their device smoke tests, and librocrand.
AMD's partitions are built in their container. NVIDIA's are built on this machine with the nvcc on
PATH, so that no image is pulled. Arguments name the packages to build, in place of all.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from stackgen import load
from stackgen.paths import shipped
from tests.helpers.tools import provided_here

# Each prints a line for each architecture that a binary has machine code for.
LISTING = {
    "hip": "grep -aoE 'amdgcn-amd-amdhsa--gfx[0-9a-f]+' %s | sed 's/.*--/holds /' | sort -u",
    "cuda": "grep -aoE -e '-arch sm_[0-9]+' %s | sed 's/-arch/holds/' | sort -u",
}
LIBRARIES = {"rocrand": "{prefix}/lib/librocrand.so"}


def write_project(folder: Path) -> None:
    """The shipped project, in which each device test lists architectures and does not run."""
    shutil.copytree(shipped() / "recipes", folder / "recipes")
    for file in folder.glob("recipes/*/recipe.yaml"):
        recipe = yaml.load(file.read_text(), yaml.BaseLoader)
        tests = {name: t for name, t in recipe["smoke"].items() if t.get("device") in LISTING}
        for test in tests.values():
            test |= {"run": LISTING[test.pop("device")] % "smoke", "expect": "^holds"}
        if library := LIBRARIES.get(file.parent.name):
            tests["library"] = {"run": LISTING["hip"] % library, "expect": "^holds"}
        others = re.sub(r"^smoke:.*\n(( .*)?\n)*", "", file.read_text(), flags=re.MULTILINE)
        file.write_text(others + yaml.safe_dump({"smoke": tests}))
    site = yaml.safe_load((shipped() / "site/gpus.yaml").read_text())
    for partition in site["partitions"].values():
        if "cuda" in partition["provided"]:
            del partition["container"]
            partition["provided"] = provided_here("gcc", "cmake", "gmake") | {"cuda": this_cuda()}
    (folder / "site").mkdir()
    (folder / "site/default.yaml").write_text(yaml.safe_dump(site, sort_keys=False))


def this_cuda() -> dict[str, str]:
    if not (nvcc := shutil.which("nvcc")):
        sys.exit("there is no nvcc on PATH")
    version = subprocess.check_output([nvcc, "--version"], text=True).split(", V")[1].split()[0]
    return {"version": version, "prefix": str(Path(nvcc).resolve().parents[1])}


def found(folder: Path, partition: str, names: Sequence[str]) -> Iterator[tuple[str, set[str]]]:
    """Each binary of a partition, with its architectures."""
    on_host = partition.startswith("sm_")
    command = ["deploy", f"--prefix={folder}/tree"] if on_host else ["build"]
    argv = [sys.executable, "-m", "stackgen", *command, *names, f"--partition={partition}"]
    done = subprocess.run([*argv, "--format=json"], cwd=folder, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.stdout.decode())
    for row in json.loads(done.stdout)["results"]:
        for test in row["smoke"]:
            held = re.findall(r"^holds (\w+)$", Path(test["log"]).read_text(), re.MULTILINE)
            yield f"{row['package']} {test['name']}", set(held)


def main(names: Sequence[str]) -> int:
    missed = False
    with tempfile.TemporaryDirectory() as name:
        write_project(folder := Path(name))
        for partition, stack in load(folder).matrix().stacks.items():
            own = [build.name for build in stack.builds if not names or build.name in names]
            for binary, held in found(folder, partition, own) if own else ():
                met = held == {partition}
                line = f"{partition}: {binary} holds {' '.join(sorted(held))}"
                print("met   " if met else "MISSED", line, flush=True)
                missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
