"""The installer for each tool."""

from stackgen.install.installer import Installer, Settings
from stackgen.install.store import Store
from stackgen.model.build import Stack
from stackgen.model.fields import Tool
from stackgen.runtimes import Runtime


def make_installer(
    tool: Tool, stack: Stack, runtime: Runtime, store: Store, settings: Settings | None = None
) -> Installer:
    """An installer for the builds of `stack` that `tool` can make. This runs nothing."""
    from stackgen.tools.easybuild.installer import EasyBuildInstaller
    from stackgen.tools.spack.installer import SpackInstaller

    kind = EasyBuildInstaller if tool == "easybuild" else SpackInstaller
    return kind(stack, runtime, store, settings or Settings())
