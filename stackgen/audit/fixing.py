"""Moves each affected recipe to the lowest release that is fixed. No tree is touched."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from stackgen.audit.findings import Advisory, AuditFinding, advisories_for
from stackgen.audit.identity import AuditSubject
from stackgen.audit.records import OsvRecords
from stackgen.errors import Exit, InputError, Problem, StackgenError, worst
from stackgen.loading import Project, locate
from stackgen.model.package import Package
from stackgen.model.versions import Version
from stackgen.sources import Cache, Downloader, FetchError, redact
from stackgen.upkeep import FileEdit, in_step_with, plan_bump, write_edits
from stackgen.upkeep.listings import Lister, places_of
from stackgen.upkeep.tags import strays
from stackgen.upkeep.versions import kind_of, newer, releases_of

_COMMIT_DIGITS = 40


@dataclass(frozen=True)
class Fix:
    """What becomes of one affected version of a package."""

    package: str
    old: str
    new: Version | None = None
    """Nothing where the recipe could not be moved."""
    findings: tuple[AuditFinding, ...] = ()
    """The rows that have the flaw."""
    edits: tuple[FileEdit, ...] = ()
    notes: tuple[str, ...] = ()
    exit_code: Exit = Exit.OK

    @property
    def rebuilds(self) -> list[str]:
        """The modules that were built with the old version."""
        return sorted({module for each in self.findings for module in each.dependents})

    @property
    def superseded(self) -> list[str]:
        """The old version's modules, which stay published until they are removed."""
        own = (each for each in self.findings if each.item.is_published)
        return sorted({each.module for each in own if each.item.part.name == self.package})

    def to_json(self) -> dict[str, object]:
        return {
            "package": self.package,
            "from": self.old,
            "to": self.new and str(self.new),
            "rebuilds": self.rebuilds,
            "remove": self.superseded if self.new else [],
            "notes": list(self.notes),
        }


def fix_all(
    findings: Sequence[AuditFinding],
    records: OsvRecords,
    open_project: Callable[[], Project],
    net: Downloader,
    *,
    write: bool = True,
) -> list[Fix]:
    """Bump one recipe after another. The project is opened anew for each, as it has changed."""
    flawed: dict[tuple[str, str], list[tuple[AuditFinding, Advisory]]] = {}
    for finding in findings:
        for each in finding.advisories:
            if each.status == "affected":
                flawed.setdefault((each.subject.name, each.subject.version), []).append(
                    (finding, each)
                )
    lister, fixes = Lister(net), []
    for (name, version), pairs in flawed.items():
        fix = Fix(name, version, findings=tuple(dict.fromkeys(finding for finding, _ in pairs)))
        try:
            fix = _fix(fix, [each for _, each in pairs], records, open_project(), lister)
            if write:
                write_edits(fix.edits)
                fix = _with_holdouts(fix, open_project())
        except StackgenError as error:
            code = Exit.FAILED if isinstance(error, InputError) else error.exit_code
            fix = replace(fix, new=None, edits=(), notes=(redact(str(error)),), exit_code=code)
        fixes.append(fix)
    return fixes


