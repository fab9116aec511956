"""The keys that say which of a package's easyconfigs are for GPUs."""

from collections.abc import Mapping, Sequence
from typing import Any

from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.options import System
from stackgen.model.versions import Version
from stackgen.tools.easybuild.importing.conditions import BuildKind, ConditionPicker
from stackgen.tools.easybuild.importing.projection import EasyconfigProjection
from stackgen.tools.importing.versioning import without_empty

STAND_INS = ["sm_999", "gfx999"]
"""Architectures for builds that are rendered only to be compared."""
_FOR_CMAKE = "CMAKE_CUDA_ARCHITECTURES"


def set_kinds(projections: Sequence[EasyconfigProjection], system: System) -> None:
    """CUDA is a variant where one version comes with it and without it."""
    versions = [
        {each.version for each in projections if ("cuda" in each.platforms) == state}
        for state in (True, False)
    ]
    is_a_variant = not versions[0].isdisjoint(versions[1]) and _can_share_components(
        projections, system
    )
    for each in projections:
        each.kind = BuildKind(each.version, is_a_variant and "cuda" in each.platforms)


def _can_share_components(projections: Sequence[EasyconfigProjection], system: System) -> bool:
    """A bundle with no source of its own needs a component that no variant changes."""
    found: dict[Version, dict[bool, set[str]]] = {}
    for each in (each for each in projections if each.components and not each.origin):
        entries = {repr((part.name, part.entry(system))) for part in each.components}
        kinds = found.setdefault(each.version, {})
        kinds["cuda" in each.platforms] = entries & kinds.get("cuda" in each.platforms, entries)
    shared = (own.get(True, set()) & own.get(False, set()) for own in found.values())
    return system == "native" or all(shared)


def gpu_keys(leaders: Mapping[BuildKind, EasyconfigProjection]) -> dict[str, Any]:
    """The recipe's `variants`, `gpus` and `conflicts`."""
    conditions, gpus = ConditionPicker(leaders), {}
    for platform in ARCH_VARIANT:
        if own := [kind for kind, each in leaders.items() if platform in each.platforms]:
            when, *others = conditions.picking(own)
            gpus[platform] = without_empty({"when": not others and when})
    if not any(kind.cuda for kind in leaders):
        return {"gpus": gpus}
    message = "No easyconfig says how to build this"
    return {
        "variants": {"cuda": {"description": "Build for NVIDIA's GPUs"}},
        "gpus": gpus,
        "conflicts": [{"when": each, "message": message} for each in conditions.lacking()],
    }


def add_cmakes_architectures(build: dict[str, Any]) -> None:
    """CMakeMake passes them by itself wherever CUDA is loaded."""
    options = build.setdefault("options", {})
    cases = options.get(_FOR_CMAKE, [])
    cases = cases if isinstance(cases, list) else [cases]
    if all(isinstance(each, dict) and "when" in each for each in cases):
        own = {"variant": ARCH_VARIANT["cuda"]}
        options[_FOR_CMAKE] = [*cases, own] if cases else own
