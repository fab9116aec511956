"""Processors and compilers, as archspec knows them. It is imported only where it is needed."""

import platform
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from stackgen.errors import suggest
from stackgen.model.spec import Spec

_COMPILER_ALIASES = {
    "llvm": "clang",
    "llvm-amdgpu": "rocmcc",
    "intel-oneapi-compilers": "oneapi",
    "intel-oneapi-compilers-classic": "intel",
}
_PROGRAMS = {
    "gcc": ("gcc", "g++", "gfortran"),
    "clang": ("clang", "clang++", "flang"),
    "aocc": ("clang", "clang++", "flang"),
    "rocmcc": ("amdclang", "amdclang++", "amdflang"),
    "oneapi": ("icx", "icpx", "ifx"),
    "intel": ("icc", "icpc", "ifort"),
    "nvhpc": ("nvc", "nvc++", "nvfortran"),
    "cce": ("craycc", "crayCC", "crayftn"),
}
COMPILER_PACKAGES = ("gcc", "llvm")
"""Those that a site can build as its compiler, with their programs in `bin`."""
# archspec has no flags for these, and their versions are not Clang's.
_MADE_FROM_CLANG = ("rocmcc", "cce")
# Virtual machines and kernels hide these, and no compiler uses them unless the source asks.
_NEVER_GENERATED = frozenset(
    """3dnow 3dnowext afp amx_bf16 amx_int8 amx_tile bti cldemote clflushopt clwb clzero cpuid
    dcpodp dcpop dgh dit ecv evtstrm flush_l1d fsgsbase movdir64b movdiri paca pacg pku rdpid
    rdrand rdseed rng sb serialize ssbs tsc_adjust uscat waitpkg wfxt xsavec xsaveopt""".split()  # noqa: SIM905
)
_IN_CPUINFO = {"sse3": "pni"}
_CPUINFO = Path("/proc/cpuinfo")


def compiler_programs(name: str) -> dict[str, str]:
    """The usual names of a compiler's programs, by language; nothing for an unknown compiler."""
    programs = _PROGRAMS.get(compiler_name(name), ())
    return dict(zip(("c", "cxx", "fortran"), programs, strict=False))


def compiler_name(name: str) -> str:
    """The name after `%` that both Spack 0.23 and Spack 1 know: `clang` for `llvm`."""
    return _COMPILER_ALIASES.get(name, name)


def compiler_package(name: str) -> str:
    """The Spack package that holds a compiler: `llvm` for `clang`."""
    return next((key for key, alias in _COMPILER_ALIASES.items() if alias == name), name)


def _microarchitecture(name: str) -> Any:
    from archspec.cpu import TARGETS

    if name not in TARGETS:
        raise ValueError(f'archspec knows no target "{name}"; {suggest(name, TARGETS)}')
    return TARGETS[name]


def check_target(name: str) -> str:
    _microarchitecture(name)
    return name


def host_target() -> str:
    """A target for this machine and its like: a level such as x86_64_v3, or else its processor.

    Only x86-64 has levels that a node's `/proc/cpuinfo` can be checked against.
    """
    from archspec.cpu import host

    processor = host()
    return str((processor.generic if processor.family.name == "x86_64" else processor).name)


def target_family(target: str) -> str:
    """What `uname -m` prints on such a processor."""
    return str(_microarchitecture(target).family.name)


@lru_cache
def common_target(targets: tuple[str, ...]) -> str | None:
    """The newest target whose code all of `targets` can run; nothing across families."""
    lines = [{each, *each.ancestors} for each in map(_microarchitecture, targets)]
    shared = set.intersection(*lines) if lines else ()
    newest = max(shared, key=lambda each: (len(each.ancestors), each.name), default=None)
    return str(newest.name) if newest else None


def required_flags(target: str) -> frozenset[str]:
    """The flags in `/proc/cpuinfo` of the instructions that code for `target` may hold."""
    own = _microarchitecture(target)
    features = {feature for each in (own, *own.ancestors) for feature in each.features}
    return frozenset(_IN_CPUINFO.get(each, each) for each in features - _NEVER_GENERATED)


def power_generation(target: str) -> int | None:
    """9 for power9le. POWER lists no flags in `/proc/cpuinfo`, only this, on its `cpu` line."""
    return int(_microarchitecture(target).generation) or None


def why_not_runnable(target: str | None, cpuinfo: Path = _CPUINFO) -> str:
    """Why this machine cannot run code for `target`; nothing if it can."""
    if not target:
        return ""
    if (family := target_family(target)) != platform.machine():
        return f"this {platform.machine()} machine cannot run code for {target}, which is {family}"
    text = cpuinfo.read_text()
    if needed := power_generation(target):
        found = re.search(r"^cpu\s*:.*?POWER(\d+)", text, re.MULTILINE | re.IGNORECASE)
        if not found or int(found[1]) < needed:
            own = f"is a POWER{found[1]}" if found else "names no generation of POWER"
            return f"this machine cannot run code for {target}: it {own}"
    listed = re.search(r"^(?:flags|Features)\s*:(.*)", text, re.MULTILINE)
    if missing := sorted(required_flags(target) - set(listed[1].split() if listed else ())):
        return f"this machine cannot run code for {target}: it lacks {', '.join(missing)}"
    return ""


def target_in(target: str, ranges: str) -> bool:
    """Whether `target` meets `target=ranges`: `x86_64` is only itself, `x86_64:` its family."""
    here = _microarchitecture(target)
    for interval in ranges.split(","):
        low, colon, high = interval.partition(":")
        high = high if colon else low
        above = not low or here >= _microarchitecture(low)
        if above and (not high or here <= _microarchitecture(high)):
            return True
    return False


def target_flags(target: str, compiler: Spec | None) -> str:
    """The flags with which Spack would have `compiler` (by default, a new GCC) aim at `target`.

    For a compiler that is too old for it, those of `nearest_target`.
    """
    return _flags(nearest_target(target, compiler), compiler)


@lru_cache
def nearest_target(target: str, compiler: Spec | None) -> str:
    """`target`, or the newest processor before it that `compiler` can aim at."""
    own = _microarchitecture(target)
    for each in sorted((own, *own.ancestors), key=lambda each: -len(each.ancestors)):
        with suppress(ValueError):
            _flags(each.name, compiler)
            return str(each.name)
    return target


@lru_cache
def _flags(target: str, compiler: Spec | None) -> str:
    name = compiler_name(compiler.name) if compiler else "gcc"
    version = str(compiler.versions.single) if compiler and compiler.versions else "99"
    if name in _MADE_FROM_CLANG:
        name, version = "clang", "99"
    with warnings.catch_warnings(action="ignore"):
        flags: str = _microarchitecture(target).optimization_flags(name, version)
    return flags.strip()
