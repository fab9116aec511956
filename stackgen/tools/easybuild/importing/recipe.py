"""Turns the easyconfigs of one package into one recipe, and a build for each.

The neutral part is rendered again and compared with each file. Whatever differs goes into an
`easybuild:` section, so a file is lossless by construction, whatever the neutral model holds.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from stackgen.model.fields import FORMAT
from stackgen.model.gpu import EASYBUILD_PARAMETER
from stackgen.model.options import BuildSettings, System
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import Site
from stackgen.model.versions import Version
from stackgen.resolve import resolve
from stackgen.systems import SYSTEMS
from stackgen.tools.easybuild.importing import rebasing
from stackgen.tools.easybuild.importing.builds import module_of
from stackgen.tools.easybuild.importing.conditions import BuildKind, ConditionPicker
from stackgen.tools.easybuild.importing.dependencies import KEYS
from stackgen.tools.easybuild.importing.difference import difference
from stackgen.tools.easybuild.importing.downloads import has_spare_checksums
from stackgen.tools.easybuild.importing.gpus import STAND_INS, set_kinds
from stackgen.tools.easybuild.importing.known import KnownSoftware
from stackgen.tools.easybuild.importing.merging import merged, usual_leaders
from stackgen.tools.easybuild.importing.projection import EasyconfigProjection
from stackgen.tools.easybuild.importing.sections import (
    EasyBuildSection,
    hoist_to_recipe,
    hoist_to_version,
)
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from stackgen.tools.importing.drafts import ImportDraft, line_of, validated
from stackgen.tools.importing.report import FOR_OTHER_PROCESSORS, FileReport, ImportNote
from stackgen.tools.importing.spack_code import joined, string_literal
from stackgen.tools.importing.versioning import describe_pin, without_empty

_VERSIONS_AT_ONCE = 40
_JOINED = ("preconfigopts", "prebuildopts", "preinstallopts", "postinstallcmds", "toolchainopts")


@dataclass(frozen=True)
class PackageEasyconfig:
    """One easyconfig of the package."""

    projection: EasyconfigProjection
    entry: dict[str, Any]
    """Its entry in the site, without what differs from the recipe."""


def draft_of(
    name: str, spack_name: str, members: Sequence[PackageEasyconfig], known: KnownSoftware
) -> ImportDraft:
    """`members` are in the order of their versions, and within one, of their toolchains."""
    projections = [member.projection for member in members]
    files = _files(projections)
    system = _system(projections, known.rebase)
    set_kinds(projections, system)
    leaders = _leaders(projections, system)
    sources = usual_leaders(leaders)
    if not known.rebase and any(leader.is_portable for leader in leaders.values()):
        for leader in leaders.values():
            leader.forget_unknown_dependencies()
    config = projections[0].config
    document = merged(name, system, leaders)
    easybuild: dict[str, Any] = without_empty({"name": config.name != name and config.name})
    if not known.rebase or system == "native":
        easybuild["defaults"] = False
    members = [PackageEasyconfig(member.projection, dict(member.entry)) for member in members]
    for member in members:
        member.entry["spec"] += " +cuda" if member.projection.kind.cuda else ""
        own, usual = member.projection.origin, sources[member.projection.version].origin
        if own and own != usual and own.sha256:
            member.entry["source"] = describe_pin(own)
    package = Package(validated(Recipe, {**document, "easybuild": easybuild}), files)
    sections: list[EasyBuildSection] = []
    for part, some in _in_parts(package, document, members, leaders):
        sections += _sections(part, some, leaders)
    if known.rebase:
        sections = [
            _rebased(member, section, leaders[member.projection.kind], system, known)
            for member, section in zip(members, sections, strict=True)
        ]
    easybuild |= hoist_to_recipe(sections).keys()
    by_version: dict[Version, list[EasyBuildSection]] = {version: [] for version in sources}
    for projection, section in zip(projections, sections, strict=True):
        by_version[projection.version].append(section)
    versions = {str(v): hoist_to_version(listed).keys() for v, listed in by_version.items()}
    easybuild |= without_empty({"versions": without_empty(versions)})
    spack = {"name": spack_name != package.name and spack_name, **_for_spack(leaders)}
    for member, section in zip(members, sections, strict=True):
        if (reason := _reason(member.projection)) and "skip" not in spack:
            member.entry["spack"] = {"skip": reason}
        member.entry["easybuild"] = member.entry.pop("easybuild", {}) | section.keys()
    document["tolerate"] = _tolerance(projections)
    document = without_empty({**document, "easybuild": easybuild, "spack": without_empty(spack)})
    entries = [without_empty(member.entry) for member in members]
    if not known.rebase and any(each.name == "cuda" for each in package.recipe.dependencies):
        # With no suffix at all, a build would be named after the CUDA that the site provides.
        entries = [entry | {"suffix": entry.get("suffix", "")} for entry in entries]
    builds = [entry["spec"] if len(entry) == 1 else entry for entry in entries]
    return ImportDraft(
        document, package, builds, [_report(each, package.name) for each in projections]
    )


def _rebased(
    member: PackageEasyconfig,
    section: EasyBuildSection,
    leader: EasyconfigProjection,
    system: System,
    known: KnownSoftware,
) -> EasyBuildSection:
    """Drop the pins, and the file's own parameters too where the recipe's keys say it all."""
    projection, config = member.projection, member.projection.config
    del member.entry["toolchain"], member.entry["easybuild"]
    member.entry["suffix"] = module_of(config, rebase=True)[2]
    if projection.kind.cuda:
        # With no suffix, the build is named after the site's CUDA.
        suffix = member.entry.pop("suffix")
        if suffix or system == "native":
            member.entry["suffix"] = f"{suffix}-CUDA"
    is_as_recipe = projection.system_name == system and projection.for_spack == leader.for_spack
    if projection.is_neutral and is_as_recipe:
        section = EasyBuildSection(parameters=rebasing.beside_the_build(config))
        if "ARCH" in config.environment and has_spare_checksums(config, projection.entries):
            projection.left_behind.append(config.note("checksums", FOR_OTHER_PROCESSORS))
    elif projection.runtime_dependencies != leader.runtime_dependencies:
        reason = f"rebased, it gets the dependencies of {leader.config.path.name}, which differ"
        projection.left_behind.append(config.note("dependencies", reason))
    lost = rebasing.losses(config, section.parameters, known)
    projection.left_behind += [config.note(*each) for each in lost]
    section.parameters = rebasing.without_pins(config, section.parameters)
    section.omit = [
        name for name in section.omit if name not in (*KEYS, *EASYBUILD_PARAMETER.values())
    ]
    if not SYSTEMS[system].rules.is_native:
        # Otherwise the file's own commands would be joined to those that the recipe gives.
        section.omit += [name for name in section.parameters if name in _JOINED]
    return section


def _tolerance(projections: Sequence[EasyconfigProjection]) -> dict[str, Any]:
    """EasyBuild has built these versions with fuzz allowed, and some with unknown options."""
    fuzz, unknown = {}, {}
    for each in reversed(projections):
        parameters = each.config.parameters
        if "patches'" in repr(parameters):
            fuzz[str(each.version)] = True
        if "unrecognized_configure_options" in repr(parameters):
            unknown[str(each.version)] = True
    return without_empty({"fuzz": list(fuzz), "unknown_options": list(unknown)})


def _files(projections: Sequence[EasyconfigProjection]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for projection in projections:
        for name, content in list(projection.files.items()):
            if files.setdefault(name, content) != content:
                reason = f"{name} differs from another easyconfig's file of that name"
                projection.left_behind.append(projection.config.note("patches", reason))
    return files


def _system(projections: Sequence[EasyconfigProjection], rebase: bool) -> System:
    """Only `native` can do without source."""
    with_source = {each.version for each in projections if each.has_download}
    if len(with_source) < len({each.version for each in projections}):
        return "native"
    if rebase and not any(each.is_neutral for each in projections):
        return "native"
    # The system that lets the most files be portable, and of equals the newest file's.
    counts = Counter(each.system_name for each in projections if each.is_portable)
    ranked = max(reversed(projections), key=lambda p: (counts[p.system_name], p.is_neutral))
    return ranked.system_name


def _leaders(
    projections: Sequence[EasyconfigProjection], system: System
) -> dict[BuildKind, EasyconfigProjection]:
    """For each kind, newest first, the file that the recipe follows. Spack builds only that."""
    leaders: dict[BuildKind, EasyconfigProjection] = {}
    for projection in projections:
        if projection.system_name != system and not projection.obstacles:
            reason = f"the recipe's build system is {system}, for the sake of its other versions"
            projection.obstacles.append(projection.config.note("easyblock", reason))
    ranked = sorted(
        projections, key=lambda p: (p.version, not p.kind.cuda, p.is_portable, p.has_download)
    )
    for projection in reversed(ranked):
        leader = leaders.setdefault(projection.kind, projection)
        plain = leaders.get(BuildKind(projection.version), leader)
        other = plain if plain.source_tree != projection.source_tree else leader
        if projection.is_portable and projection.for_spack != other.for_spack:
            projection.is_neutral &= other is leader
            reason = f"Spack builds this version as {other.config.path.name} does, which differs"
            projection.obstacles.append(ImportNote(0, reason))
        elif projection.is_portable and projection.wants_pic and leader.main.build:
            leader.main.build.setdefault("flags", {})["pic"] = True
    return leaders


def _in_parts(
    package: Package,
    document: Mapping[str, Any],
    members: Sequence[PackageEasyconfig],
    leaders: Mapping[BuildKind, EasyconfigProjection],
) -> Iterator[tuple[Package, Sequence[PackageEasyconfig]]]:
    """Some of the members at a time, with a recipe that has only their versions.

    Resolving a build looks at the entries of every version, so all at once would not be linear.
    """
    if len(leaders) <= _VERSIONS_AT_ONCE:
        yield package, members
        return
    recipe = package.recipe
    for start in range(0, len(members), _VERSIONS_AT_ONCE):
        some = members[start : start + _VERSIONS_AT_ONCE]
        versions = {next(iter(leaders)).version, *(each.projection.version for each in some)}
        own = {kind: each for kind, each in leaders.items() if kind.version in versions}
        keys = merged(recipe.name, recipe.build.system, own)
        keys |= {"languages": document.get("languages"), "easybuild": recipe.easybuild}
        yield replace(package, recipe=validated(Recipe, keys)), some


def _sections(
    package: Package,
    members: Sequence[PackageEasyconfig],
    leaders: Mapping[BuildKind, EasyconfigProjection],
) -> Iterator[EasyBuildSection]:
    """Each build's own part of what differs from the rendering of the neutral recipe."""
    # Components are rendered as one script, which is never what an easyconfig has.
    bundled = [bool(leaders[member.projection.kind].components) for member in members]
    entries = [
        member.entry | {"easybuild": member.entry["easybuild"] | {"omit": ["build"]}}
        if is_bundled
        else member.entry
        for member, is_bundled in zip(members, bundled, strict=True)
    ]
    if all(bundled):
        # Nothing of the build is rendered, so it need not be worked out.
        unbuilt = {"components": {}, "build": BuildSettings(system="native")}
        package = replace(package, recipe=package.recipe.model_copy(update=unbuilt))
    needs_gpus = package.recipe.gpus and not package.recipe.tool_with_own_gpus("cuda")
    gpus = dict.fromkeys(("gpus", "known_gpus"), STAND_INS) if needs_gpus else {}
    own = Site.model_validate({"format": FORMAT, "builds": entries, **gpus})
    stack = resolve(own, {package.name: package})
    for member, build, is_bundled in zip(members, stack.builds, bundled, strict=True):
        projection = member.projection
        rendered = easyconfig_parameters(build, own, guarded=False)
        kept, omit = difference(projection.config, projection.entries, rendered)
        easyblock = kept.get("easyblock")
        named = isinstance(easyblock, str) and re.fullmatch(r"[A-Za-z_][\w.]*", easyblock)
        patched = "patches" in kept or not projection.main.patches
        modelled = set() if patched else {patch.file for patch in build.steps.patches}
        files = sorted(projection.files.keys() - modelled)
        omit = ["build", *omit] if is_bundled else omit
        yield EasyBuildSection(kept.pop("easyblock") if named else "", omit, files, kept)


def _reason(projection: EasyconfigProjection) -> str:
    notes = (*projection.obstacles, *projection.left_behind)
    return line_of(notes[0].reason) if notes else ""


def _for_spack(leaders: Mapping[BuildKind, EasyconfigProjection]) -> dict[str, Any]:
    """Keep Spack from the versions that it would build otherwise than their easyconfigs do."""
    portable = [leader for leader in leaders.values() if leader.is_portable]
    if not portable:
        return {"skip": _reason(next(iter(leaders.values())))}
    conditions = ConditionPicker(leaders)
    refused: dict[str, list[BuildKind]] = {}
    for kind, leader in leaders.items():
        if reason := _reason(leader):
            refused.setdefault(reason, []).append(kind)
    code = [
        f"conflicts({string_literal(condition)}, msg={string_literal(reason)})"
        for reason, kinds in refused.items()
        for condition in conditions.picking(kinds)
    ]
    return {"code": joined(code)}


def _report(projection: EasyconfigProjection, package: str) -> FileReport:
    config = projection.config
    notes = (tuple(sorted(set(each))) for each in (projection.left_behind, projection.obstacles))
    left_behind, obstacles = notes
    return FileReport(
        config.path, "easybuild", package, None, left_behind, obstacles, config.environment
    )
