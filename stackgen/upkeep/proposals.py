"""Works out a new version's entry from the recipe's patterns and from its nearest release."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from stackgen.errors import InputError, Problem
from stackgen.loading import locate
from stackgen.model.origin import Origin, origin_of, pinned_origin
from stackgen.model.package import Package
from stackgen.model.source import Release
from stackgen.model.text import Text
from stackgen.model.versions import Version
from stackgen.sources import (
    Cache,
    FetchError,
    SourceResult,
    SourcesError,
    SourceStatus,
    ref_of,
    verify,
)
from stackgen.tools.importing.versioning import pattern_of
from stackgen.upkeep.fingerprints import DigestedFile, fetch_afresh
from stackgen.upkeep.listings import Lister, ReleaseListing, places_of
from stackgen.upkeep.versions import release_order, releases_of


@dataclass
class VersionProposal:
    """The keys of a new version."""

    fields: dict[str, str] = field(default_factory=dict)
    fingerprint: DigestedFile | None = None


def nearest(package: Package, version: Version) -> Version | None:
    """The release that a new one takes after: the one before it, or else the oldest."""
    releases = releases_of(package.recipe)
    earlier = [each for each in releases if release_order(each) < release_order(version)]
    return earlier[-1] if earlier else next(iter(releases), None)


def propose(
    package: Package, version: Version, url: str | None, lister: Lister, cache: Cache
) -> VersionProposal:
    """Fetch a version from upstream. Raises `SourcesError`, `FetchError` and `InputError`."""
    recipe, before = package.recipe, nearest(package, version)
    model = recipe.versions[before] if before else Release()
    _check_extra_sources(package, version, before)
    has_pattern = pinned_origin(Release(), version, recipe.source)
    if url or not (model.is_git or (not before and not has_pattern)):
        proposal = _archive(package, version, url, lister, cache)
    else:
        proposal = _tag(package, version, lister, cache)
    if before and model.subdir:
        proposal.fields["subdir"] = str(_carried(model.subdir, before))
    return proposal


def _carried(text: Text, before: Version) -> Text:
    return text if text.placeholders else pattern_of(text.plain, before)


def _urls(package: Package, version: Version, lister: Lister) -> Iterator[Text | None]:
    """The URLs to try, in order; nothing stands for the pattern under `source`."""
    recipe, before = package.recipe, nearest(package, version)
    usual = pinned_origin(Release(), version, recipe.source)
    taken = {origin.url for each in recipe.versions if (origin := origin_of(recipe, each))}
    if usual and usual.url not in taken:
        taken.add(usual.url)
        yield None
    if before and (own := recipe.versions[before].url):
        url = _carried(own, before).at(version)
        if url.plain not in taken:
            taken.add(url.plain)
            yield url
    # Upstream may have renamed its files. Its download page then links to the new one.
    for place in places_of(recipe):
        with suppress(FetchError):
            links = {} if place.is_git else lister.versions(place, releases_of(recipe))
            link = links.get(version, "").partition("#")[0]
            if link and link not in taken:
                yield Text.of(link)


def _archive(
    package: Package, version: Version, url: str | None, lister: Lister, cache: Cache
) -> VersionProposal:
    recipe = package.recipe
    archive = any(each.content for each in recipe.versions.values())
    failures: list[SourceResult] = []
    for own in [_typed(url)] if url else _urls(package, version, lister):
        origin = pinned_origin(Release().model_copy(update={"url": own}), version, recipe.source)
        assert origin
        ref = ref_of(origin, package, version)
        fetch = partial(fetch_afresh, ref, lister.net, cache, archive)
        try:
            got = lister.once((origin, archive), fetch)  # A monorepo's packages share an archive.
        except SourcesError as error:
            failures += error.results
            if error.results[0].status is SourceStatus.MISSING:
                continue
            break
        for other, release in recipe.versions.items():
            if release.sha256 == got.sha256:
                remedy = "the server may send one file for any version; give the real one's --url"
                raise _refusal(package, f"{origin.url} is the file of version {other}", remedy)
        fields = got.fields | ({"url": str(own)} if own else {})
        before = nearest(package, version)
        if before and recipe.versions[before].type == "file":
            return VersionProposal(fields | {"type": "file"}, got)
        return VersionProposal(fields | got.facts(ref, recipe), got)
    if failures:
        raise SourcesError(*failures)
    remedy = "put {version} in source.url, or give the new archive with --url"
    raise _refusal(package, f"there is no URL for {version}", remedy)


def _typed(url: str) -> Text:
    try:
        return Release(url=url).url or Text()
    except ValueError:
        raise InputError(f'--url: "{url}" is not a URL that starts with https://') from None


def _tag(package: Package, version: Version, lister: Lister, cache: Cache) -> VersionProposal:
    recipe, before = package.recipe, nearest(package, version)
    source, model = recipe.source, recipe.versions[before] if before else Release()
    git = model.git or (source and source.git)
    if not source or not git:
        raise _refusal(package, "there is no source to take a release from", "give source.url")
    own = [pattern_of(model.tag, before)] if before and model.tag else []
    stated = tuple(each for each in (source.tag, *own) if each and each.placeholders)
    patterns = lister.tag_patterns(ReleaseListing(git, True, stated), releases_of(recipe))
    names = [pattern.at(version).plain for pattern in patterns]
    tag = next((name for name in names if name in lister.tags(git)), names[0])
    submodules = source.submodules if model.submodules is None else model.submodules
    origin = Origin(git=git, tag=tag, submodules=submodules)
    [result] = verify([ref_of(origin, package, version)], lister.net, cache)
    if result.status is not SourceStatus.UNPINNED:
        raise SourcesError(result)
    fields = {"tag": tag, "commit": result.actual} | ({"git": git} if model.git else {})
    if model.submodules is not None:
        fields["submodules"] = str(model.submodules).lower()
    return VersionProposal(fields)


def _check_extra_sources(package: Package, version: Version, before: Version | None) -> None:
    """An extra source has one checksum, which cannot hold for two URLs."""
    for name, extra in package.recipe.extra_sources.items():
        span = extra.when.versions
        shared = before and (not span or (version in span and before in span))
        if before and shared and extra.sha256:
            old, new = (pinned_origin(extra, each) for each in (before, version))
            if old and new and old.url != new.url:
                message = f"its URL changes with the version, but its sha256 is that for {before}"
                remedy = (
                    f'give it when: "@:{before}", and add an entry with no sha256 for '
                    f"{version}, which `stackgen pin` fills in after the bump"
                )
                problem = Problem(message, package.file, ("extra_sources", name), remedy)
                raise InputError(*locate([problem]))


def _refusal(package: Package, message: str, remedy: str) -> InputError:
    return InputError(*locate([Problem(message, package.file, ("source",), remedy)]))
