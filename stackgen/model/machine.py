"""Processors and compilers, as archspec knows them. It is imported only where it is needed."""

import warnings
from functools import lru_cache
from typing import Any

from stackgen.errors import suggest
from stackgen.model.spec import Spec

_COMPILER_ALIASES = {
    "llvm": "clang",
    "llvm-amdgpu": "rocmcc",
    "intel-oneapi-compilers": "oneapi",
    "intel-oneapi-compilers-classic": "intel",
}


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


@lru_cache
def target_flags(target: str, compiler: Spec | None) -> str:
    """The flags with which Spack would have `compiler` (by default, a new GCC) aim at `target`."""
    name = compiler_name(compiler.name) if compiler else "gcc"
    version = str(compiler.versions.single) if compiler and compiler.versions else "99"
    with warnings.catch_warnings(action="ignore"):
        flags: str = _microarchitecture(target).optimization_flags(name, version)
    return flags.strip()
