"""The sources of easyconfigs and Spack packages, and the faults among them, with no import."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.importing.discovery import find_files
from stackgen.tools import backend
from stackgen.tools.importing.digests import Digests, sha256_of
from stackgen.tools.importing.evaluator import NO_VARIABLES
from stackgen.tools.importing.report import ImportNote, ListedSource, tool_of

_SPELLING = re.compile(r"^\w+://(www\.)?|(?<=/archive/)refs/tags/")
"""The parts in which two URLs of one file may differ."""
_UNRELATED = re.compile(
    r"(?!\w*(source|patch|checksum|crate|exts_|component|url|git|version|easyblock|account))"
    r"\w+\s*\+?=[^;]*$"
)
"""A line that only sets something other than a download. One that reads it has its own note."""


@dataclass(frozen=True)
class SourceListing:
    """What some files download."""

    sources: list[ListedSource] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    """One for each file that could not be read."""
    warnings: list[Problem] = field(default_factory=list)
    """The places where a source may be missing from the list."""
    unread: list[Problem] = field(default_factory=list)
    """What the files download, or may, and `sources` lacks."""


def list_sources(
    paths: Iterable[Path], variables: Mapping[str, str] = NO_VARIABLES
) -> SourceListing:
    """The downloads of the easyconfigs and Spack packages at or under `paths`."""
    listing = SourceListing()
    for file in find_files(paths):
        try:
            found = list(backend(tool_of(file)).importer().list_sources(file, variables))
        except InputError as error:
            listing.errors.extend(error.problems)
            continue
        for each in found:
            if isinstance(each, ImportNote):
                listing.warnings.append(Problem(each.reason, str(file), line=each.line))
                if not _UNRELATED.match(each.text):
                    listing.unread.append(listing.warnings[-1])
            elif not (each.origin.url or each.origin.git):
                message = (
                    f"{each.package} {each.version}: the address of one {each.kind} is unknown"
                )
                listing.unread.append(Problem(message, str(file), line=each.line))
            elif template := next((text for text in _address(each) if "%(" in text), ""):
                message = f"{template} has a template that only a build can fill"
                listing.warnings.append(Problem(message, str(file), line=each.line))
                listing.unread.append(listing.warnings[-1])
            else:
                listing.sources.append(each)
    return listing


def _address(source: ListedSource) -> Iterator[str]:
    origin = source.origin
    return filter(None, (origin.url, origin.git, origin.tag, origin.commit))


def conflicting_pins(sources: Iterable[ListedSource]) -> list[Problem]:
    """One problem for each URL that is pinned to checksums of which no download can match all."""
    by_url: dict[str, list[tuple[str, ListedSource]]] = defaultdict(list)
    for source in sources:
        for url in source.urls if _sha256(source) else ():
            by_url[_SPELLING.sub("", url)].append((url, source))
    problems: dict[tuple[str, ...], Problem] = {}
    for pinned in by_url.values():
        for url, rivals in _rivals(pinned) if len(pinned) > 1 else ():
            pins = {frozenset(_checksums(source)): source for source in reversed(rivals)}
            if not frozenset.intersection(*pins):
                first = rivals[0]
                places = sorted(f"{s.file}:{s.line}: {_sha256(s)}" for s in pins.values())
                message = f"{first.package} {first.version}: {url} is pinned to different checksums"
                remedy = "\n    ".join([*places, "`stackgen verify` on them shows which holds"])
                problem = Problem(message, str(first.file), remedy=remedy, line=first.line)
                problems.setdefault(tuple(places), problem)
    return list(problems.values())


def _checksums(source: ListedSource) -> Digests:
    """Each by itself, also of those that must hold together. A size tells no files apart."""
    parts = (
        zip(kinds.split("+"), values.split("+"), strict=True) for kinds, values in source.checksums
    )
    return tuple(each for part in parts for each in part if each[0] != "size")


def _sha256(source: ListedSource) -> str | None:
    return sha256_of(_checksums(source))


def _rivals(pinned: list[tuple[str, ListedSource]]) -> Iterator[tuple[str, list[ListedSource]]]:
    """The groups of sources that must agree.

    EasyBuild tries every `source_urls` entry for every file, so a source with several URLs may not
    come from this one. It is compared only with sources of its own name and version, and not at all
    if its file has two that could.
    """
    groups: dict[tuple[str, str] | None, list[ListedSource]] = defaultdict(list)
    for _, source in pinned:
        if len(source.urls) == 1 or not backend(tool_of(source.file)).importer().urls_are_guesses:
            groups[None].append(source)
        groups[source.package, source.version].append(source)
    certain = groups.get(None, [])
    for key, group in groups.items():
        if key is None:
            yield pinned[0][0], group
        elif any(source not in certain for source in group):
            counts = Counter(source.file for source in group)
            if alone := [source for source in group if counts[source.file] == 1]:
                yield pinned[0][0], alone


def lint_paths(
    paths: Iterable[Path], variables: Mapping[str, str] = NO_VARIABLES
) -> tuple[list[Problem], list[Problem]]:
    """The errors and the warnings for the easyconfigs and Spack packages at or under `paths`."""
    listing = list_sources(paths, variables)
    unpinned = [
        Problem(f"{source.origin.url} has no checksum", str(source.file), line=source.line)
        for source in listing.sources
        if source.origin.url and not source.checksums
    ]
    return listing.errors + conflicting_pins(listing.sources), listing.warnings + unpinned
