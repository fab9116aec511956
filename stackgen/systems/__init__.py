"""The build systems. A new one is a module here and a line below."""

from stackgen.systems import autotools, cmake, copy, make, meson, native, perl, python, r
from stackgen.systems.base import BuildSystem

__all__ = ["SYSTEMS", "BuildSystem"]

SYSTEMS: dict[str, BuildSystem] = {
    "cmake": cmake.CMake(),
    "autotools": autotools.Autotools(),
    "meson": meson.Meson(),
    "make": make.Make(),
    "python": python.Python(),
    "perl": perl.Perl(),
    "r": r.R(),
    "copy": copy.Copying(),
    "native": native.Native(),
}
