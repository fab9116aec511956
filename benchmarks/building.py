"""Building the default site, beside bare `eb` on the same files in the same container.

Each figure is wall time. Both sides start with the image made and the sources downloaded, and with
an empty store, and both build one package at a time. Bare `eb` runs no smoke tests, so those are
timed apart. Arguments name the packages to build, in place of the whole site.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from stackgen import load
from stackgen.errors import UnavailableError
from stackgen.install import open_runtime
from stackgen.paths import shipped
from stackgen.render import render
from stackgen.runtimes import shell
from stackgen.runtimes.bootstrap import toolbox
from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.runtimes.images import EASYBUILD, images_folder
from stackgen.support.files import write_tree
from stackgen.tools.mirror.filling import prepare_mirror
from stackgen.tools.spack.host import find_spack

MOST_OVERHEAD, MOST_IDLE_SECONDS = 0.10, 2
FOR_SPACK = ("cccl", "hipcub")
"""Three short builds: enough to count the solves."""


def bare_eb(folder: Path, names: Sequence[str]) -> float:
    project = load(shipped(), "default")
    stack = project.resolve(names)
    runtime = open_runtime(None, project.site.container)
    tools = toolbox(runtime, "easybuild.main", EASYBUILD)
    write_tree(folder, render(stack, ["easybuild"]).files)
    prepare_mirror(stack.builds, folder / "sources")
    as_root = " --allow-use-as-root-and-accept-consequences" * (os.getuid() == 0)
    command = RuntimeCommand(
        shell.script(f"{tools.python.with_name('eb')} */*/*/*.eb --robot=easybuild{as_root}"),
        cwd=Path("/bare"),
        env={"EB_PYTHON": str(tools.python), "EASYBUILD_PREFIX": "/bare"},
        mounts=[*tools.mounts, Mount(folder, Path("/bare"), writable=True)],
    )
    started = time.perf_counter()
    code, output = runtime.capture(command)
    seconds = time.perf_counter() - started
    if code or len(list(folder.glob("modules/all/*/*"))) != len(stack.builds):
        sys.exit(f"bare eb failed:\n{output[-4000:]}")
    return seconds


def ours(cache: Path, *arguments: str) -> float:
    argv = [sys.executable, "-m", "stackgen", "build", "--project", str(shipped()), *arguments]
    env = os.environ | {
        "STACKGEN_CACHE": str(cache),
        "STACKGEN_MIRROR": str(cache.parent / "bare/sources"),
    }
    started = time.perf_counter()
    subprocess.run(argv, env=env, check=True, stdout=sys.stderr)
    return time.perf_counter() - started


def spack_solves(cache: Path, names: Sequence[str]) -> int:
    ours(cache, *names, "--tool=spack", "--no-smoke")
    logs = (log.read_bytes() for log in cache.glob("builds-*/logs/*.log"))
    return sum(log.count(b"==> Concretized ") for log in logs)


def main(names: Sequence[str]) -> int:
    with tempfile.TemporaryDirectory() as name:
        cache = Path(name, "cache")
        bare = bare_eb(Path(name, "bare"), names)
        print(f"bare eb: {bare:.0f} s", file=sys.stderr)
        cache.mkdir()
        (cache / images_folder().name).symlink_to(images_folder())
        built = ours(cache, *names, "--no-smoke", "--jobs=1")
        print(f"stackgen: {built:.0f} s", file=sys.stderr)
        smoke = ours(cache, *names)
        idle = max(ours(cache, *names) for _ in range(3))
        checks = {
            f"stackgen build --no-smoke: {built:.0f} s; bare eb: {bare:.0f} s: "
            f"{built / bare - 1:+.0%} (target {MOST_OVERHEAD:+.0%})": (
                built <= bare * (1 + MOST_OVERHEAD)
            ),
            f"nothing to do, worst of 3: {idle:.2f} s (target {MOST_IDLE_SECONDS})": (
                idle <= MOST_IDLE_SECONDS
            ),
        }
        notes = [f"the smoke tests, afterwards: {smoke:.0f} s"]
        try:
            find_spack()
        except UnavailableError as error:
            notes.append(f"Spack's solves were not counted: {error}")
        else:
            solves = spack_solves(cache, names or FOR_SPACK)
            checks[f"Spack's solves in one run: {solves} (target 1)"] = solves == 1
    for line, met in checks.items():
        print("met   " if met else "MISSED", line)
    for line in notes:
        print("      ", line)
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