def _fix(
    fix: Fix, advisories: list[Advisory], records: OsvRecords, project: Project, lister: Lister
) -> Fix:
    is_own = any(
        each.item.part.name == fix.package and not each.item.is_provided for each in fix.findings
    )
    is_listed = any(x.spec.name == fix.package and not x.tool for x in project.site.builds)
    if fix.package in project.collected and not is_listed:
        raise InputError("it has no recipe; upgrade the tool, or name a newer file in the site")
    if not is_own or fix.package not in project:
        raise InputError("no recipe of this project builds it by itself; update it by hand")
    package, subject = project[fix.package], advisories[0].subject
    flaws = {name for each in advisories for name in (each.id, *each.aliases)}
    accepted = {a.id for finding in fix.findings for a in finding.advisories if a.waiver}
    remaining: dict[Version, list[Advisory]] = {}
    for version, candidate in _candidates(package, subject, advisories, lister):
        found = [each for each in advisories_for(candidate, records) if each.id not in accepted]
        left = [each for each in found if each.id in flaws or not each.doubt]
        if not flaws <= {name for each in left for name in (each.id, *each.aliases)}:
            remaining[version] = left
            if not left:
                break
    if not remaining:
        raise InputError("no release is known to be fixed; patch it, and add a waiver")
    target = min(remaining, key=lambda version: len(remaining[version]))
    notes = [f"{each.id} is not known to be fixed in {target}" for each in remaining[target]]
    code = Exit.FAILED if notes else Exit.OK
    if target in package.recipe.versions:
        return replace(fix, new=target, notes=tuple(notes), exit_code=code)
    group = in_step_with(project, [fix.package])
    bump = plan_bump(project, group, lister.net, Cache(), version=str(target))
    for each in bump.additions:
        failed = (str(patch) for patch in each.patches if patch.exit_code)
        notes += [f"{each.package}: {note}" for note in (each.detail, *failed, *each.notes) if note]
    code = worst([code, *(each.exit_code for each in bump.additions)])
    new = target if bump.edits else None
    return replace(fix, new=new, edits=bump.edits, notes=tuple(notes), exit_code=code)


def _candidates(
    package: Package, subject: AuditSubject, advisories: list[Advisory], lister: Lister
) -> Iterator[tuple[Version, AuditSubject]]:
    """The later releases, lowest first: upstream's, the recipe's, and those named as fixed."""
    known, current = releases_of(package.recipe), Version.parse(subject.version)
    revisions: dict[Version, tuple[str, str]] = {}
    failure = None
    for place in places_of(package.recipe):
        try:
            found = lister.versions(place, known)
        except FetchError as error:
            failure = error
            continue
        dead = strays(place.url, found, current, lister) if place.is_git else {}
        for version in found.keys() - dead.keys():
            tag = found[version] if place.is_git else ""
            revisions[version] = (tag, lister.tags(place.url)[tag] if tag else "")
        if found:
            break
    # A record may name a fix that was never released.
    for each in () if revisions else advisories:
        with suppress(ValueError):
            if len(each.fixed) < _COMMIT_DIGITS:
                revisions[Version.parse(each.fixed.removeprefix("v"))] = ("", "")
    revisions = dict.fromkeys(known, ("", "")) | revisions
    later = [each for each in newer(revisions, current) if kind_of(each, known) == "release"]
    if failure and not later:
        raise failure
    for version in reversed(later):
        tag, commit = revisions[version]
        release = replace(subject, version=str(version), tag=tag, commit=commit)
        yield version, replace(release, branch="", file_version="")


def _with_holdouts(fix: Fix, project: Project) -> Fix:
    """The fix, with whatever still makes the site build the old version."""
    if not fix.new:
        return fix
    try:
        builds = project.matrix().builds
    except InputError as error:
        return replace(fix, notes=(*fix.notes, str(error)), exit_code=Exit.FAILED)
    problems = []
    for build in builds:
        if build.name != fix.package or str(build.version) != fix.old:
            continue
        message = f"the site still builds {fix.package}@{fix.old}"
        if build.request and build.request.spec.versions and build.request in project.site.builds:
            path = ("builds", project.site.builds.index(build.request))
            remedy = f"change it to {fix.package}@{fix.new}"
            problems.append(Problem(message, str(project.site_file), path, remedy))
        else:
            remedy = "a `preferred` version, or a dependent's range of versions, holds it there"
            problems.append(Problem(message, build.package.file, ("versions",), remedy))
    if not problems:
        return fix
    notes = map(str, locate(dict.fromkeys(problems)))
    return replace(fix, notes=(*fix.notes, *notes), exit_code=Exit.FAILED)
