"""Looks in EasyBuild's own collection for the version of a dependency on another toolchain."""

from stackgen.model.toolchains import subtoolchains
from stackgen.model.tools import EasyBuildDependency, Toolchain
from stackgen.tools.easybuild.importing.lookup import public_files
from stackgen.tools.easybuild.importing.naming import versions_of


def newest_version(pin: EasyBuildDependency, toolchain: Toolchain) -> str | None:
    """The newest with the pin's name and suffix that a build on `toolchain` would find."""
    names = [file.name.removeprefix(f"{pin.name}-") for file in public_files(str(pin.name))]
    endings = [
        f"-{t.name}-{t.version}{pin.suffix}.eb" for t in (toolchain, *subtoolchains(toolchain))
    ]
    labels = [name.removesuffix(end) for name in names for end in endings if name.endswith(end)]
    return max(labels, key=versions_of(labels).__getitem__, default=None)
