"""The build systems. A new one is a module here, a line below and one in `SYSTEM_RULES`."""

from stackgen.model.options import BuildSettings
from stackgen.systems import autotools, cmake, copy, make, meson, native, perl, python, r
from stackgen.systems.base import BuildSystem

__all__ = ["SYSTEMS", "BuildSystem", "system_of"]

SYSTEMS: dict[str, BuildSystem] = {
    each.name: each
    for each in (
        cmake.CMake(),
        autotools.Autotools(),
        meson.Meson(),
        make.Make(),
        python.Python(),
        perl.Perl(),
        r.R(),
        copy.Copying(),
        native.Native(),
    )
}


def system_of(settings: BuildSettings) -> BuildSystem:
    """The system of a recipe's `build`, or of a component."""
    return SYSTEMS[settings.system]
