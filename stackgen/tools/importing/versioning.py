"""Says what differs between versions as a person would: with ranges and URL patterns."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Any

from stackgen.model.origin import Origin
from stackgen.model.text import Placeholder, Text
from stackgen.model.versions import Version, VersionRange

_PARTS = ("", "underscored", "dashed", "joined", "major_minor")


def selecting(chosen: Collection[Version], versions: Collection[Version]) -> str:
    """The condition that holds for `chosen` and for no other of `versions`; empty for all."""
    if len(chosen) == len(versions):
        return ""
    ordered = sorted(versions)
    spans = []
    for inside, group in groupby(ordered, key=chosen.__contains__):
        run = list(group)
        low, high = ("" if run[end] == ordered[end] else str(run[end]) for end in (0, -1))
        span = low if low == high else f"{low}:{high}"
        if inside:
            fits = [version for version in ordered if version in VersionRange.parse(span)] == run
            spans += [span] if fits else [f"={version}" for version in run]
    return "@" + ",".join(spans)


def when(entry: Any, condition: str, shorthand: str) -> Any:
    """A list entry with a condition added; `shorthand` is the key that a bare value stands for."""
    if not condition:
        return entry
    return {**(entry if isinstance(entry, dict) else {shorthand: entry}), "when": condition}


def pattern_of(text: str, version: Version) -> Text:
    """`text`, with a placeholder wherever it spells `version`."""
    spellings: dict[str, Placeholder] = {}
    for part in _PARTS:
        placeholder = Placeholder("version", part)
        spelled = placeholder.of_version(str(version))
        if len(spelled) > 1 or not part:
            spellings.setdefault(spelled, placeholder)
    host = re.match(r"(\w+://[^/]*)?", text)
    assert host
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    # A short number is the version only where it stands by itself.
    before = r"(?<![A-UW-Za-uw-z])" if len(str(version)) < 3 else ""
    pieces = re.split(rf"{before}(?<![\d%])(?<!\d\.)({choices})(?!\.?\d)", text[host.end() :])
    return Text.of(host[0], *(spellings[p] if n % 2 else p for n, p in enumerate(pieces)))


def patterns_of(texts: Mapping[Version, str]) -> dict[Text, list[Version]]:
    """Few patterns that give every version its text, those of newer versions first."""
    found: dict[Text, list[Version]] = {}
    for version in sorted(texts, reverse=True):
        recent = list(found)[-20:]
        fitting = (each for each in recent if each.at(version).plain == texts[version])
        pattern = next(fitting, None) or pattern_of(texts[version], version)
        found.setdefault(pattern, []).append(version)
    return found


def describe_sources(
    origins: Mapping[Version, Origin | None],
    *,
    inline: Collection[Version] | None = None,
    git: str | None = None,
) -> tuple[dict[str, Any], dict[Version, dict[str, Any]]]:
    """A recipe's `source:` section, and each version's entry.

    The versions in `inline` state their own URL; by default, those that fit no other's pattern.
    `git` is the repository of the whole, if any; by default, that of the first version with one.
    """
    archives = {version: o for version, o in origins.items() if o and o.url}
    patterns = patterns_of({v: str(o.url) for v, o in archives.items() if v not in (inline or ())})
    if inline is None:
        usual = next(iter(patterns), None)
        mirrors = _mirrors(archives[patterns[usual][0]], patterns[usual][0]) if usual else []
        shared = {p: vs for p, vs in patterns.items() if p == usual or len(vs) > 1}
        patterns = {
            pattern: kept
            for pattern, versions in shared.items()
            if (kept := [v for v in versions if _fill(mirrors, v) == archives[v].mirrors])
        }
    else:
        newest = max((v for versions in patterns.values() for v in versions), default=None)
        mirrors = _mirrors(archives[newest], newest) if newest and len(patterns) == 1 else []
    covered = {version for versions in patterns.values() for version in versions}
    rivals = covered | {version for version, origin in origins.items() if not origin}
    cases = [when(str(p), selecting(vs, rivals), "value") for p, vs in patterns.items()]
    repositories = [origin.git for origin in origins.values() if origin and origin.git]
    source = {
        "url": cases[0] if len(cases) == 1 and isinstance(cases[0], str) else cases,
        "mirrors": [str(mirror) for mirror in mirrors],
        "git": next(iter(repositories), None) if git is None else git,
    }
    releases = {
        version: describe_pin(origin or Origin(), source["git"], version not in covered)
        for version, origin in origins.items()
    }
    return without_empty(source), releases


def describe_pin(origin: Origin, git: object = None, with_url: bool = True) -> dict[str, Any]:
    """The keys of one archive or revision; `git` is the repository that goes without saying."""
    return without_empty(
        {
            "sha256": origin.sha256,
            "type": origin.type,
            "url": with_url and origin.url and str(Text.of(origin.url)),
            "mirrors": with_url and [str(Text.of(mirror)) for mirror in origin.mirrors],
            "git": origin.git != git and origin.git,
            "tag": origin.tag,
            "branch": origin.branch,
            "commit": origin.commit,
            "submodules": origin.submodules,
        }
    )


def without_empty(document: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in document.items() if value}


def _mirrors(origin: Origin, version: Version) -> list[Text]:
    return [pattern_of(mirror, version) for mirror in origin.mirrors]


def _fill(patterns: Sequence[Text], version: Version) -> tuple[str, ...]:
    return tuple(pattern.at(version).plain for pattern in patterns)
