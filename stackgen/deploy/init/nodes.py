"""The kinds of node that Slurm reports, as a draft of a site's partitions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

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
    "knl": "mic_knl",
    "grace": "neoverse_v2",
    # No cluster of today runs POWER big-endian, which is what these names are to archspec.
    "power8": "power8le",
    "power9": "power9le",
    "power10": "power10le",
}
# archspec's names of what clusters have. Others, such as m2, mean something else in a feature.
_SERVERS = re.compile(
    r"nehalem|westmere|(sandy|ivy)bridge|(has|broad)well|skylake_avx512|(cascade|ice)lake|\w+rapids"
    r"|mic_knl|zen\d?|power\d+le|thunderx2|a64fx|neoverse_\w+|ampere1a?"
)
_LEVELS = {"avx512": "x86_64_v4", "avx512f": "x86_64_v4", "avx2": "x86_64_v3"}
_FAMILIES = re.compile(r"x86_64(_v\d)?|aarch64|ppc64le")
_DENIAL = re.compile(r"no[nt]?[-_]", re.IGNORECASE)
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
class NodeGroup:
    """Nodes of one Slurm partition that are alike."""

    partition: str
    target: str = ""
    """Nothing where their features do not tell."""
    feature: str = ""
    """The feature that told."""
    has_gpus: bool = False
    gpus: tuple[str, ...] = ()
    gpu_type: str = ""
    """The type of their GPUs, as in `--gres=gpu:TYPE:1`."""
    gpu_feature: str = ""
    """The feature that names their GPUs, where no type does."""


def read_nodes(sinfo: str) -> list[NodeGroup]:
    """The kinds of node in what `SINFO` printed, those of the default partition first."""
    rows = [[*line.split("|"), "", ""] for line in sinfo.splitlines() if "|" in line]
    kinds = []
    for name, resources, listed, *_ in sorted(rows, key=lambda row: not row[0].endswith("*")):
        features = [each for each in listed.split(",") if not _DENIAL.match(each)]
        nodes = NodeGroup(name.rstrip("*"), *next(_targets(features), ("", "")))
        kinds.append(_with_gpus(nodes, resources, features))
    return list(dict.fromkeys(kinds))


def _with_gpus(nodes: NodeGroup, resources: str, features: list[str]) -> NodeGroup:
    """`resources` is such as `gpu:a100:4(S:0,1),gpumem:40G`."""
    entries = (each.split(":") for each in re.sub(r"\(.*?\)", "", resources).split(","))
    gpus = [rest for name, *rest in entries if name == "gpu" and rest[-1:] != ["0"]]
    if not gpus:
        return nodes
    types = [each[0] for each in gpus if each and not each[0].isdecimal()]
    named = {each: found for each in types if (found := set(_architectures(each)))}
    gpu_type, gpu_feature = next(iter(named or types), ""), ""
    if not named:
        named = {each: found for each in features if (found := set(_architectures(each)))}
        gpu_feature = next(iter(named), "")
    names = tuple(sorted(set().union(*named.values())))
    return replace(nodes, has_gpus=True, gpus=names, gpu_type=gpu_type, gpu_feature=gpu_feature)


def _targets(features: list[str]) -> Iterator[tuple[str, str]]:
    """Each target that a feature names, with that feature; the most telling first."""
    vague = []
    for feature in features:
        whole = feature.lower().replace("-", "_")
        for word in (whole, whole.replace("_", ""), *re.split(r"[_:]", whole)):
            with suppress(ValueError):
                target = check_target(_TARGETS.get(word) or _LEVELS.get(word) or word)
                if _SERVERS.fullmatch(target):
                    yield target, feature
                elif _FAMILIES.fullmatch(target):
                    vague.append((target, feature))
    yield from sorted(vague, reverse=True)


def _architectures(text: str) -> Iterator[str]:
    for word in re.findall(r"(?:sm_)?[a-z0-9]+", text.lower()):
        if word in _ARCHITECTURE_OF_MODEL:
            yield _ARCHITECTURE_OF_MODEL[word]
        elif word.startswith(("sm_", "gfx")):
            with suppress(ValueError):
                yield GpuArch.parse(word).name
