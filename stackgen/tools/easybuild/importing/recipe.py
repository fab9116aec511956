"""Turns the easyconfigs of one package into one recipe, and a build for each.

The neutral part is rendered again and compared with each file. Whatever differs goes into an
`easybuild:` section, so a file is lossless by construction, whatever the neutral model holds.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stackgen.model.fields import FORMAT
from stackgen.model.options import System
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import Site
from stackgen.model.versions import Version
from stackgen.resolve import resolve
from stackgen.support.yaml_text import python_value
from stackgen.tools.easybuild.importing import rebasing
from stackgen.tools.easybuild.importing.builds import module_of
from stackgen.tools.easybuild.importing.dependencies import KEYS
from stackgen.tools.easybuild.importing.difference import DOWNLOADS, difference
from stackgen.tools.easybuild.importing.known import Known
from stackgen.tools.easybuild.importing.merging import merged
from stackgen.tools.easybuild.importing.projection import Projection
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from stackgen.tools.importing.drafts import Draft, line_of, validated
from stackgen.tools.importing.report import FileReport, Note
from stackgen.tools.importing.versioning import describe_pin, selecting, without_empty
from stackgen.tools.spack.importing.hosts import spell
from stackgen.tools.spack.importing.verbatim_code import joined

_OF_ONE_BUILD = (*DOWNLOADS, *KEYS, "version", "versionsuffix", "buildstats")
_BOOTSTRAP = """def autoreconf(self, spec, prefix):
    with working_dir(self.configure_directory):
        which("sh", required=True)("-c", {})"""
_PIC = """def flag_handler(self, name, flags):
    if name in ("cflags", "cxxflags", "fflags"):
        flags.append("-fPIC")
    return flags, None, None"""


@dataclass(frozen=True)
class Member:
    """One easyconfig of the package."""

    projection: Projection
    entry: dict[str, Any]
    """Its entry in the site, without what differs from the recipe."""


def draft_of(name: str, spack_name: str, members: Sequence[Member], known: Known) -> Draft:
    """`members` are in the order of their versions, and within one, of their toolchains."""
    projections = [member.projection for member in members]
    files = _files(projections)
    system = _system(projections, known.rebase)
    leaders = _leaders(projections, system)
    if not known.rebase and any(leader.is_portable for leader in leaders.values()):
        for leader in leaders.values():
            leader.forget_unknown_dependencies()
    config = projections[0].config
    document = merged(name, system, leaders)
    easybuild: dict[str, Any] = without_empty({"name": config.name != name and config.name})
    if not known.rebase or system == "native":
        easybuild["defaults"] = False
    members = [Member(member.projection, dict(member.entry)) for member in members]
    for member in members:
        own, usual = member.projection.origin, leaders[member.projection.version].origin
        if own and own != usual and own.sha256:
            member.entry["source"] = describe_pin(own)
    package = Package(validated(Recipe, {**document, "easybuild": easybuild}), files)
    sections = list(_sections(package, members))
    if known.rebase:
        for member, section in zip(members, sections, strict=True):
            _rebase(member, section, leaders[member.projection.version], system, known)
    for section in sections:
        section["parameters"] = {n: python_value(v) for n, v in section["parameters"].items()}
    easybuild |= _hoisted(sections)
    spack = {"name": spack_name != package.name and spack_name, **_for_spack(leaders)}
    for member, section in zip(members, sections, strict=True):
        if (reason := _reason(member.projection)) and "skip" not in spack:
            member.entry["spack"] = {"skip": reason}
        member.entry["easybuild"] = member.entry.pop("easybuild", {}) | without_empty(section)
    document = without_empty({**document, "easybuild": easybuild, "spack": without_empty(spack)})
    entries = [without_empty(member.entry) for member in members]
    builds = [entry["spec"] if len(entry) == 1 else entry for entry in entries]
    return Draft(document, package, builds, [_report(each, package.name) for each in projections])


def _rebase(
    member: Member, section: dict[str, Any], leader: Projection, system: System, known: Known
) -> None:
    """Drop the pins, and the file's own parameters too where the recipe's keys say it all."""
    projection, config = member.projection, member.projection.config
    del member.entry["toolchain"], member.entry["easybuild"]
    member.entry["suffix"] = module_of(config, rebase=True)[2]
    is_as_recipe = projection.system_name == system and projection.for_spack == leader.for_spack
    if projection.is_neutral and is_as_recipe:
        section |= {"easyblock": None, "omit": [], "files": []}
        section["parameters"] = rebasing.documentation(config)
        return
    lost = list(rebasing.losses(config, section["parameters"], known))
    if projection.runtime_dependencies != leader.runtime_dependencies:
        reason = f"rebased, it gets the dependencies of {leader.config.path.name}, which differ"
        lost.append(("dependencies", reason))
    projection.left_behind += [config.note(*each) for each in lost]
    section["parameters"] = rebasing.without_pins(config, section["parameters"], known.supply.site)
    section["omit"] = [name for name in section["omit"] if name not in KEYS]


def _files(projections: Sequence[Projection]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for projection in projections:
        for name, content in list(projection.files.items()):
            if files.setdefault(name, content) != content:
                reason = f"{name} differs from another easyconfig's file of that name"
                projection.left_behind.append(projection.config.note("patches", reason))
    return files


def _system(projections: Sequence[Projection], rebase: bool) -> System:
    """That of the newest portable file, else of the newest. Only `native` can do without source."""
    with_source = {each.version for each in projections if each.origin}
    if len(with_source) < len({each.version for each in projections}):
        return "native"
    if rebase and not any(each.is_neutral for each in projections):
        return "native"
    return max(reversed(projections), key=lambda p: (p.is_portable, p.is_neutral)).system_name


def _leaders(projections: Sequence[Projection], system: System) -> dict[Version, Projection]:
    """For each version, newest first, the file that the recipe follows. Spack builds only that."""
    leaders: dict[Version, Projection] = {}
    for projection in projections:
        if projection.system_name != system and not projection.obstacles:
            reason = f"the recipe's build system is {system}, for the sake of its other versions"
            projection.obstacles.append(projection.config.note("easyblock", reason))
    ranked = sorted(projections, key=lambda p: (p.version, p.is_portable, bool(p.origin)))
    for projection in reversed(ranked):
        leader = leaders.setdefault(projection.version, projection)
        if projection.is_portable and projection.for_spack != leader.for_spack:
            reason = f"Spack builds this version as {leader.config.path.name} does, which differs"
            projection.obstacles.append(Note(0, reason))
    return leaders


def _sections(package: Package, members: Sequence[Member]) -> Iterator[dict[str, Any]]:
    """Each build's own part of what differs from the rendering of the neutral recipe."""
    entries = [member.entry for member in members]
    own = Site.model_validate({"format": FORMAT, "builds": entries})
    stack = resolve(own, {package.name: package})
    for member, build in zip(members, stack.builds, strict=True):
        projection = member.projection
        kept, omit = difference(
            projection.config, projection.entries, easyconfig_parameters(build, own)
        )
        easyblock = kept.get("easyblock")
        named = isinstance(easyblock, str) and re.fullmatch(r"[A-Za-z_][\w.]*", easyblock)
        patched = "patches" in kept or not projection.lists.get(("patches",))
        modelled = set() if patched else {patch.file for patch in build.steps.patches}
        yield {
            "easyblock": named and kept.pop("easyblock"),
            "omit": omit,
            "files": sorted(projection.files.keys() - modelled),
            "parameters": kept,
        }


