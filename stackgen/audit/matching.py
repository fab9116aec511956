"""Decides whether one record applies to one release, as the OSV schema describes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from stackgen.audit.identity import BARE, CRATES, FUZZ, GIT, PYPI, AuditSubject, Name, bare, name_in
from stackgen.audit.ranges import (
    ANY_SCHEME,
    Events,
    Order,
    RangeMatch,
    Scheme,
    agreed,
    pep_440,
    place,
    semantic,
)
from stackgen.audit.records import OsvAffected, OsvRange, OsvRecord, package_names
from stackgen.audit.releases import may_be_joined, readings, release_of, version_in

_SCHEMES: dict[str, Scheme] = {PYPI: (pep_440,), CRATES: (semantic,)}
_BOUND = re.compile(r"\s*<(=?)\s*(\S+)\s*")
_VERSIONS_BESIDE = ("versions", "extracted_events", "events")


def judge(record: OsvRecord, subject: AuditSubject, is_named: bool = True) -> RangeMatch | None:
    """`is_named` says whether any record at all has one of the subject's own names."""
    versions = [subject.version, *filter(None, [subject.file_version])]
    found = [_judge(record, replace(subject, version=each), is_named) for each in versions]
    return agreed(found, f"it applies to only one of the version and the file's, {versions[-1]}")


def _judge(record: OsvRecord, subject: AuditSubject, is_named: bool) -> RangeMatch | None:
    ours = {*subject.names, *subject.likely}
    verdicts = []
    for entry in record.affected or ():
        if ours.isdisjoint(_names(entry)):
            verdicts.append(_of_namesake(entry, subject, is_named))
        else:
            found = _of_entry(entry, subject, ours) or _unresolved(record, entry, subject)
            verdicts.append(found or _last_known(entry, subject))
    return _gravest(verdicts)


def _gravest(verdicts: Iterable[RangeMatch | None]) -> RangeMatch | None:
    return min(filter(None, verdicts), key=lambda e: (bool(e.doubt), not e.fixed), default=None)


def _names(entry: OsvAffected) -> list[Name]:
    repositories = (name_in(GIT, each.repo) for each in entry.ranges or () if each.repo)
    return [*package_names(entry.package or {}), *repositories]


def _of_namesake(entry: OsvAffected, subject: AuditSubject, is_named: bool) -> RangeMatch | None:
    """An entry about something of the same name, which may be a mirror or an earlier home."""
    names = _names(entry)
    # OSS-Fuzz knows a project by a bare name, which only a listed version can bear out.
    if (FUZZ, subject.name.lower()) in names and _is_listed(entry, subject, release_of):
        return RangeMatch()
    hosts = {name.partition("/")[0] for ecosystem, name in subject.names if ecosystem == GIT}
    for name in names:
        ecosystem, text = name
        if ecosystem not in (GIT, FUZZ, BARE) or bare(name) not in subject.bare_names:
            continue
        # Where records know the repository itself, one beside it on its forge is a fork.
        if ecosystem == GIT and is_named and text.partition("/")[0] in hosts:
            continue
        if (found := _of_entry(entry, subject, {name})) and (hosts or not subject.packages):
            return replace(found, doubt=f"it is about {text}, which may be the same project")
    return None


def _of_entry(entry: OsvAffected, subject: AuditSubject, names: set[Name]) -> RangeMatch | None:
    packages = list(package_names(entry.package or {}))
    # The tags of another repository say nothing of ours, unless the entry names our package.
    ranges = [
        each
        for each in entry.ranges or ()
        if not each.repo or name_in(GIT, each.repo) in names or not names.isdisjoint(packages)
    ]
    commits = [each for each in ranges if each.type == "GIT"]
    scheme = _scheme(entry)
    stated = [_in_range(each, subject, scheme) for each in ranges if each.type != "GIT"]
    spans = [events for each in commits for events in _beside(each.database_specific)]
    beside = [_placed(subject, events, ANY_SCHEME) for events in spans]
    if stated:
        beside = [each and replace(each, doubt="its ranges disagree") for each in beside]
    found = _gravest([*stated, *beside])
    fixes = (event["fixed"] for each in commits for event in each.events or () if "fixed" in event)
    applies = RangeMatch(fixed=(found and found.fixed) or next(fixes, ""))
    starts = sum("introduced" in event for each in commits for event in each.events or ())
    is_the_fix = starts <= 1 and _is_commit(subject, commits, "fixed")
    if _is_commit(subject, commits, "introduced", "last_affected"):
        return applies
    if is_the_fix and subject.is_snapshot:
        return None
    if _is_listed(entry, subject, scheme[0]):
        return applies
    if is_the_fix and not any(stated):
        return None
    if found:
        return found
    if subject.is_snapshot and (stated or spans or entry.versions):
        return RangeMatch("it names releases, and this is a commit with no tag", applies.fixed)
    # The commits count too, unless a range of versions stands for each run of them.
    if stated or (spans and starts <= sum(map(_runs, spans))):
        return None
    if not entry.versions:
        if any(each.events == [{"introduced": "0"}] for each in commits):
            return applies
        return RangeMatch("it lists no versions, and its commits cannot be placed", applies.fixed)
    is_by_tags = commits or any(ecosystem == GIT for ecosystem, _ in packages)
    doubt = _doubt_about_tags(entry.versions, commits, subject) if is_by_tags else ""
    return RangeMatch(doubt, applies.fixed) if doubt else None


