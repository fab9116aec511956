"""What works on this machine, found by trying it, and how to mend what does not."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from stackgen.errors import StackgenError
from stackgen.model.container import Container
from stackgen.model.site import Site
from stackgen.paths import cache_dir
from stackgen.runtimes import SANDBOXES, Sandbox, open_runtime, shell
from stackgen.runtimes.findings import ToolAvailability
from stackgen.runtimes.gpus import find_gpus, nvidia_driver
from stackgen.runtimes.images import ImageKind, debian_root, image_kind
from stackgen.support.processes import ask
from stackgen.tools import BACKENDS

_GB = 10**9
_NEEDED_GB = 4
_STORAGE_DRIVER = "--format={{.Store.GraphDriverName}}"


def examine(site: Site, base: Path) -> list[ToolAvailability]:
    """Look at everything that building and deploying use. Nothing is downloaded or built."""
    runtimes = [_runtime(sandbox, site.container, base) for sandbox in SANDBOXES]
    return [
        *runtimes,
        _image(site.container, [each.name for each in runtimes if each.status == "ok"]),
        _cache(),
        *(tool.examine(site) for tool in BACKENDS),
        _modules(),
        *_gpus(),
        _program("slurm", "sbatch", "only `deploy --slurm` needs it"),
        _program("git", "git", "install git, for recipes with git sources"),
    ]


def _runtime(sandbox: type[Sandbox], container: Container, base: Path) -> ToolAvailability:
    if fault := sandbox.fault():
        status: Literal["missing", "broken"] = (
            "broken" if shutil.which(sandbox.program) else "missing"
        )
        return ToolAvailability(sandbox.name, status, fault, sandbox.remedy)
    detail = ask(sandbox.program, "--version")[1]
    at_hand = container.root or (container.bootstraps and debian_root(container).is_dir())
    if at_hand and sandbox.name != "docker":
        try:
            open_runtime(sandbox.name, container, base).check()
        except StackgenError as error:
            lines = str(error).splitlines()
            return ToolAvailability(
                sandbox.name, "broken", " ".join(lines[:-1] or lines), sandbox.remedy
            )
        detail += "; it starts the site's image"
    if sandbox.name == "podman" and ask("podman", "info", _STORAGE_DRIVER)[1] == "vfs":
        remedy = 'set driver = "overlay" in storage.conf: vfs copies a named image at every start'
        return ToolAvailability(sandbox.name, "ok", detail, remedy)
    return ToolAvailability(sandbox.name, "ok", detail)


def _image(container: Container, working: list[str]) -> ToolAvailability:
    kind = image_kind(container)
    able = [each.name for each in SANDBOXES if kind in each.kinds]
    wanted = [name for name in able if container.runtime in ("auto", name)]
    if not (usable := [name for name in wanted if name in working]):
        remedy = f"mend one of {', '.join(wanted or able)}"
        if container.bootstraps and kind is not ImageKind.FOLDER:
            remedy += ", or install mmdebstrap and use bubblewrap"
        return ToolAvailability(
            "image", "broken", f"no working runtime takes {kind.value}", remedy, True
        )
    if ready := container.image or container.root:
        detail = ready
    elif kind is ImageKind.DEFINITION:
        detail = f"the first build makes it on {container.base or 'debian:' + container.debian}"
    elif debian_root(container).is_dir():
        detail = str(debian_root(container))
    else:
        detail = f"the first build bootstraps Debian {container.debian} with mmdebstrap"
    return ToolAvailability("image", "ok", f"{detail}; builds will use {usable[0]}")


def _cache() -> ToolAvailability:
    cache = cache_dir()
    existing = next(folder for folder in (cache, *cache.parents) if folder.exists())
    remedy = "set STACKGEN_CACHE to a folder on a local disk with room"
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return ToolAvailability("cache", "broken", f"{existing} cannot be written to", remedy, True)
    free = shutil.disk_usage(existing).free / _GB
    detail = f"{cache}, {free:.0f} GB free"
    if free < _NEEDED_GB:
        return ToolAvailability(
            "cache", "broken", f"{detail}; an image and its builds need more", remedy
        )
    return ToolAvailability("cache", "ok", detail)


def _modules() -> ToolAvailability:
    name = (
        'if [ -n "$LMOD_CMD" ]; then echo "Lmod $LMOD_VERSION"; else echo Environment Modules; fi'
    )
    works, output = ask(*shell.script(f"{shell.HAS_MODULES} || exit", name))
    if works:
        return ToolAvailability("modules", "ok", output)
    remedy = "containers have their own; for `deploy`, install Lmod or Environment Modules"
    return ToolAvailability("modules", "missing", "no module command", remedy)


def _gpus() -> Iterator[ToolAvailability]:
    gpus = find_gpus()
    if not gpus:
        remedy = "smoke tests for CUDA and HIP will compile, and not run"
        yield ToolAvailability("gpu", "missing", "no NVIDIA or AMD device", remedy)
    for vendor, devices in (("NVIDIA", gpus.nvidia), ("AMD", gpus.amd)):
        main = [each for each in devices if each.name in ("nvidiactl", "kfd")]
        if not devices:
            continue
        if not all(os.access(device, os.R_OK | os.W_OK) for device in main):
            remedy = "add this user to the device's group, usually render or video"
            yield ToolAvailability("gpu", "broken", f"{vendor}: {main[0]} cannot be opened", remedy)
        elif vendor == "NVIDIA" and not nvidia_driver():
            remedy = "install the driver's libraries, or put their folder on LD_LIBRARY_PATH"
            yield ToolAvailability("gpu", "broken", "NVIDIA: libcuda.so.1 was not found", remedy)
        elif vendor == "NVIDIA" and Path("/dev/nvidia-uvm") not in devices:
            yield ToolAvailability(
                "gpu", "broken", "NVIDIA: no /dev/nvidia-uvm", "run nvidia-modprobe -u -c0"
            )
        else:
            yield ToolAvailability("gpu", "ok", f"{vendor}; `build --gpu` passes it through")


def _program(name: str, program: str, remedy: str) -> ToolAvailability:
    if path := shutil.which(program):
        return ToolAvailability(name, "ok", path)
    return ToolAvailability(name, "missing", f"{program} is not on PATH", remedy)
