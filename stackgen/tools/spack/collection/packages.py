"""The concrete specs that a site's `collection` entries come to."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.model.collected import CollectedBuild, CollectedDependency, stand_in, unsolved
from stackgen.model.machine import target_in
from stackgen.model.origin import Origin
from stackgen.model.resolved_steps import AppliedPatch, Download, Steps
from stackgen.model.site import Site
from stackgen.model.spec import entry_name
from stackgen.resolve.collections import Collection
from stackgen.support.credentials import strip_credentials
from stackgen.tools.spack.collection.nodes import (
    StoredNode,
    dependencies_of,
    externals_of,
    is_a_build,
    patches_of,
    target_of,
    variants_of,
)
from stackgen.tools.spack.collection.solving import SolvedGroup, Solver
from stackgen.tools.spack.host import SpackInstallation, find_spack


class SpackPackages(Collection):
    def __init__(self, may_run: bool) -> None:
        self._may_run = may_run
        self._fingerprints: dict[str, str] = {}
        self._nodes: dict[str, CollectedBuild] = {}

    def entries(
        self, texts: Sequence[str], site: Site
    ) -> Mapping[str, CollectedBuild | InputError]:
        if not (spack := self._spack):
            return {text: unsolved("spack", text) for text in texts}
        if spack.is_legacy != site.spack.is_legacy:
            message = f"the site is for Spack {site.spack.version}, and this is {spack.version}"
            return dict.fromkeys(texts, InputError(Problem(message, remedy="set SPACK_ROOT")))
        distinct = tuple(dict.fromkeys(texts))
        groups = [(each,) for each in distinct] if site.spack.unify == "false" else [distinct]
        found: dict[str, CollectedBuild | InputError] = {}
        for group, solved in Solver(spack, site, self._fingerprints).solve(groups).items():
            if isinstance(solved, InputError):
                found |= dict.fromkeys(group, solved)
                continue
            self._note(solved)
            for text, root in zip(group, solved.roots, strict=True):
                found[text] = _fault(root, solved, site) or _as_entry(self._nodes[root], text)
        return found

    def find(self, address: str, site: Site) -> CollectedBuild | None:
        return self._nodes.get(address)

    @cached_property
    def _spack(self) -> SpackInstallation | None:
        try:
            return find_spack() if self._may_run else None
        except UnavailableError:
            return None

    def _note(self, solved: SolvedGroup) -> None:
        nodes, content = solved.lock["concrete_specs"], json.dumps(solved.lock).encode()
        for address in solved.facts.keys() - self._nodes.keys():
            self._nodes[address] = _collected(nodes[address], solved, content)


def _fault(root: str, solved: SolvedGroup, site: Site) -> InputError | None:
    nodes = solved.lock["concrete_specs"]
    if not is_a_build(nodes[root]):
        message = f"Spack would not build it, but take the {nodes[root]['name']} that is installed"
        remedy = "ask for another version, or remove it from `provided` and Spack's externals"
        return InputError(Problem(message, remedy=remedy))
    for node in filter(is_a_build, nodes.values()) if site.target else ():
        if not target_in(target_of(node), f":{site.target}"):
            message = (
                f"Spack takes {node['name']} for {target_of(node)}, and the site has {site.target}"
            )
            return InputError(Problem(message, remedy="remove the `target` that asks for that"))
    return None


def _collected(node: StoredNode, solved: SolvedGroup, content: bytes) -> CollectedBuild:
    name, version, address = node["name"], node["version"], node["hash"]
    facts, nodes = solved.facts[address], solved.lock["concrete_specs"]
    about = facts.model_dump(include={"description", "homepage", "license"})
    origin = Origin(strip_credentials(facts.url), sha256=facts.sha256)
    package = stand_in("spack", name, version, about)
    return CollectedBuild(
        "spack",
        address,
        f"{name}/{module_version(version)}-{address[:7]}",
        package,
        Steps(
            source=Download(origin, origin.base_name) if facts.url and facts.sha256 else None,
            patches=tuple(AppliedPatch(*each, 1, "") for each in patches_of(node, facts).items()),
        ),
        tuple(
            CollectedDependency((own,), frozenset(types))  # type: ignore[arg-type]
            for own, types in dependencies_of(node)
            if is_a_build(nodes[own])
        ),
        variants=variants_of(node),
        provides=facts.provides,
        externals=externals_of(node, nodes.get),
        inputs={"package.py": node.get("package_hash"), "spack_hash": address},
        content=content,
        hidden=True,
    )


def _as_entry(node: CollectedBuild, text: str) -> CollectedBuild:
    """Its module is named after what the entry asks for, so that no other entry renames it."""
    rest = re.sub(r"^\s*@[^\s+~%^]*", "", text.strip().removeprefix(entry_name(text)))
    words = re.findall(r"[A-Za-z0-9_.]+", re.sub(r"~+\s*", " no", rest))
    suffix = "".join(f"-{word}" for word in words)
    return replace(node, module=node.module.rpartition("-")[0] + suffix, suffix=suffix)


def module_version(version: str) -> str:
    """Spack makes this replacement in whatever name it is given."""
    return re.sub(r"[^A-Za-z0-9_.+-]", "_", version)
