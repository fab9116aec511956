"""Moves the builds that are one of a tool's own files: entries, imported and adopted ones."""

import re
from dataclasses import dataclass
from typing import Any

from stackgen.errors import InputError
from stackgen.loading import Project
from stackgen.model import Build, BuildRequest
from stackgen.model.toolchains import ToolchainModule
from stackgen.upkeep.release.moves import ReleaseMove
from stackgen.upkeep.release.toolchains import ToolchainMoves

_OF_ANY_BUILD = {"partitions", "group", "deprecated", "hidden"}


@dataclass(frozen=True)
class CollectedMove:
    move: ReleaseMove
    request: BuildRequest | None
    """Its entry in the new site; nothing if it is left out."""
    entry: dict[str, Any] | None = None
    """The keys of that entry, where it is no longer of the same kind."""


def move_collected(project: Project, toolchains: ToolchainMoves) -> dict[int, CollectedMove]:
    """By their places among the site's builds."""
    site, outcomes, taken = project.site, {}, set[object]()
    builds = {id(build.request): build for build in project.matrix().builds}
    by_address = {each.adopted.address: each for each in builds.values() if each.adopted}
    for index, request in enumerate(site.builds):
        build = builds.get(id(request)) or (request.adopted and by_address[request.adopted.address])
        if request.tool == "spack":
            outcome = _of_spack(request, toolchains)
        elif request.tool or request.easybuild.pins_dependencies:
            found = _of_easybuild(project, request, build or _read(project, request), toolchains)
            if not (found or request.tool):
                continue
            outcome = found or _kept(request)
        else:
            continue
        new = outcome.request
        if (
            new
            and new.collection
            and (key := (new.collection, new.partitions, new.suffix)) in taken
        ):
            outcome = CollectedMove(outcome.move, None)
        elif new and new.collection:
            taken.add(key)
        outcomes[index] = outcome
    return outcomes


def _read(project: Project, request: BuildRequest) -> Build:
    """The build of an entry that an adopted installation stands for."""
    found = project.collection("easybuild").entries([request.collection], project.site)
    own = found[request.collection]
    assert not isinstance(own, InputError)
    return next(each for each in project.matrix().builds if each.module == own.module)


def _of_easybuild(
    project: Project, request: BuildRequest, build: Build, toolchains: ToolchainMoves
) -> CollectedMove | None:
    """Nothing for one that belongs to no generation."""
    software, _, version = build.module.partition("/")
    old, collection = build.toolchain, project.collection("easybuild")
    if build.collected and not build.collected.is_solved:
        return _stuck(request, "EasyBuild is not installed, so its collection cannot be read")
    if old.is_system:
        label = toolchains.next_label(software, version)
        if not label:
            return None
        found = collection.find(ToolchainModule(software, label, old).module, project.site)
        file, new = found and f"{software}-{label}.eb", f"{software}/{label}"
    else:
        successor = toolchains.successor(old)
        if successor == old:
            reason = toolchains.why_left_behind(old)
            return _stuck(request, reason) if reason else None
        tried = (successor, *toolchains.above(successor))
        files = (collection.successor(build.module, each, old, project.site) for each in tried)
        file, new = next(filter(None, files), None), f"{software} for {successor}"
    if not file:
        return _stuck(request, f"the collection has no easyconfig of {new}")
    keys = request.model_dump(mode="json", include=_OF_ANY_BUILD, exclude_defaults=True)
    entry = {"collection": file, **keys}
    reason = "" if request.tool else "it takes the collection's file in place of the recipe"
    move = ReleaseMove("build", request.spec.name, _label(request), file, "moved", reason)
    return CollectedMove(
        move, BuildRequest.model_validate(entry), None if request.collection else entry
    )


def _of_spack(request: BuildRequest, toolchains: ToolchainMoves) -> CollectedMove:
    if request.adopted:
        reason = "it was built with the old compiler; list it as a `collection` entry"
        return _stuck(request, reason) if toolchains.compilers else _kept(request)
    text = request.collection
    for old, new in toolchains.compilers.items():
        text = re.sub(rf"%\s*{re.escape(str(old))}(?![\w.])", f"%{new}", text)
    if text == request.collection:
        return _kept(request)
    move = ReleaseMove("build", request.spec.name, request.collection, text, "moved")
    return CollectedMove(move, request.model_copy(update={"collection": text}))


def _kept(request: BuildRequest) -> CollectedMove:
    label = _label(request)
    return CollectedMove(ReleaseMove("build", request.spec.name, label, label, "kept"), request)


def _stuck(request: BuildRequest, reason: str) -> CollectedMove:
    return CollectedMove(
        ReleaseMove("build", request.spec.name, _label(request), None, "stuck", reason), None
    )


def _label(request: BuildRequest) -> str:
    return request.adopted.module if request.adopted else request.collection or str(request.spec)
