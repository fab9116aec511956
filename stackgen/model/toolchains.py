"""How EasyBuild's toolchains build on each other.

`toolchains.json` lists the subtoolchains of those in EasyBuild 5.4's collection, as EasyBuild's own
`get_toolchain_hierarchy` gives them. `toolchain_parts.json`, which `scripts/toolchains` writes, has
what each of them loads.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from stackgen.model.tools import EasyBuildDependency, Toolchain


@cache
def _table() -> dict[str, list[str]]:
    table: dict[str, list[str]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return table


@cache
def known_toolchains() -> tuple[Toolchain, ...]:
    """Those of EasyBuild's releases, with their subtoolchains."""
    names = dict.fromkeys(name for top, below in _table().items() for name in (top, *below))
    return tuple(map(Toolchain.parse, names))


@cache
def subtoolchains(toolchain: Toolchain) -> tuple[Toolchain, ...]:
    """The toolchains in which EasyBuild looks for a dependency next, the nearest first.

    `system` is not among them: EasyBuild looks there only for a dependency that names it.
    """
    if toolchain.name == "GCC":
        return (Toolchain("GCCcore", toolchain.version),)
    return tuple(map(Toolchain.parse, _table().get(str(toolchain), ())))


@cache
def toolchains_above(toolchain: str) -> tuple[str, ...]:
    """Those that have it among their subtoolchains, as `foss/2025b` has `GCCcore/14.3.0`."""
    return tuple(name for name, below in _table().items() if toolchain in below)


@dataclass(frozen=True, slots=True)
class ToolchainModule:
    """A module that a toolchain is, or that it loads."""

    name: str
    version: str
    toolchain: Toolchain
    suffix: str = ""

    @property
    def module(self) -> str:
        return f"{self.name}/{self.version}{self.toolchain.label}{self.suffix}"

    @property
    def as_dependency(self) -> EasyBuildDependency:
        return EasyBuildDependency(
            name=self.name, version=self.version, suffix=self.suffix, toolchain=str(self.toolchain)
        )


@cache
def _parts() -> dict[str, dict[str, Any]]:
    file = Path(__file__).with_name("toolchain_parts.json")
    tables: dict[str, dict[str, Any]] = json.loads(file.read_bytes())
    return tables


def with_subtoolchains(toolchain: Toolchain) -> tuple[Toolchain, ...]:
    """The toolchain and those below it, without `system`."""
    return () if toolchain.is_system else (toolchain, *subtoolchains(toolchain))


@cache
def parts_of(toolchain: Toolchain) -> dict[str, ToolchainModule]:
    """By EasyBuild's name: the toolchain, its subtoolchains, and all that they load."""
    parts = {}
    for each in with_subtoolchains(toolchain):
        parts[each.name] = ToolchainModule(each.name, each.version, Toolchain())
        for row in _parts()["loads"].get(str(each), ()):
            name, version, own, *suffix = row.split()
            parts.setdefault(name, ToolchainModule(name, version, Toolchain.parse(own), *suffix))
    return parts


def virtuals_of(toolchain: Toolchain) -> dict[str, str]:
    """EasyBuild's name for what a toolchain has as `mpi`, `blas` and so on, in any version."""
    return dict(_parts()["virtuals"].get(toolchain.name, {}))
