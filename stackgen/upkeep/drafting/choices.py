"""Turns a build system's options into variants, and what it looks for into dependencies."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass

from stackgen.model.consistency import RESERVED_VARIANTS
from stackgen.model.spec import package_key, spell_variant
from stackgen.systems.drafting.findings import DetectedDependency, DetectedProject
from stackgen.upkeep.drafting.matching import WITH_THE_COMPILER, package_for

MOST_VARIANTS = 60

_VERBS = re.compile(r"^(enable|build|with|use)_(?=.)")
_FOR_DEVELOPERS = re.compile(
    r"(unit_?)?test(s|ing)?|benchmarks?|examples?|samples?|docs?|documentation"
)
_BUILD_TOOLS = (
    "rocm-cmake",
    "pkgconfig",
    "pkgconf",
    "pkg-config",
    "doxygen",
    "bison",
    "flex",
    "swig",
)


@dataclass(frozen=True)
class ProposedDependency:
    """A dependency to propose."""

    spec: str
    when: str = ""
    for_building: bool = False
    at_run_time: bool = False

    @property
    def name(self) -> str:
        return self.spec.partition("@")[0]


def variant_names(found: DetectedProject, package: str) -> dict[str, str]:
    """A short name for each option, in Spack's manner: `PRIMS_ENABLE_MPI` is `mpi`."""
    prefixes = "|".join(re.escape(each.lower()) for each in (package, found.name) if each)
    names: dict[str, str] = {}
    for option in list(found.options)[:MOST_VARIANTS]:
        full = option.lower().replace("-", "_")
        short = _VERBS.sub("", re.sub(rf"^({prefixes})_(?=.)", "", full))
        short = "shared" if short == "shared_libs" else short
        free = (n for n in (short, full, f"{full}_{len(names)}") if n not in RESERVED_VARIANTS)
        names[option] = next(name for name in free if name not in names.values())
    return names


def is_for_developers(variant: str) -> bool:
    """Whether it builds what an installation can do without."""
    return bool(_FOR_DEVELOPERS.fullmatch(variant))


def wishes(
    found: DetectedProject, variants: Mapping[str, str], package: str, at_hand: Container[str]
) -> Iterator[ProposedDependency]:
    """What the build requires, each under the simplest condition that it is required under.

    `at_hand` has the names of the project's recipes and of what the site provides.
    """
    if found.minimum and tuple(map(int, found.minimum.split("."))) > (3, 5):
        yield ProposedDependency(f"cmake@{found.minimum}:", for_building=True)
    switches = {name for name in variants if not found.options[name].values}
    simplest: dict[str, DetectedDependency] = {}
    for need in sorted(found.needs, key=lambda need: (len(need.switches), need.for_building)):
        if need.required and all(option in switches for option, _ in need.switches):
            simplest.setdefault(package_for(need.name, at_hand), need)
    for name, need in simplest.items():
        if name not in (package_key(package), *WITH_THE_COMPILER):
            when = " ".join(spell_variant(variants[option], on) for option, on in need.switches)
            spec = f"{name}@{need.least}:" if need.least else name
            yield ProposedDependency(
                spec, when, need.for_building or name in _BUILD_TOOLS, need.at_run_time
            )


def optional(
    found: DetectedProject, wished: Iterable[ProposedDependency], at_hand: Container[str]
) -> list[str]:
    """What the build uses if it happens to find it."""
    settled = {*WITH_THE_COMPILER, *(each.name for each in wished)}
    return sorted({package_for(need.name, at_hand) for need in found.needs} - settled)
