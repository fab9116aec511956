"""EasyBuild and Spack's solver, for an image that does not have them."""

from dataclasses import dataclass
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.runtimes import Runtime
from stackgen.runtimes.command import PRIVATE, Mount, RuntimeCommand
from stackgen.runtimes.images import images_folder
from stackgen.support.digests import digest
from stackgen.support.files import staging
from stackgen.support.locks import locked

_BUILT_IN = Path("/opt/stackgen")
"""Where an image that was built from our definitions has them."""
_INSTALL = 'python3 -m venv "$1" && "$1/bin/pip" install --quiet --no-cache-dir "$2"'
_FIND = """
for python in "$1/bin/python" python3; do
    "$python" -c "import $2, sys; print('found', sys.executable)" 2>/dev/null && exit
done
"""


@dataclass(frozen=True)
class Toolbox:
    """A Python in the container that can import what a tool needs."""

    python: Path
    mounts: tuple[Mount, ...] = ()


def toolbox(runtime: Runtime, module: str, requirement: str) -> Toolbox:
    """The image's Python if it has `module`; else an environment that pip fills once."""
    folder = images_folder() / f"tools-{digest(runtime.image_id, requirement)}"
    inside = PRIVATE / "tools"
    if not folder.is_dir():
        _, output = runtime.capture(
            RuntimeCommand(["sh", "-c", _FIND, "find", str(_BUILT_IN), module])
        )
        if "found /" in output:
            return Toolbox(Path(output.rpartition("found ")[2].strip()))
        with locked(folder, runtime.cancelled):
            if not folder.is_dir():
                _install(runtime, requirement, folder, inside)
    return Toolbox(inside / "bin" / "python", (Mount(folder, inside),))


def _install(runtime: Runtime, requirement: str, folder: Path, inside: Path) -> None:
    with staging(folder) as partial:
        argv = ["sh", "-c", _INSTALL, "install", str(inside), requirement]
        mounts = [Mount(partial, inside, writable=True)]
        code, output = runtime.capture(RuntimeCommand(argv, mounts=mounts, network=True))
        if code:
            raise UnavailableError(
                "\n    ".join(
                    [
                        f"the image does not have {requirement}, and pip could not add it:",
                        *output.splitlines()[-8:],
                        "put it in the image; or the image needs python3-venv, and pip a network",
                    ]
                )
            )
