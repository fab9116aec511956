"""Looks past a recipe's tag pattern: for tags that mislead, and for tags spelled in a new way."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from stackgen.model.text import Text
from stackgen.model.versions import Version
from stackgen.tools.importing.versioning import pattern_of
from stackgen.upkeep.listings import Lister
from stackgen.upkeep.versions import kind_of, newer, release_order

_YEAR = 365 * 24 * 3600
_MOST_DATED = 200
_TAG = re.compile(r"(|.*?[^\d.]\.??)(\d+(?:\.\d.*|(?:[_-]\d+)*|[A-Za-z]{3}\d{4}.*))", re.ASCII)
_PLAIN_WORDS = {"v", "r", "ver", "version", "rel", "release", "releases", "stable", "tag"}


def strays(
    url: str, tags: dict[Version, str], current: Version, lister: Lister
) -> dict[Version, str]:
    """The versions above `current` that were tagged over a year before its series began.

    The series' first release is the measure, since an old series can get fixes for years.
    """
    earlier = sorted(
        (each for each in tags if release_order(each) <= release_order(current)), key=release_order
    )
    later = [each for each in newer(tags, current) if _series(each) != _series(current)]
    if not earlier or not later:
        return {}
    first = next((each for each in earlier if _series(each) == _series(current)), earlier[-1])
    later = later[:_MOST_DATED]
    dates = lister.dates(url, [tags[each] for each in (first, *later)])
    limit = dates.get(tags[first], 0) - _YEAR
    return {each: tags[each] for each in later if dates.get(tags[each], limit) < limit}


def respelled(
    url: str, name: str, listed: dict[Version, str], known: list[Version], lister: Lister
) -> dict[Text, list[Version]]:
    """The other tag patterns that have releases after all of `listed`, each with those releases.

    A monorepo's other packages are told apart by words of their own and a history of their own.
    """
    highest = max(
        (each for each in (*listed, *known) if kind_of(each, known) == "release"),
        key=release_order,
        default=known[-1],
    )
    usual = _PLAIN_WORDS | _words([name, *listed.values()])
    found: dict[Text, list[Version]] = {}
    for pattern, tags in _families(set(lister.tags(url)) - set(listed.values()), known).items():
        later = newer(tags, highest)
        is_ours = _words(part for part in pattern.parts if isinstance(part, str)) <= usual
        carries_on = len(tags.keys() - {highest}) == len(later)
        if later and (is_ours or carries_on):
            old = strays(url, listed | {each: tags[each] for each in later}, highest, lister)
            if recent := [each for each in later if each not in old]:
                found[pattern] = recent
    return found


def _families(tags: Collection[str], known: list[Version]) -> dict[Text, dict[Version, str]]:
    """The tags that end in a release, by their pattern."""
    families: dict[Text, dict[Version, str]] = defaultdict(dict)
    is_dotted = any("." in str(each) for each in known)
    for tag in sorted(tags):
        if match := _TAG.fullmatch(tag):
            number = match[2]
            number = re.sub("[_-]", ".", number) if re.fullmatch(r"[\d_-]+", number) else number
            try:
                version = Version.parse(number)
            except ValueError:
                continue
            if ("." in number or not is_dotted) and kind_of(version, known) == "release":
                families[pattern_of(tag, version)][version] = tag
    return families


def _series(version: Version) -> list[str]:
    return re.split("[._-]", str(version))[:2]


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall("[a-z]+", text.lower())}
