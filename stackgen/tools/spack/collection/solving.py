"""Has Spack solve a site's `collection` entries, and keeps each answer while it holds."""

import json
import os
import platform
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from stackgen.errors import InputError, Problem, UnavailableError, suggest
from stackgen.model.site import Site
from stackgen.model.spec import entry_name
from stackgen.paths import cache_dir
from stackgen.store.records import DamagedRecordError, JsonFile, read, write
from stackgen.support.digests import digest
from stackgen.support.files import list_folder, read_file
from stackgen.support.private import own_folder
from stackgen.tools.importing.names import collections
from stackgen.tools.spack.collection.nodes import (
    PackageFacts,
    dependencies_of,
    facts_about,
    is_a_build,
)
from stackgen.tools.spack.host import SpackInstallation, configuration, configuration_files
from stackgen.tools.spack.render.collection import collection_settings

_LINES_SHOWN = 12
Group = tuple[str, ...]
"""Entries that are solved together."""


class SolvedGroup(JsonFile):
    """The answer for one group."""

    roots: tuple[str, ...]
    """The hash of each entry."""
    lock: dict[str, Any]
    facts: dict[str, PackageFacts]
    repositories: dict[str, str]
    """A fingerprint of each that was read."""


class Solver:
    """For a site as one partition and toolchain see it."""

    def __init__(self, spack: SpackInstallation, site: Site, fingerprints: dict[str, str]) -> None:
        self._spack, self._site, self._fingerprints = spack, site, fingerprints
        self._settings = collection_settings(site)
        own = configuration_files() if site.deploy.tool_config else []
        adopted = sorted(each.adopted.address for each in site.builds if each.adopted)
        machine = (platform.freedesktop_os_release(), site.target or _processor())
        self._inputs = digest(
            (spack, configuration(), machine, self._settings, adopted), *map(read_file, own)
        )

    def solve(self, groups: Sequence[Group]) -> dict[Group, SolvedGroup | InputError]:
        found: dict[Group, SolvedGroup | InputError] = {}
        for group in groups:
            with suppress(DamagedRecordError):
                if (kept := read(self._file(group), SolvedGroup)) and self._holds(kept):
                    found[group] = kept
        if missing := [each for each in groups if each not in found]:
            repos = self._spack.repositories()
            try:
                found |= self._ask(missing, repos)
            except InputError as error:
                found |= self._one_by_one(missing, repos, error)
        return found

    def _one_by_one(
        self, groups: Sequence[Group], repos: Mapping[str, Path], error: InputError
    ) -> dict[Group, SolvedGroup | InputError]:
        found: dict[Group, SolvedGroup | InputError] = {}
        for group in groups:
            try:
                if len(groups) == 1:
                    raise error
                found |= self._ask([group], repos)
            except InputError as own:
                found[group] = _unknown_name(group, repos) or own
        return found

    def _ask(self, groups: Sequence[Group], repos: Mapping[str, Path]) -> dict[Group, SolvedGroup]:
        texts = list(dict.fromkeys(text for group in groups for text in group))
        read_now = {str(each): self._fingerprint(str(each)) for each in repos.values()}
        with tempfile.TemporaryDirectory(prefix="stackgen-") as folder:
            # An empty tree, so that nothing is reused but what the site has adopted.
            config = {"install_tree:": {"root": f"{folder}/store"}}
            environment = {**self._settings, "specs": texts, "view": False, "config": config}
            if not self._site.deploy.tool_config:
                environment["repos:"] = self._spack.as_repos(repos)
            Path(folder, "spack.yaml").write_text(yaml.safe_dump({"spack": environment}), "utf-8")
            try:
                self._spack.ask(
                    "concretize", plan=folder, local_config=self._site.deploy.tool_config
                )
            except UnavailableError as error:
                lines = str(error).splitlines()[1:]
                start = next((n for n, each in enumerate(lines) if "Error:" in each), 0)
                said = lines[start:][:_LINES_SHOWN]
                raise InputError("\n    ".join(["Spack could not solve it:", *said])) from None
            lock = json.loads(Path(folder, "spack.lock").read_bytes())
            hashes = dict(zip(texts, self._spack.roots(texts, folder), strict=True))
        nodes = lock["concrete_specs"]
        facts = facts_about(self._spack, [each for each in nodes.values() if is_a_build(each)])
        found = {}
        for group in groups:
            roots = tuple(hashes[text] for text in group)
            own = {each: nodes[each] for each in _below(roots, nodes)}
            found[group] = SolvedGroup(
                roots=roots,
                lock=lock | {"roots": [], "concrete_specs": own},
                facts={each: facts[each] for each in own if each in facts},
                repositories=read_now,
            )
            own_folder(self._file(group).parent)
            write(self._file(group), found[group], indent=None)
        return found

    def _file(self, group: Group) -> Path:
        return cache_dir() / "solutions-v1" / f"{digest(self._inputs, group)}.json"

    def _holds(self, kept: SolvedGroup) -> bool:
        return all(self._fingerprint(path) == was for path, was in kept.repositories.items())

    def _fingerprint(self, repository: str) -> str:
        if repository not in self._fingerprints:
            self._fingerprints[repository] = digest(sorted(_states(repository)))
        return self._fingerprints[repository]


def _states(top: str) -> Iterator[tuple[str, int, int]]:
    for parent, folders, names in os.walk(top):
        folders[:] = [each for each in folders if each not in ("__pycache__", ".git")]
        for name in names:
            status = os.lstat(path := f"{parent}/{name}")
            yield path, status.st_size, status.st_ctime_ns


def _below(roots: Sequence[str], nodes: Mapping[str, Any]) -> list[str]:
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        node = nodes[pending.pop()]
        spliced = [node["build_spec"]["hash"]] if "build_spec" in node else []
        for each in (*(own for own, _ in dependencies_of(node)), *spliced):
            if each not in found:
                found[each] = None
                pending.append(each)
    return list(found)


def _unknown_name(group: Group, repos: Mapping[str, Path]) -> InputError | None:
    folders = (name for top in repos.values() for name in list_folder(top / "packages"))
    known = {name.lstrip("_").replace("_", "-") for name in folders}
    for name in map(entry_name, group):
        if name not in known and name not in collections().virtuals:
            message = f'Spack\'s collection has no "{name}"'
            if re.search(r"-\d+$", name):
                return InputError(Problem(message, remedy="an easyconfig's name ends in .eb"))
            return InputError(
                Problem(message, remedy=suggest(name.lower(), sorted(known)), culprit=name)
            )
    return None


def _processor() -> str:
    from archspec.cpu import host

    return str(host().name)
