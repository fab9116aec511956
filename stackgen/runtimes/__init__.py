"""Places to run a build, behind one interface."""

from pathlib import Path

from stackgen.errors import InputError, UnavailableError
from stackgen.model.container import Container
from stackgen.runtimes.apptainer import Apptainer
from stackgen.runtimes.base import Runtime
from stackgen.runtimes.bubblewrap import Bubblewrap
from stackgen.runtimes.host import HostRuntime
from stackgen.runtimes.images import ImageKind, find_image, image_kind
from stackgen.runtimes.oci import Docker, Podman
from stackgen.runtimes.sandbox import Sandbox

__all__ = [
    "RUNTIMES",
    "SANDBOXES",
    "HostRuntime",
    "Runtime",
    "Sandbox",
    "choose_sandbox",
    "open_runtime",
]

SANDBOXES: tuple[type[Sandbox], ...] = (Bubblewrap, Podman, Apptainer, Docker)
"""In the order in which `auto` tries them."""
RUNTIMES = tuple(sandbox.name for sandbox in SANDBOXES)


def open_runtime(
    name: str | None = None,
    container: Container | None = None,
    base: Path = Path(),
) -> Runtime:
    """The named runtime (else the site's) with the site's image, which is made if need be.

    `base` is the folder that the container section's relative paths start from.
    """
    container = container or Container()
    if name in (None, "auto"):
        name = container.runtime
    if name == HostRuntime.name:
        return HostRuntime()
    kind = image_kind(container)
    if name == Bubblewrap.name and container.bootstraps and kind is not ImageKind.FOLDER:
        raise UnavailableError(
            "bubblewrap needs a root folder: install mmdebstrap to have one made, or give --root"
        )
    try:
        sandbox = choose_sandbox(str(name), kind)
    except UnavailableError as error:
        if not container.bootstraps:
            find_image(container, base)  # A fault in the site comes before a missing tool.
        elif name == "auto" and kind is not ImageKind.FOLDER:
            simplest = "or install bubblewrap and mmdebstrap, which need no set-up and no registry"
            raise UnavailableError(f"{error}\n{simplest}") from None
        raise
    return sandbox(find_image(container, base))


def choose_sandbox(name: str, kind: ImageKind) -> type[Sandbox]:
    """The runtime of that name, or for `auto` the first that works here and takes the image."""
    able = [sandbox for sandbox in SANDBOXES if kind in sandbox.kinds]
    wanted = [sandbox for sandbox in able if name in ("auto", sandbox.name)]
    if not wanted:
        others = ", ".join(sandbox.name for sandbox in able)
        raise InputError(f"{name} cannot run {kind.value}; choose from: {others}")
    faults = []
    for sandbox in wanted:
        if not (fault := sandbox.fault()):
            return sandbox
        faults.append(f"{sandbox.name}: {fault}\n    {sandbox.remedy}")
    raise UnavailableError("\n".join(["no container runtime can be used here", *faults]))
