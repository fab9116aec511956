"""Concrete specs as Spack stores them, in a lock file or in the database of an install tree."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from stackgen.model.adopted import AdoptedExternal
from stackgen.model.spec import Setting
from stackgen.store.records import JsonRecord
from stackgen.tools.spack.config import has_module
from stackgen.tools.spack.host import INQUIRY, SpackInstallation, answer

StoredNode = Mapping[str, Any]


class PackageFacts(JsonRecord):
    """What a node's `package.py` says about it."""

    error: str = ""
    """Why Spack cannot load that file."""
    description: str = ""
    homepage: str = ""
    license: str = ""
    url: str = ""
    sha256: str | None = None
    provides: tuple[str, ...] = ()
    patches: dict[str, str] = {}
    """The file or the URL of each, by its checksum."""


def facts_about(spack: SpackInstallation, nodes: Sequence[StoredNode]) -> dict[str, PackageFacts]:
    """By hash."""
    if not nodes:
        return {}
    with tempfile.NamedTemporaryFile("w", suffix=".json", encoding="utf-8") as file:
        json.dump(nodes, file)
        file.flush()
        said = answer(spack.ask("python", str(INQUIRY), "packages", file.name))
    return {node["hash"]: PackageFacts(**each) for node, each in zip(nodes, said, strict=True)}


def is_a_build(node: StoredNode) -> bool:
    """Whether it gets a module. Spack installs the others beside those that need them."""
    return has_module(node["name"], "external" in node)


def dependencies_of(node: StoredNode) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The hash and the types of each."""
    for each in node.get("dependencies", ()):
        yield each["hash"], tuple(each.get("parameters", each).get("deptypes") or each["type"])


def variants_of(node: StoredNode) -> dict[str, Setting]:
    """Without the patches, and without compiler flags that are not set."""
    return {
        name: value if isinstance(value, bool) else _values(value)
        for name, value in node.get("parameters", {}).items()
        if name != "patches" and value != []
    }


def patches_of(node: StoredNode, facts: PackageFacts) -> dict[str, str]:
    """The checksum of each, by its name. One that the package no longer has goes by that."""
    sums = node.get("patches") or node.get("parameters", {}).get("patches", ())
    return {re.sub(r".*/|\?.*", "", facts.patches.get(each, "")) or each: each for each in sums}


def externals_of(
    node: StoredNode, nodes: Callable[[str], StoredNode | None]
) -> dict[str, AdoptedExternal]:
    """The installed software that it needs at run time, but for the C library."""
    found = {}
    for address, types in dependencies_of(node):
        own = nodes(address) if set(types) != {"build"} else None
        if own and own["name"] != "glibc" and (prefix := own.get("external", {}).get("path")):
            found[own["name"]] = AdoptedExternal(version=own["version"], prefix=prefix)
    return found


def target_of(node: StoredNode) -> str:
    target = node["arch"]["target"]
    return str(target if isinstance(target, str) else target["name"])


def _values(value: object) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else (str(value),)
