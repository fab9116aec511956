"""Decides whether one record applies to one release, as the OSV schema describes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from packaging.version import InvalidVersion, Version

from stackgen.audit.identity import FUZZ, GIT, PYPI, Subject, name_in
from stackgen.audit.records import Affected, Range, Record, package_names
from stackgen.audit.releases import readings, release_of

Events = Sequence[dict[str, str]]
_Order = Callable[[str], Any]
"""Gives a version's place in an order, or `None` for a text that has none."""


@dataclass(frozen=True)
class Verdict:
    """That a record applies, or that it cannot be decided. Where it does not, there is none."""

    doubt: str = ""
    """Why it cannot be decided."""
    fixed: str = ""
    """The next version that is fixed; failing that, the commit."""


def judge(record: Record, subject: Subject) -> Verdict | None:
    verdicts = [found for entry in record.affected or () if (found := _entry(entry, subject))]
    return min(verdicts, key=lambda each: (bool(each.doubt), not each.fixed), default=None)


def _entry(entry: Affected, subject: Subject) -> Verdict | None:
    names, ranges = subject.names, entry.ranges or []
    packages = list(package_names(entry.package or {}))
    commits = [r for r in ranges if r.type == "GIT" and r.repo and name_in(GIT, r.repo) in names]
    if not commits and not any(name in names for name in packages):
        # OSS-Fuzz knows a project by a bare name, which only a listed version can bear out.
        is_listed = (FUZZ, subject.name) in packages and _is_listed(entry, subject, release_of)
        return Verdict() if is_listed else None
    order = _pep_440 if any(ecosystem == PYPI for ecosystem, _ in packages) else release_of
    stated: list[tuple[_Order, Events]] = [
        (release_of if r.type == "SEMVER" else order, r.events or [])
        for r in ranges
        if r.type in ("SEMVER", "ECOSYSTEM")
    ]
    spans = stated or [(release_of, events) for each in commits for events in _beside(each)]
    found = [_in_span(events, subject.version, by) for by, events in spans]
    fixes = [each.fixed for each in found if each and each.fixed]
    fixes += [event["fixed"] for each in commits for event in each.events or () if "fixed" in event]
    applies = Verdict(fixed=next(iter(fixes), ""))
    if _is_commit(subject, commits, "fixed"):
        return None
    if _is_listed(entry, subject, order) or _is_commit(
        subject, commits, "introduced", "last_affected"
    ):
        return applies
    if spans:
        return min(filter(None, found), key=lambda each: bool(each.doubt), default=None)
    if not entry.versions:
        if any(each.events == [{"introduced": "0"}] for each in commits):
            return applies
        return Verdict("it lists no versions, and its commits cannot be placed", applies.fixed)
    doubt = _doubt_about_tags(entry.versions, commits, subject) if commits else ""
    return Verdict(doubt, applies.fixed) if doubt else None


def _beside(commits: Range) -> Iterator[Events]:
    """The versions that a record which was made from a CVE keeps beside its commits."""
    for key in ("versions", "extracted_events"):
        events = (commits.database_specific or {}).get(key)
        if events and isinstance(events, list) and all(isinstance(each, dict) for each in events):
            yield [{kind: str(version) for kind, version in each.items()} for each in events]


@lru_cache(maxsize=1 << 16)
def _pep_440(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None


def _in_span(events: Events, version: str, order: _Order) -> Verdict | None:
    """The schema's evaluation: go through the events in order, up to the version."""
    pairs = [pair for event in events for pair in event.items() if pair != ("limit", "*")]
    is_open = ("introduced", "0") in pairs
    pairs = [pair for pair in pairs if pair != ("introduced", "0")]
    for text in (version, *(text for _, text in pairs)):
        if order(text) is None:
            return Verdict(f'"{text}" cannot be placed among the versions')
    if not is_open and not any(kind == "introduced" for kind, _ in pairs):
        return Verdict("its range has no beginning")
    own = order(version)
    limits = [order(text) for kind, text in pairs if kind == "limit"]
    if limits and own >= max(limits):
        return None
    # At one version, a span that ends before it comes first, and one that ends after it last.
    rank = {"fixed": 0, "introduced": 1}
    pairs.sort(key=lambda pair: (order(pair[1]), rank.get(pair[0], 2)))
    for kind, text in pairs:
        if kind in rank and own >= order(text):
            is_open = kind == "introduced"
        elif kind == "last_affected" and own > order(text):
            is_open = False
    later = (text for kind, text in pairs if kind == "fixed" and order(text) > own)
    return Verdict(fixed=next(later, "")) if is_open else None


def _is_commit(subject: Subject, ranges: list[Range], *kinds: str) -> bool:
    named = (event.get(kind, "") for r in ranges for event in r.events or () for kind in kinds)
    return bool(subject.commit) and any(each.startswith(subject.commit) for each in named)


def _words(subject: Subject) -> tuple[str, ...]:
    return (subject.name.lower(), *(name.rpartition("/")[2] for _, name in subject.names))


def _is_listed(entry: Affected, subject: Subject, order: _Order) -> bool:
    listed, words = entry.versions or (), _words(subject)
    if subject.version in listed or subject.tag in listed:
        return True
    if order is _pep_440 and (own := order(subject.version)):
        return any(order(each) == own for each in listed)
    ours = {release_of(subject.version), *readings(subject.tag, words)[:1]}
    return any(not ours.isdisjoint(readings(tag, words)) for tag in listed)


def _doubt_about_tags(tags: list[str], ranges: list[Range], subject: Subject) -> str:
    """Why a release that is not among a record's tags may be affected all the same."""
    if subject.is_snapshot:
        return "it lists tags, and this is a commit with none"
    words = _words(subject)
    own = next(iter(readings(subject.tag, words)), None) or release_of(subject.version)
    listed = sorted(found[0] for tag in tags if (found := readings(tag, words)))
    if not own or not listed:
        return "its tags cannot be compared with this version"
    events = [pair for each in ranges for event in each.events or () for pair in event.items()]
    if own > listed[0] and all(kind == "introduced" for kind, _ in events):
        return "it names no fix, and does not list this later release"
    if own < listed[0] and ("introduced", "0") in events:
        return "it reaches back to the first commit, and does not list this earlier release"
    series = [each for each in listed if each.series == own.series]
    if series and series[0] < own < series[-1]:
        return "it lists the releases before and after this one, and not this one"
    return ""
