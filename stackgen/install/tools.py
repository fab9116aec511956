"""The installer for each tool."""

from stackgen.install.easybuild import EasyBuildInstaller
from stackgen.install.installer import Installer, Settings
from stackgen.install.runtimes import Runtime
from stackgen.install.spack.installer import SpackInstaller
from stackgen.install.store import Store
from stackgen.model.build import Stack
from stackgen.model.fields import Tool


def make_installer(
    tool: Tool, stack: Stack, runtime: Runtime, store: Store, settings: Settings | None = None
) -> Installer:
    """An installer for the builds of `stack` that `tool` can make. This runs nothing."""
    kind = EasyBuildInstaller if tool == "easybuild" else SpackInstaller
    return kind(stack, runtime, store, settings or Settings())
