"""Turns a build system's options into variants, and what it looks for into dependencies."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from stackgen.model.consistency import RESERVED_VARIANTS
from stackgen.model.spec import package_key, spell_variant
from stackgen.systems.drafting.findings import Findings, Need

MOST_VARIANTS = 60

_VERBS = re.compile(r"^(enable|build|with|use)_(?=.)")
_FOR_DEVELOPERS = re.compile(
    r"(unit_?)?test(s|ing)?|benchmarks?|examples?|samples?|docs?|documentation"
)
_PACKAGES = {
    "cudatoolkit": "cuda",
    "gtest": "googletest",
    "pkgconfig": "pkgconf",
    "python3": "python",
    "pythoninterp": "python",
    "rocm": "rocm-cmake",
    "rocmcmakebuildtools": "rocm-cmake",
}
_WITH_THE_COMPILER = ("threads", "openmp", "git")
_BUILD_TOOLS = ("rocm-cmake", "pkgconf", "doxygen", "bison", "flex", "swig")


@dataclass(frozen=True)
class Wish:
    """A dependency to propose."""

    spec: str
    when: str = ""
    for_building: bool = False


def variant_names(found: Findings, package: str) -> dict[str, str]:
    """A short name for each option, in Spack's manner: `PRIMS_ENABLE_MPI` is `mpi`."""
    prefixes = "|".join(re.escape(each.lower()) for each in (package, found.name) if each)
    names: dict[str, str] = {}
    for option in list(found.options)[:MOST_VARIANTS]:
        full = option.lower()
        short = _VERBS.sub("", re.sub(rf"^({prefixes})_(?=.)", "", full))
        short = "shared" if short == "shared_libs" else short
        free = (n for n in (short, full, f"{full}_{len(names)}") if n not in RESERVED_VARIANTS)
        names[option] = next(name for name in free if name not in names.values())
    return names


def is_for_developers(variant: str) -> bool:
    """Whether it builds what an installation can do without."""
    return bool(_FOR_DEVELOPERS.fullmatch(variant))


def wishes(found: Findings, variants: Mapping[str, str], package: str) -> Iterator[Wish]:
    """What the build requires, each under the simplest condition that it is required under."""
    if found.minimum and tuple(map(int, found.minimum.split("."))) > (3, 5):
        yield Wish(f"cmake@{found.minimum}:", for_building=True)
    simplest: dict[str, Need] = {}
    for need in sorted(found.needs, key=lambda need: len(need.switches)):
        if need.required and all(option in variants for option, _ in need.switches):
            simplest.setdefault(_package(need), need)
    for name, need in simplest.items():
        if name not in ("", package_key(package), *_WITH_THE_COMPILER):
            when = " ".join(spell_variant(variants[option], on) for option, on in need.switches)
            yield Wish(name, when, name in _BUILD_TOOLS)


def optional(found: Findings) -> list[str]:
    """What the build uses if it happens to find it."""
    settled = {"", *_WITH_THE_COMPILER, *(_package(n) for n in found.needs if n.required)}
    return sorted({_package(need) for need in found.needs} - settled)


def _package(need: Need) -> str:
    name = package_key(need.name) if re.fullmatch(r"[\w+-]{1,100}", need.name, re.ASCII) else ""
    return _PACKAGES.get(name, name)
