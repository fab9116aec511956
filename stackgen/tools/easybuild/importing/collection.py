"""Turns easyconfigs into recipes, one package after another."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from stackgen.errors import InputError, Problem
from stackgen.model.spec import package_key
from stackgen.model.versions import Version
from stackgen.systems import SYSTEMS
from stackgen.tools.easybuild.importing import naming
from stackgen.tools.easybuild.importing.builds import entry_of, module_of
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.known import KnownSoftware, OwnRecipe
from stackgen.tools.easybuild.importing.projection import EasyconfigProjection, is_bundle
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.recipe import PackageEasyconfig, draft_of
from stackgen.tools.importing.drafts import ImportDraft
from stackgen.tools.importing.report import FileReport, ImportNote, failure


def drafts_of(
    groups: dict[str, list[Easyconfig]], known: KnownSoftware, from_spack: Mapping[str, str]
) -> Iterator[ImportDraft | FileReport]:
    """A draft for each package in `groups`, which is emptied, and a report for each other file.

    `from_spack` has the recipes that are made from Spack's packages, by Spack's name.
    """
    names = known.names
    keys, in_spack = set(from_spack.values()), set(from_spack)
    for software in naming.dependencies_first(groups):
        configs = groups.pop(software)
        name = naming.unique(software, keys)
        key = package_key(name)
        is_python = any("Python" in str(each.parameters.get("easyblock")) for each in configs)
        spack = naming.spack_name(software, key, is_python, names)
        members: list[PackageEasyconfig] = []
        twins: list[tuple[Easyconfig, Easyconfig]] = []
        yield from _gather(configs, key, known, members, twins)
        replaced = _keep_one_for_each_module(members) if known.rebase else []
        taken = spack in in_spack or names.in_easybuild(spack) not in (None, software)
        # A rebased build is made by the project's own recipe, whatever Spack calls it.
        for member in members if taken and not known.rebase else ():
            member.projection.obstacles.append(
                ImportNote(0, f"Spack's name {spack} is another recipe's")
            )
        for projection in (member.projection for member in members):
            if spack in SYSTEMS[projection.system_name].rules.tools:
                reason = f"Spack would need {spack} to build {spack}"
                projection.obstacles.append(ImportNote(0, reason))
        spack = f"{key}-easybuild" if taken else spack
        drafts = list(_drafts(name, spack, members, known))
        yield from drafts
        reports = {
            r.path: r for d in drafts for r in (d.reports if isinstance(d, ImportDraft) else [d])
        }
        for chosen, config, notes in replaced:
            report = reports[chosen.path]
            report = replace(report, path=config.path, left_behind=report.left_behind + notes)
            yield reports.setdefault(config.path, report)
        yield from (replace(reports[first.path], path=twin.path) for first, twin in twins)
        keys.add(key)
        in_spack.add(spack)
        if any(report.package for report in reports.values()):
            portable = any(report.portable for report in reports.values())
            known.add(software, OwnRecipe(key, spack, portable))


def _keep_one_for_each_module(
    members: list[PackageEasyconfig],
) -> list[tuple[Easyconfig, Easyconfig, tuple[ImportNote, ...]]]:
    """Files that differ only in their toolchain make one rebased module. The newest one stays.

    For each file that goes: the one that stays, the file itself, and what is lost with it.
    """
    rivals: dict[object, list[PackageEasyconfig]] = defaultdict(list)
    for member in members:
        own = member.projection
        rivals[module_of(own.config, rebase=True), "cuda" in own.platforms].append(member)
    members.clear()
    replaced: list[tuple[Easyconfig, Easyconfig, tuple[ImportNote, ...]]] = []
    for group in rivals.values():
        members.append(max(reversed(group), key=lambda each: each.projection.is_portable))
        chosen = members[-1].projection
        for other in (each.projection for each in group if each.projection is not chosen):
            is_same = other.is_portable and other.for_spack == chosen.for_spack
            reason = f"rebased, it makes the module that {chosen.config.path.name} makes"
            replaced.append(
                (chosen.config, other.config, () if is_same else (ImportNote(0, reason),))
            )
    return replaced


def _gather(
    configs: list[Easyconfig],
    key: str,
    known: KnownSoftware,
    members: list[PackageEasyconfig],
    twins: list[tuple[Easyconfig, Easyconfig]],
) -> Iterator[FileReport]:
    """Fill `members`, oldest first, and `twins` with the files that are copies of others."""
    versions = naming.versions_of(config.version for config in configs)
    modules: dict[object, Easyconfig] = {}
    folders = list(dict.fromkeys(config.path.parent for config in configs))
    ranked = sorted(configs, key=lambda each: (versions[each.version], _age(each), _standing(each)))
    has_source = any(not is_bundle(each) for each in configs) or all(
        map(_ends_with_itself, configs)
    )
    for config in ranked:
        version = versions[config.version]
        try:
            entry = entry_of(config, f"{key}@{version}")
            first = modules.setdefault(module_of(config), config)
            if first is config:
                members.append(
                    PackageEasyconfig(
                        EasyconfigProjection(config, version, known, folders, has_source), entry
                    )
                )
            elif first.parameters == config.parameters:
                twins.append((first, config))
            else:
                remedy = "import only one of the two, or give one a versionsuffix"
                raise InputError(
                    Problem(f"it makes the same module as {first.path}", remedy=remedy)
                )
        except InputError as error:
            yield failure(config.path, error)


def _ends_with_itself(bundle: Easyconfig) -> bool:
    """Whether the last extension is the software that the bundle is named for."""
    match as_list(bundle.parameters.get("exts_list"))[-1:]:
        case [(_, version, *_)]:
            return version in (bundle.version, "%(version)s")
    return False


def _standing(config: Easyconfig) -> tuple[bool, bool]:
    """Of the files for one module, EasyBuild finds that of its name, and not in an archive."""
    version, toolchain, suffix = module_of(config)
    label = "" if toolchain == "system" else f"-{toolchain}".replace("/", "-")
    named = config.path.stem == f"{config.name}-{version}{label}{suffix}"
    return "__archive__" in config.path.parts, not named


def _age(config: Easyconfig) -> tuple[bool, Version]:
    """Of one version's files, the plain one on the newest toolchain comes last."""
    version = Version.parse("0")
    with suppress(ValueError):
        version = Version.parse(config.parameters["toolchain"]["version"])
    return not config.parameters.get("versionsuffix"), version


