"""Plans a release, and writes nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackgen.errors import InputError
from stackgen.loading import Project, parse_site
from stackgen.loading.document import parse_document, read_bytes
from stackgen.loading.layers import SiteLayers
from stackgen.model import Site, Spec
from stackgen.resolve import resolve_matrix
from stackgen.upkeep.release.builds import BuildCandidate, move_builds
from stackgen.upkeep.release.collected import CollectedMove, move_collected
from stackgen.upkeep.release.moves import ReleaseMove, SiteChanges
from stackgen.upkeep.release.text import changed, dumped, in_place
from stackgen.upkeep.release.toolchains import ToolchainMoves


@dataclass(frozen=True)
class SiteRelease:
    """A new site, and how it came from the old one."""

    file: Path
    text: str
    moves: tuple[ReleaseMove, ...]
    notes: tuple[str, ...]


def plan_release(
    project: Project, file: Path, toolchains: Sequence[str] = (), compilers: Sequence[str] = ()
) -> SiteRelease:
    """The site for `file` that follows the project's chosen one.

    Each of `toolchains` and `compilers` is `NAME=VALUE`, or the value alone for the site's own.
    """
    used = {
        build.toolchain for build in project.matrix().builds
    }  # A site that does not resolve today is reported as it is.
    old_file, old = project.site_file, project.site
    assert old_file
    content = read_bytes(old_file)
    own = parse_document(content, str(old_file))
    layers = SiteLayers.of(own, str(old_file))
    whole = layers.merged() if layers else own
    whole = {key: value for key, value in whole.items() if key not in ("extends", "include")}

    changes, mover = SiteChanges(), ToolchainMoves(old, used, file.stem, toolchains, compilers)
    moves = mover.move(changes)
    new = parse_site(dumped(changed(whole, changes), []), str(file))
    collected = move_collected(project, mover)
    settled = {index: each.request for index, each in collected.items()}
    candidates = move_builds(old, new, project, mover, settled)
    _change_collected(collected, changes)
    _change_builds(old, candidates, changes)
    notes = _change_prefix(old, old_file.stem, file.stem, changes)

    moved = {index: each.move for index, each in collected.items()}
    moved |= {each.index: each.move() for each in candidates}
    text = None
    if not layers or old_file.parent.resolve() == file.parent.resolve():
        text = _in_place(content, own, layers, str(old_file), changes)
    if text is None:
        left_out = [f"Could not move {moved[i].old}: {why}" for i, why in changes.dropped.items()]
        text = dumped({"format": own["format"]} | changed(whole, changes), left_out)
        notes.append("the new site is one file without the old comments, as they could not be kept")
    try:
        resolve_matrix(parse_site(text, str(file)), project)
    except InputError as error:
        notes += [f"still to mend: {problem.message}" for problem in error.problems]
    moves += [moved[index] for index in sorted(moved)]
    return SiteRelease(file, text, tuple(moves), tuple(notes))


def _change_collected(outcomes: Mapping[int, CollectedMove], changes: SiteChanges) -> None:
    for index, each in outcomes.items():
        if not each.request:
            is_stuck = each.move.status == "stuck"
            changes.dropped[index] = each.move.reason if is_stuck else f"{each.move.new} is listed"
        elif each.entry:
            changes.values["builds", index] = each.entry
        elif each.move.status == "moved":
            changes.values["builds", index, "collection"] = each.request.collection


def _change_builds(site: Site, candidates: list[BuildCandidate], changes: SiteChanges) -> None:
    for each in candidates:
        index, name = each.index, each.request.spec.name
        if not each.attempts:
            changes.dropped[index] = each.fault
            continue
        if Spec.parse(each.spec) != each.request.spec:
            changes.values["builds", index, "spec"] = each.spec
        if each.toolchain:
            changes.values["builds", index, "toolchain"] = each.toolchain
        version, *variants = re.split(r"(?=[\s+~])", site.deploy.defaults.get(name, ""), maxsplit=1)
        if version == str(each.old) != str(each.version):
            changes.values["deploy", "defaults", name] = "".join([str(each.version), *variants])


def _change_prefix(site: Site, old: str, new: str, changes: SiteChanges) -> list[str]:
    if not (prefix := site.deploy.prefix):
        return []
    renamed = "/".join(new if part == old else part for part in prefix.split("/"))
    if renamed == prefix:
        return [f"both sites deploy into {prefix}; change deploy.prefix to keep them apart"]
    changes.values["deploy", "prefix"] = renamed
    return []


def _in_place(
    content: bytes,
    document: dict[str, Any],
    layers: SiteLayers | None,
    file: str,
    changes: SiteChanges,
) -> str | None:
    """The old file's text with the changes, if all are in that file."""
    own = SiteChanges()
    for path, text in changes.values.items():
        source, there = layers.origin(path) if layers else (file, path)
        if source != file:
            return None
        own.values[there] = text
    for index, reason in changes.dropped.items():
        source, there = layers.origin(("builds", index)) if layers else (file, ("builds", index))
        if source != file:
            return None
        own.dropped[int(there[1])] = reason
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    result = in_place(text, changed(document, SiteChanges(own.values)), own.dropped)
    if result and layers:
        # A build that changes no longer replaces the one that it did in an extended site.
        builds = parse_site(result, file).builds
        if len(builds) + len(own.dropped) != len(parse_site(content, file).builds):
            return None
    return result