def _scheme(entry: OsvAffected) -> Scheme:
    packages = package_names(entry.package or {})
    return next((_SCHEMES[each] for each, _ in packages if each in _SCHEMES), ANY_SCHEME)


def _last_known(entry: OsvAffected, subject: AuditSubject) -> RangeMatch | None:
    """GitHub's records have a bound beside their ranges, which may reach further than those."""
    if not (text := (entry.database_specific or {}).get("last_known_affected_version_range")):
        return None
    doubt = f'it does not list this release, but gives "{text}" as affected'
    if not (bound := _BOUND.fullmatch(str(text))):
        return RangeMatch(doubt)
    events = (e for each in entry.ranges or () if each.type != "GIT" for e in each.events or ())
    starts = [event for event in events if "introduced" in event] or [{"introduced": "0"}]
    end = {"last_affected" if bound[1] else "fixed": bound[2]}
    return _placed(subject, [starts[-1], end], _scheme(entry)) and RangeMatch(doubt)


def _runs(events: Events) -> int:
    return max(1, sum("introduced" in event for event in events))


def _in_range(each: OsvRange, subject: AuditSubject, scheme: Scheme) -> RangeMatch | None:
    if each.type not in ("SEMVER", "ECOSYSTEM"):
        return RangeMatch(f'its range has the unknown type "{each.type}"')
    # Projects whose versions are not SemVer's, such as 1.0rc1, have SEMVER ranges all the same.
    first = [(semantic,)] if each.type == "SEMVER" else []
    return _placed(subject, each.events or [], *first, scheme)


def _placed(subject: AuditSubject, events: Events, *schemes: Scheme) -> RangeMatch | None:
    """A recipe may number a release otherwise than its tag does."""
    versions, tagged = [subject.version], version_in(subject.tag)
    if tagged and release_of(subject.version) not in readings(subject.tag, _words(subject)):
        versions.append(tagged)
    found = [place(version, events, *schemes) for version in versions]
    return agreed(found, f"the version and the tag {subject.tag} lie on different sides of it")


def _beside(specific: Any) -> Iterator[Events]:
    """The versions that a record which was made from a CVE keeps beside its commits."""
    for key in _VERSIONS_BESIDE if isinstance(specific, dict) else ():
        events = specific.get(key)
        if events and isinstance(events, list) and all(isinstance(each, dict) for each in events):
            yield [{kind: str(version) for kind, version in each.items()} for each in events]


def _unresolved(record: OsvRecord, entry: OsvAffected, subject: AuditSubject) -> RangeMatch | None:
    """OSV sets aside the ranges for which it found no commits. Some are other products'."""
    for specific in (record.database_specific, entry.database_specific):
        listed = (specific or {}).get("unresolved_ranges")
        for each in listed if isinstance(listed, list) else ():
            for events in _beside(each):
                product = str(each.get("vendor_product") or each.get("cpes") or "").lower()
                is_ours = not product or any(word in product for word in _words(subject))
                if is_ours and (found := _placed(subject, events, ANY_SCHEME)):
                    return replace(found, doubt="it has versions for which OSV found no commits")
    return None


def _is_commit(subject: AuditSubject, ranges: list[OsvRange], *kinds: str) -> bool:
    named = (
        event.get(kind, "").lower() for r in ranges for event in r.events or () for kind in kinds
    )
    return bool(subject.commit) and any(each.startswith(subject.commit.lower()) for each in named)


def _words(subject: AuditSubject) -> tuple[str, ...]:
    return (subject.name.lower(), *(name.rpartition("/")[2] for _, name in subject.names))


def _is_listed(entry: OsvAffected, subject: AuditSubject, order: Order) -> bool:
    listed, words = entry.versions or (), _words(subject)
    if any(each and each in listed for each in (subject.version, subject.tag)):
        return True
    if order in (pep_440, semantic) and (own := order(subject.version)) is not None:
        return not {own, order(version_in(subject.tag))}.isdisjoint(
            filter(None, map(order, listed))
        )
    ours = {release_of(subject.version), *readings(subject.tag, words)[:1]}
    return any(not ours.isdisjoint(readings(tag, words)) for tag in listed)


def _doubt_about_tags(tags: list[str], ranges: list[OsvRange], subject: AuditSubject) -> str:
    """Why a release that is not among a record's tags may be affected all the same."""
    words = _words(subject)
    own = next(iter(readings(subject.tag, words)), None) or release_of(subject.version)
    listed = sorted(found[0] for tag in tags if (found := readings(tag, words)))
    if not own or not listed:
        return "its tags cannot be compared with this version"
    if twin := next((tag for tag in tags if may_be_joined(tag, subject.version)), ""):
        return f"it lists {twin}, which may be this release"
    events = [pair for each in ranges for event in each.events or () for pair in event.items()]
    if events and own > listed[0] and all(kind == "introduced" for kind, _ in events):
        return "it names no fix, and does not list this later release"
    if own < listed[0] and ("introduced", "0") in events:
        return "it reaches back to the first commit, and does not list this earlier release"
    series = [each for each in listed if each.series == own.series]
    has_one_start = sum(kind == "introduced" for kind, _ in events) == 1
    around = series or (listed if has_one_start else [])
    if around and around[0] < own < around[-1]:
        return "it lists the releases before and after this one, and not this one"
    return ""