def _drafts(
    name: str, spack: str, members: list[PackageEasyconfig], known: KnownSoftware
) -> Iterator[ImportDraft | FileReport]:
    """The draft. If the files make no valid recipe together, those at fault are left out."""
    try:
        yield from [draft_of(name, spack, members, known)] if members else ()
        return
    except InputError as refusal:
        together = refusal
    sound, has_changed = [], False
    for member in members:
        if (error := _fault(name, spack, member, known)) and member.projection.main.build:
            problem = replace(error.problems[0], file="")
            member.projection.give_up(f"its keys make no valid recipe: {problem}")
            error, has_changed = _fault(name, spack, member, known), True
        if error:
            yield _refused(member, error)
        else:
            sound.append(member)
    if has_changed or len(sound) < len(members):
        yield from _drafts(name, spack, sound, known)
    else:
        yield from (_refused(member, together) for member in members)


def _fault(
    name: str, spack: str, member: PackageEasyconfig, known: KnownSoftware
) -> InputError | None:
    try:
        draft_of(name, spack, [member], known)
    except InputError as error:
        return error
    return None


def _refused(member: PackageEasyconfig, error: InputError) -> FileReport:
    config, problem = member.projection.config, error.problems[0]
    parameter = "version" if "labels" in problem.path else str(next(iter(problem.path), ""))
    note = config.note(parameter, f"it makes no valid recipe: {replace(problem, file='')}")
    return failure(config.path, InputError(Problem(note.reason, line=note.line, excerpt=note.text)))
