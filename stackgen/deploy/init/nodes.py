"""The kinds of node that Slurm reports, as a draft of a site's partitions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from stackgen.model import GpuArch
from stackgen.model.machine import check_target

# What admins call processors and GPUs in Slurm's features and resources, beside archspec's names.
_TARGETS = {
    "naples": "zen",
    "rome": "zen2",
    "milan": "zen3",
    "trento": "zen3",
    "genoa": "zen4",
    "bergamo": "zen4",
    "turin": "zen5",
    "skylake": "skylake_avx512",
    "skl": "skylake_avx512",
    "clx": "cascadelake",
    "icx": "icelake",
    "spr": "sapphirerapids",
    "bdw": "broadwell",
    "emeraldrapids": "sapphirerapids",
    "hsw": "haswell",
    "grace": "neoverse_v2",
}
_LEVELS = {"avx512": "x86_64_v4", "avx512f": "x86_64_v4", "avx2": "x86_64_v3"}
_GPUS = {
    "sm_60": ("p100",),
    "sm_70": ("v100", "v100s"),
    "sm_75": ("t4",),
    "sm_80": ("a100", "a30"),
    "sm_86": ("a40", "a10", "a6000"),
    "sm_89": ("l4", "l40", "l40s"),
    "sm_90": ("h100", "h200", "gh200"),
    "sm_100": ("b200", "gb200"),
    "gfx906": ("mi50",),
    "gfx908": ("mi100",),
    "gfx90a": ("mi210", "mi250", "mi250x"),
    "gfx942": ("mi300", "mi300a", "mi300x", "mi325x"),
}
_ARCHITECTURE_OF_MODEL = {model: name for name, models in _GPUS.items() for model in models}

SINFO = ("sinfo", "-h", "-o", "%P|%G|%f")


@dataclass(frozen=True)
class Nodes:
    """Nodes of one Slurm partition that are alike."""

    partition: str
    target: str = ""
    """Nothing where their features do not tell."""
    feature: str = ""
    """The feature that told."""
    has_gpus: bool = False
    gpus: tuple[str, ...] = ()


def read_nodes(sinfo: str) -> list[Nodes]:
    """The kinds of node in what `SINFO` printed, those of the default partition first."""
    rows = [[*line.split("|"), "", ""] for line in sinfo.splitlines() if "|" in line]
    kinds = []
    for name, resources, features, *_ in sorted(rows, key=lambda row: not row[0].endswith("*")):
        target, feature = next(_targets(features.split(",")), ("", ""))
        has_gpus = "gpu" in resources
        words = re.findall(r"(?:sm_)?[a-z0-9]+", f"{resources},{features}".lower())
        gpus = tuple(sorted(set(_architectures(words)))) if has_gpus else ()
        kinds.append(Nodes(name.rstrip("*"), target, feature, has_gpus, gpus))
    return list(dict.fromkeys(kinds))


def _targets(features: list[str]) -> Iterator[tuple[str, str]]:
    """Each target that a feature names, with that feature; the most telling first."""
    vague = []
    for feature in features:
        whole = feature.lower().replace("-", "_")
        for word in (whole, whole.replace("_", ""), *re.split(r"[_:]", whole)):
            with suppress(ValueError):
                target = check_target(_TARGETS.get(word) or _LEVELS.get(word) or word)
                if target.startswith("x86") or target in ("aarch64", "arm"):
                    vague.append((target, feature))
                else:
                    yield target, feature
    yield from sorted((each for each in vague if each[0] not in ("x86", "arm")), reverse=True)


def _architectures(words: list[str]) -> Iterator[str]:
    for word in words:
        if word in _ARCHITECTURE_OF_MODEL:
            yield _ARCHITECTURE_OF_MODEL[word]
        elif word.startswith(("sm_", "gfx")):
            with suppress(ValueError):
                yield GpuArch.parse(word).name
