"""Whose GPUs a package can run on."""

import re
from collections.abc import Iterable

from stackgen.catalog.content import DependencyRow
from stackgen.model import Build, Package, Stack

VENDOR_OF_PLATFORM = {"cuda": "nvidia", "rocm": "amd"}
_ORDER = ("nvidia", "amd", "opencl")
# The names of platforms, devices, toolkits and their libraries. OpenCL runs on both vendors' GPUs.
_TELLING_NAMES = {
    re.compile(r"cuda(core|toolkit|-.*)?|cudnn|nccl|nvhpc|cutensor"): ("nvidia",),
    re.compile(
        r"hip(amd|blas(lt)?|cub|fft|fort|rand|solver|sparse)?|rccl|miopen(-hip)?|hsa-rocr-dev"
        r"|roc(m|mlibs|m-.*|blas|fft|prim|rand|solver|sparse|thrust)|llvm-amdgpu"
    ): ("amd",),
    re.compile(r"opencl|ocl-icd|pocl"): _ORDER,
}


class Vendors:
    """A package counts where its recipe can target a GPU, or a build of it runs on one."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._of_build: dict[Build, set[str]] = {}
        for build in stack.builds:
            needed = [link for link in build.links if link.at_run_time]
            names = [*(gpu.platform for gpu in build.gpus), *(link.name for link in needed)]
            inherited = (self._of_build.get(link.build, ()) for link in needed if link.build)
            self._of_build[build] = _named_by(names).union(*inherited)

    def of(self, package: Package, dependencies: Iterable[DependencyRow]) -> list[str]:
        recipe = package.recipe
        names = [package.name, *recipe.gpus, *(each.name for each in dependencies)]
        names += [test.device for test in recipe.smoke.values() if test.device]
        builds = self._stack.builds_of(package.name)
        found = _named_by(names).union(*(self._of_build[build] for build in builds))
        return [vendor for vendor in _ORDER if vendor in found]


def _named_by(names: Iterable[str]) -> set[str]:
    """A module's name, such as `rocm/6.0.3`, counts without its version."""
    return {
        vendor
        for name in names
        for pattern, vendors in _TELLING_NAMES.items()
        if pattern.fullmatch(name.partition("/")[0].lower())
        for vendor in vendors
    }
