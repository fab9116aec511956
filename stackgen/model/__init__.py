"""The package model: frozen values that never touch a file, the network or a process."""

from stackgen.model.build import Build, ResolvedDependency, Stack, with_dependencies
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.gpu import GpuArch
from stackgen.model.origin import Origin, origin_of
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.resolved_steps import Download, ResolvedSmokeTest, Steps
from stackgen.model.site import BuildRequest, ProvidedSoftware, Site
from stackgen.model.spec import Spec, package_key
from stackgen.model.text import Placeholder, Text
from stackgen.model.versions import Version, VersionRange

__all__ = [
    "TOOLS",
    "Build",
    "BuildRequest",
    "Download",
    "GpuArch",
    "Origin",
    "Package",
    "Placeholder",
    "ProvidedSoftware",
    "Recipe",
    "ResolvedDependency",
    "ResolvedSmokeTest",
    "Site",
    "Spec",
    "Stack",
    "Steps",
    "Text",
    "Tool",
    "Version",
    "VersionRange",
    "origin_of",
    "package_key",
    "with_dependencies",
]
