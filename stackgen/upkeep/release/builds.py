"""Finds the newest version of each build that fits the new toolchains.

Every build starts at its newest version. Each round resolves the whole site once, and the builds
that fail through their own fault step back, so the time does not grow with the square of the site.
"""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from stackgen.errors import Problem
from stackgen.model import BuildRequest, Package, Recipe, Site, Spec, Version
from stackgen.model.tools import Toolchain
from stackgen.resolve.choice import preference
from stackgen.resolve.settling import settle
from stackgen.upkeep.release.moves import ReleaseMove, Status
from stackgen.upkeep.release.toolchains import ToolchainMoves

_FILE = "site"
_Place = tuple[str, str]
"""A partition and a toolchain."""


@dataclass
class BuildCandidate:
    """One of the site's builds, while its version is being chosen."""

    index: int
    request: BuildRequest
    old: Version
    attempts: list[tuple[Version | None, bool]]
    """Best first: a version, or the spec's own; and whether its `^` parts follow the moves."""
    toolchain: str | None
    lost: set[_Place] = field(default_factory=set)
    """Where it did not exist before either."""
    setback: str = ""
    fault: str = ""
    """Why the last attempt fails in some places, or in all if there is no attempt left."""
    spec: str = ""

    @property
    def version(self) -> Version | None:
        return (self.attempts[0][0] or self.old) if self.attempts else None

    def move(self) -> ReleaseMove:
        name, old = self.request.spec.name, str(self.request.spec)
        if not self.attempts:
            return ReleaseMove("build", name, old, None, "stuck", self.fault)
        status: Status = "kept" if Spec.parse(self.spec) == self.request.spec else "moved"
        if self.fault or self.setback:
            status = "partial" if self.fault else "held"
        return ReleaseMove("build", name, old, self.spec, status, self.fault or self.setback)


def move_builds(
    old: Site,
    new: Site,
    packages: Mapping[str, Package],
    toolchains: ToolchainMoves,
    settled: Mapping[int, BuildRequest | None],
) -> list[BuildCandidate]:
    """A candidate for each of the old site's builds but the `settled` ones.

    Those go by their places in the list. `new` has the new toolchains.
    """
    candidates = _candidates(old, packages, toolchains, settled)
    while True:
        active = [each for each in candidates if each.attempts]
        moved = {(each.request.spec.name, each.old): each.version for each in active}
        requests = [_request(each, moved, toolchains) for each in active]
        site = new.model_copy(update={"builds": (*requests, *filter(None, settled.values()))})
        failures, made = _resolve(site, packages)
        failed = {
            index: problems
            for index, places in failures.items()
            if index < len(active)
            if (problems := [p for place, p in places if place not in active[index].lost])
        }
        own = {i: [p for p in failed[i] if _is_own(p, i, site, packages)] for i in failed}
        can_step = [index for index in failed if _can_step(active[index], index in made)]
        # A build that fails with another of the site's builds waits for that one to settle.
        unsettled = {problem for index in can_step for problem in own[index]}
        stepping = {i for i in can_step if unsettled.isdisjoint(set(failed[i]) - set(own[i]))}
        for index, each in enumerate(active):
            each.fault = _reason(failed[index][0], failures[index]) if index in failed else ""
        for index in stepping or can_step:
            active[index].setback = active[index].setback or active[index].fault
            active[index].attempts.pop(0)
        if not can_step:
            return candidates


def _can_step(candidate: BuildCandidate, exists_somewhere: bool) -> bool:
    """The last attempt stands if the build exists anywhere."""
    return len(candidate.attempts) > 1 or not exists_somewhere


