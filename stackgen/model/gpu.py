"""GPU architectures. Their spellings are data, in `gpus.json`."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from stackgen.errors import suggest
from stackgen.model.versions import VersionRange

Platform = Literal["cuda", "rocm"]

_TABLE: dict[Platform, Any] = json.loads(Path(__file__).with_name("gpus.json").read_bytes())

ARCH_VARIANT: dict[Platform, str] = {name: row["variant"] for name, row in _TABLE.items()}
"""The variant that holds a platform's architectures, named as in Spack."""
PLATFORM_OF_VARIANT = {variant: platform for platform, variant in ARCH_VARIANT.items()}
EASYBUILD_PARAMETER: dict[Platform, str] = {
    name: row["easybuild_parameter"] for name, row in _TABLE.items()
}
SPACK_BASE: dict[Platform, str] = {name: row["spack_base"] for name, row in _TABLE.items()}
TOOLKITS: dict[Platform, list[str]] = {name: row["toolkits"] for name, row in _TABLE.items()}
"""The packages that hold a platform's compiler. The first is the usual one."""
TOOLKIT = {platform: names[0] for platform, names in TOOLKITS.items()}
PARTS_OF_HIP = ("comgr", "hsa-rocr-dev", "llvm-amdgpu")
"""What Spack packages by themselves, and every installation of HIP has."""


@dataclass(frozen=True, order=True, slots=True)
class GpuArch:
    """One architecture, however it was spelled: `sm_90a`, `90a` and `9.0a` are equal."""

    platform: Platform
    generation: int = field(repr=False)
    name: str
    spack: str = field(compare=False, repr=False)
    """Spack's spelling, which is also CMake's."""
    easybuild: str = field(compare=False, repr=False)

    @staticmethod
    @lru_cache(maxsize=512)
    def parse(text: str, known_only: bool = True) -> "GpuArch":
        """Without `known_only`, any name that is spelled like an architecture's will do."""
        for platform, row in _TABLE.items():
            if match := re.fullmatch(row["pattern"], text.lower()):
                spelled = {k: v.format_map(match.groupdict()) for k, v in row["spellings"].items()}
                arch = GpuArch(platform, int(match["major"]), **spelled)
                if arch.processor in row["known"] or not known_only:
                    return arch
        hint = suggest(text, (name for row in _TABLE.values() for name in row["known"]))
        raise ValueError(f'"{text}" is not a known GPU architecture; {hint}')

    @property
    def processor(self) -> str:
        """The name without features: `gfx90a` for `gfx90a:xnack+`."""
        return self.name.partition(":")[0]

    @property
    def members(self) -> tuple[str, ...]:
        """The processors that it stands for: several for a generic target, else its own.

        They are those of the table "AMDGPU Generic Processors" in LLVM's AMDGPUUsage.
        """
        generic = _TABLE[self.platform].get("members", {})
        return tuple(generic.get(self.processor, [self.processor]))

    @property
    def toolkit_versions(self) -> VersionRange | None:
        """The releases of CUDA or HIP that can compile for it, where that is known."""
        table = _TABLE[self.platform]["toolkit_versions"]
        found = (versions for versions, names in table.items() if self.processor in names)
        return next(map(VersionRange.parse, found), None)

    def __str__(self) -> str:
        return self.name


def is_known_to_every_spack(architecture: GpuArch) -> bool:
    """Whether even Spack 0.23's CudaPackage or ROCmPackage lists it."""
    row = _TABLE[architecture.platform]
    return (
        architecture.name in row["known"] and architecture.name not in row["newer_than_spack_0_23"]
    )


def known_architectures(platform: Platform) -> tuple[GpuArch, ...]:
    return tuple(map(GpuArch.parse, _TABLE[platform]["known"]))