def _hoisted(sections: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Move what all of `sections` say into the recipe's section."""
    first = sections[0]
    common: dict[str, Any] = {
        "easyblock": all(s["easyblock"] == first["easyblock"] for s in sections)
        and first["easyblock"],
        "omit": [name for name in first["omit"] if all(name in s["omit"] for s in sections)],
        "files": [name for name in first["files"] if all(name in s["files"] for s in sections)],
        "parameters": {
            name: value
            for name, value in first["parameters"].items()
            if name not in _OF_ONE_BUILD
            and all(
                name in s["parameters"] and repr(s["parameters"][name]) == repr(value)
                for s in sections
            )
        },
    }
    for section in sections:
        section["easyblock"] = not common["easyblock"] and section["easyblock"]
        for key in ("omit", "files"):
            section[key] = [name for name in section[key] if name not in common[key]]
        for name in common["parameters"]:
            del section["parameters"][name]
    return without_empty(common)


def _reason(projection: Projection) -> str:
    notes = (*projection.obstacles, *projection.left_behind)
    return line_of(notes[0].reason) if notes else ""


def _for_spack(leaders: Mapping[Version, Projection]) -> dict[str, Any]:
    """Keep Spack from the versions that it would build otherwise than their easyconfigs do."""
    portable = [leader for leader in leaders.values() if leader.is_portable]
    if not portable:
        return {"skip": _reason(next(iter(leaders.values())))}
    refused: dict[str, set[Version]] = {}
    for version, leader in leaders.items():
        if reason := _reason(leader):
            refused.setdefault(reason, set()).add(version)
    code = [
        f"conflicts({spell(selecting(versions, leaders))}, msg={spell(reason)})"
        for reason, versions in refused.items()
    ]
    for command in dict.fromkeys(leader.bootstrap for leader in portable if leader.bootstrap):
        condition = selecting(
            {each.version for each in portable if each.bootstrap == command}, leaders
        )
        decorator = f"@when({spell(condition)})\n" if condition else ""
        code.append(decorator + _BOOTSTRAP.format(spell(command)))
    settings = [leader.config.parameters for leader in portable]
    if any((each.get("toolchainopts") or {}).get("pic") for each in settings):
        code.append(_PIC)
    serial = any(each.get("maxparallel", each.get("parallel")) == 1 for each in settings)
    return {"attributes": {"parallel": False} if serial else {}, "code": joined(code)}


def _report(projection: Projection, package: str) -> FileReport:
    config = projection.config
    notes = (tuple(sorted(set(each))) for each in (projection.left_behind, projection.obstacles))
    left_behind, obstacles = notes
    return FileReport(
        config.path, "easybuild", package, None, left_behind, obstacles, config.environment
    )
