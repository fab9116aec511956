"""The configuration that points Spack at a store. A key that ends in `:` replaces other scopes'."""

import stat
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from stackgen.store.records import JsonRecord

WRAPPER = "compiler-wrapper"
"""Spack builds this for its own use, and no installation needs it to run."""
PROJECTION = "{name}-{version}-{hash}"
"""The name of an installation's folder."""


def is_runtime(package: str) -> bool:
    """Whether it is Spack's copy of a compiler's libraries, which RPATHs find with no module."""
    return package.endswith("-runtime")


def has_module(package: str, is_external: bool) -> bool:
    return not (is_external or is_runtime(package) or package in (WRAPPER, "glibc"))


class ConcreteSpec(JsonRecord):
    """One concrete spec."""

    name: str
    version: str
    hash: str
    namespace: str
    external: bool
    downloads: bool = True
    """Whether its package has a source to download."""
    loads: tuple[str, ...]
    """The modules of the externals that it needs at run time."""

    @property
    def spec(self) -> str:
        return f"{self.name}/{self.hash}"

    @property
    def has_module(self) -> bool:
        return has_module(self.name, self.external)

    @property
    def has_source(self) -> bool:
        return self.downloads and not self.external


class Solution(JsonRecord):
    """What Spack made of one build's spec."""

    node: ConcreteSpec
    prefix: Path
    variants: dict[str, tuple[str, ...]] = {}
    """Those that can have several values."""
    roots: dict[str, Path]
    compilers: dict[str, str]
    absent_variants: tuple[str, ...] = ()
    """What it needs and the recipes lack. Only a solve that explains a failure has any."""
    loaded: tuple[ConcreteSpec, ...]
    """Its link and run dependencies, direct or not."""
    needed: tuple[ConcreteSpec, ...]
    """All of its dependencies."""


def read_solutions(file: Path) -> list[Solution]:
    """Those of a plan, in the order of its specs."""
    return TypeAdapter(list[Solution]).validate_json(file.read_bytes())


def store_settings(tree: Path, indexes: Path) -> dict[str, Any]:
    """The `config` section that every command of a run shares."""
    return {
        "install_tree:": {"root": str(tree), "projections": {"all": PROJECTION}},
        "misc_cache": str(indexes),
    }


def permission_settings(umask: int) -> dict[str, Any]:
    """The `packages` section that has the effect of a umask, which Spack itself ignores."""
    read = "world" if not umask & stat.S_IROTH else "user" if umask & stat.S_IRGRP else "group"
    write = "user" if umask & stat.S_IWGRP else "group"
    return {"all": {"permissions": {"read": read, "write": write}}}