def _candidates(
    site: Site, packages: Mapping[str, Package], toolchains: ToolchainMoves, settled: Container[int]
) -> list[BuildCandidate]:
    failures, versions = _resolve(site, packages)
    newest: dict[str, Version] = {}
    for index, version in versions.items():
        name = site.builds[index].spec.name
        newest[name] = max(version, newest.get(name, version))
    candidates = []
    for index, request in enumerate(site.builds):
        if index in settled:
            continue
        name, old = request.spec.name, versions[index]
        # An older version beside a newer one is there on purpose.
        newer = _newer(request, packages[name].recipe, old) if old == newest[name] else []
        follows = (True, False) if request.spec.dependencies else (False,)
        attempts = [(version, follow) for version in newer or [None] for follow in follows]
        before = Toolchain.parse(request.toolchain or site.easybuild.toolchain)
        after = toolchains.successor(before)
        own = str(after) if request.toolchain and after != before else None
        lost = {place for place, _ in failures.get(index, ())}
        candidate = BuildCandidate(index, request, old, attempts, own, lost)
        if fault := toolchains.why_left_behind(before):
            candidate.attempts, candidate.fault = [], fault
        candidates.append(candidate)
    return candidates


def _newer(request: BuildRequest, recipe: Recipe, old: Version) -> list[Version | None]:
    """The versions to try, best first and ending with the spec's own."""
    stated = request.spec.versions
    if request.source or request.deprecated or request.easybuild.pins_dependencies:
        return [None]
    if stated and stated.single != old:
        return [None]
    releases = [v for v in recipe.versions if recipe.is_release(v) and not v.is_prerelease]
    releases.sort(key=lambda version: preference(recipe, version), reverse=True)
    if not stated:
        # It takes the newest by itself, and falls back on older ones only if it must.
        return [None, *(version for version in releases if version < old)]
    better = (v for v in releases if v > old and preference(recipe, v) > preference(recipe, old))
    return [*better, None]


def _request(
    candidate: BuildCandidate,
    moved: Mapping[tuple[str, Version], Version | None],
    toolchains: ToolchainMoves,
) -> BuildRequest:
    version, follows = candidate.attempts[0]
    spec = candidate.request.spec
    if version:
        spec = _at(spec, version)
    if spec.compiler in toolchains.compilers:
        spec = replace(spec, compiler=toolchains.compilers[spec.compiler])
    if follows:
        pins = []
        for pin in spec.dependencies:
            single = pin.versions.single if pin.versions else None
            new = moved.get((pin.name, single)) if single else None
            pins.append(_at(pin, new) if new else pin)
        spec = replace(spec, dependencies=tuple(pins))
    candidate.spec = str(spec)
    toolchain = candidate.toolchain or candidate.request.toolchain
    return candidate.request.model_copy(update={"spec": spec, "toolchain": toolchain})


def _at(spec: Spec, version: Version) -> Spec:
    return replace(spec, versions=Spec.parse(f"@{version}").versions)


def _resolve(
    site: Site, packages: Mapping[str, Package]
) -> tuple[dict[int, list[tuple[_Place, Problem]]], dict[int, Version]]:
    """By a build's place in the list: where it fails and why, and its version if it exists."""
    failures: dict[int, list[tuple[_Place, Problem]]] = {}
    versions: dict[int, Version] = {}
    indices = {id(request): index for index, request in enumerate(site.builds)}
    for partition, resolver in settle(site, packages, _FILE)[1].items():
        builds, clashes, failed = resolver.resolved(None)
        for entry, error in failed:
            place = partition, entry.cell.toolchain
            failures.setdefault(indices[id(entry.request)], []).extend(
                (place, p) for p in error.problems
            )
        for build in (each for each in builds if not each.collected):
            if build.request and build not in clashes:
                versions[indices[id(build.request)]] = build.version
            if build.request and build in clashes:
                place = partition, build.toolchain_name
                failures.setdefault(indices[id(build.request)], []).append((place, clashes[build]))
    return failures, versions


def _is_own(problem: Problem, index: int, site: Site, packages: Mapping[str, Package]) -> bool:
    if problem.file == _FILE:
        return problem.path[:2] == ("builds", index)
    return problem.file == packages[site.builds[index].spec.name].file


def _reason(problem: Problem, failures: list[tuple[_Place, Problem]]) -> str:
    places = {place for place, each in failures if each == problem}
    names = sorted(filter(None, ("/".join(filter(None, place)) for place in places)))
    message = re.sub(r"\s+", " ", problem.message)
    return f"{message} (on {', '.join(names)})" if names else message
