"""Places a version in one of a record's ranges, as the OSV schema's evaluation does.

Where a range can be read in several ways and they disagree, it is not decided.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import semver
from packaging.version import Version

from stackgen.audit.releases import ComparableVersion, release_of

Events = Sequence[dict[str, str]]
Order = Callable[[str], Any]
"""Gives a version's place in an order, or `None` for a text that has none."""
Scheme = tuple[Order, ...]
"""The orders that one way of numbering releases allows."""

# At one version, a span that ends before it comes first, and one that ends after it last.
_RANKS = {"fixed": 0, "introduced": 1, "last_affected": 2}
_NOT_ONE_VERSION = re.compile(r"[<>=,*]|\S\s+\S|\.x\b", re.IGNORECASE)


@dataclass(frozen=True)
class RangeMatch:
    """That a record applies, or that it cannot be decided. Where it does not, there is none."""

    doubt: str = ""
    """Why it cannot be decided."""
    fixed: str = ""
    """The next version that is fixed; failing that, the commit."""


@lru_cache(maxsize=1 << 16)
def pep_440(text: str) -> Version | None:
    try:
        return Version(text)
    except ValueError:
        return None


@lru_cache(maxsize=1 << 16)
def semantic(text: str) -> semver.Version | None:
    try:
        return semver.Version.parse(text.strip().removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None


def _late(text: str) -> ComparableVersion | None:
    return None if _NOT_ONE_VERSION.search(text) else release_of(text)


def _early(text: str) -> ComparableVersion | None:
    return (release := _late(text)) and release.if_early


ANY_SCHEME: Scheme = (_late, _early)
"""For versions whose scheme is not known."""


def place(version: str, events: Events, *schemes: Scheme) -> RangeMatch | None:
    """Whether `version` is in a range, by the first scheme that can order all of its versions."""
    pairs = [pair for event in events for pair in event.items()]
    if odd := {kind for kind, _ in pairs} - {*_RANKS, "limit"}:
        return RangeMatch(f'its range has an event of the unknown kind "{min(odd)}"')
    if any(kind == "limit" and "*" in text for kind, text in pairs):
        pairs = [pair for pair in pairs if pair[0] != "limit"]
    texts = [version, *(text for kind, text in pairs if (kind, text) != ("introduced", "0"))]
    for orders in schemes:
        if not (unplaced := [text for text in texts if orders[0](text) is None]):
            found = [_evaluate(version, pairs, order, r) for order in orders for r in (_RANKS, {})]
            return agreed(found, "its versions can be put in more than one order")
    return RangeMatch(f'"{unplaced[0]}" cannot be placed among the versions')


def agreed(verdicts: Sequence[RangeMatch | None], otherwise: str) -> RangeMatch | None:
    """What several readings of one thing come to."""
    found = [each for each in verdicts if each]
    if doubted := [each for each in found if each.doubt]:
        return doubted[0]
    if found and len(found) < len(verdicts):
        return RangeMatch(otherwise, found[0].fixed)
    return next(iter(found), None)


def _evaluate(
    version: str, pairs: list[tuple[str, str]], order: Order, ranks: dict[str, int]
) -> RangeMatch | None:
    """The schema leaves open how events at one version are sorted: by `ranks`, or as written."""
    own = order(version)
    limits = [order(text) for kind, text in pairs if kind == "limit"]
    if limits and own >= max(limits):
        return None
    is_open = ("introduced", "0") in pairs
    events = [(order(t), k, t) for k, t in pairs if k != "limit" and (k, t) != ("introduced", "0")]
    if not is_open and not events:
        return RangeMatch("its range has no beginning")
    events.sort(key=lambda event: (event[0], ranks.get(event[1], 0)))
    for at, kind, _ in events:
        if own > at or (own == at and kind != "last_affected"):
            is_open = kind == "introduced"
    here = {kind for at, kind, _ in events if at == own}
    later = [event for event in events if event[0] > own]
    fixed = next((text for _, kind, text in later if kind == "fixed"), "")
    if is_open or "last_affected" in here:
        return RangeMatch(fixed=fixed)
    # An end that nothing opens is that of another release series, whose start was not recorded.
    following = {kind for at, kind, _ in later if at == later[0][0]}
    if following and "introduced" not in following and "fixed" not in here:
        return RangeMatch(f"it does not say where the releases up to {later[0][2]} begin", fixed)
    return None
