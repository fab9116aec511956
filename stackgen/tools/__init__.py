"""EasyBuild and Spack behind one interface, so that no other code asks which tool it has."""

from typing import TYPE_CHECKING

from stackgen.model import TOOLS, Stack, Tool
from stackgen.tools.easybuild import EasyBuild
from stackgen.tools.interface import Backend
from stackgen.tools.spack import Spack

if TYPE_CHECKING:
    from stackgen.install import Installer, Settings, Store
    from stackgen.runtimes import Runtime

DEFAULT_TOOL: Tool = TOOLS[0]
BACKENDS: tuple[Backend, ...] = (EasyBuild(), Spack())


def backend(tool: Tool) -> Backend:
    return BACKENDS[TOOLS.index(tool)]


def make_installer(
    tool: Tool, stack: Stack, runtime: "Runtime", store: "Store", settings: "Settings | None" = None
) -> "Installer":
    """An installer for the builds of `stack` that `tool` can make. This runs nothing."""
    from stackgen.install.finder import Settings

    return backend(tool).installer()(stack, runtime, store, settings or Settings())
