"""Compares the newest version of each recipe with what upstream has."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from stackgen.errors import Exit
from stackgen.model.package import Package
from stackgen.model.text import Text
from stackgen.model.versions import Version
from stackgen.sources import Downloader, FetchError, by_host, redact
from stackgen.upkeep.listings import Lister, ReleaseListing, places_of
from stackgen.upkeep.tags import respelled, strays
from stackgen.upkeep.versions import kind_of, newer, releases_of

_MOST_NAMED = 3


@dataclass(frozen=True)
class UpstreamStatus:
    """How one recipe stands against upstream."""

    package: str
    status: Literal["outdated", "up-to-date", "unreachable", "unknown", "skipped"]
    current: Version | None = None
    """The recipe's newest version that is not a branch."""
    latest: Version | None = None
    """Upstream's newest."""
    newer: tuple[Version, ...] = ()
    """All that upstream has after `current`, newest first."""
    left_out: tuple[Version, ...] = ()
    """Later versions that do not count: pre-releases, odd spellings, long-dead tags, and those
    that the recipe's `updates` rules out."""
    url: str = ""
    """Where the releases were looked for."""
    detail: str = ""

    def exit_code(self, check: bool = False) -> Exit:
        """What this means for a run. `check` makes a newer release a failure."""
        if self.status in ("unreachable", "unknown"):
            return Exit.COULD_NOT_CHECK
        return Exit.FAILED if check and self.newer else Exit.OK

    def to_json(self) -> dict[str, object]:
        """The row that `--format json` prints."""
        return {
            "package": self.package,
            "status": self.status,
            "current": self.current and str(self.current),
            "latest": self.latest and str(self.latest),
            "newer": list(map(str, self.newer)),
            "left_out": list(map(str, self.left_out)),
            "url": self.url or None,
            "detail": self.detail or None,
        }


def find_outdated(
    packages: Iterable[Package],
    net: Downloader,
    *,
    prereleases: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[UpstreamStatus]:
    """The standing of each package, in the order given."""
    lister, packages = Lister(net), list(packages)
    found: dict[Package, UpstreamStatus] = {}
    for package, standing in by_host(
        packages,
        lambda package: next((place.url for place in places_of(package.recipe)), ""),
        lambda package: standing_of(package, lister, prereleases),
        net.connections,
    ):
        found[package] = standing
        on_progress(len(found), len(packages))
    return [found[package] for package in packages]


def standing_of(package: Package, lister: Lister, prereleases: bool) -> UpstreamStatus:
    """The first place that lists any release decides."""
    recipe = package.recipe
    known = releases_of(recipe)
    if not known or not recipe.source:
        detail = "it names no source" if known else "it has no numbered version"
        return UpstreamStatus(package.name, "skipped", detail=detail)
    in_series = list(filter(recipe.updates.is_in_series, known))
    standing = UpstreamStatus(package.name, "unknown", (in_series or known)[-1])
    counted = ("release", "prerelease") if prereleases else ("release",)
    faults = []
    for place in places_of(recipe):
        standing = replace(standing, url=redact(place.url))
        try:
            found = lister.versions(place, known)
        except FetchError as error:
            return replace(standing, status="unreachable", detail=f"{error.url}: {error.detail}")
        kinds = {each: kind_of(each, known) for each in found}
        if set(kinds.values()) - {"odd"}:
            wanted = (each for each in found if recipe.updates.allows(each) or each in known)
            listed = {each: found[each] for each in wanted if kinds[each] in counted}
            if place.is_git:
                for stray in strays(place.url, listed, known[-1], lister):
                    del listed[stray]
            listed = {x: tag for x, tag in listed.items() if recipe.updates.is_in_series(x)}
            standing = _compared(standing, list(listed), found.keys() - listed.keys())
            if not (listed or in_series):
                standing = _outside_any_series(standing, recipe.updates.series)
            if not place.is_git:
                return standing
            others = respelled(place.url, package.name, listed, known, lister)
            return _with_spellings(standing, others)
        faults.append(_nothing_at(place))
    detail = "; ".join(faults) or "there is nowhere to look: give source.git or source.index"
    return replace(standing, detail=redact(detail))


def _compared(
    standing: UpstreamStatus, listed: list[Version], others: set[Version]
) -> UpstreamStatus:
    latest = next(iter(newer(listed, None)), None)
    later = tuple(newer(listed, standing.current))
    left_out = tuple(newer(others, later[0] if later else standing.current))
    remarks = []
    if not later and latest != standing.current and standing.current not in others:
        remarks.append(f"upstream does not list {standing.current}")
    if left_out:
        more = ", ..." if len(left_out) > _MOST_NAMED else ""
        remarks.append(f"left out: {', '.join(map(str, left_out[:_MOST_NAMED]))}{more}")
    standing = replace(standing, latest=latest, newer=later, left_out=left_out)
    return replace(
        standing, status="outdated" if later else "up-to-date", detail="; ".join(remarks)
    )


def _outside_any_series(standing: UpstreamStatus, series: Iterable[Version]) -> UpstreamStatus:
    """With nothing to compare, a mistyped series would be up to date for ever."""
    remark = f"there is no release of {' or '.join(map(str, series))}: correct updates.series"
    detail = "; ".join(filter(None, (remark, standing.detail)))
    return replace(standing, status="unknown", detail=detail)


def _with_spellings(standing: UpstreamStatus, others: dict[Text, list[Version]]) -> UpstreamStatus:
    """A recipe is not up to date while there are later releases that its pattern cannot see."""
    if not others:
        return standing
    remarks = [
        f"later releases are tagged like {pattern} ({pattern.at(versions[0])}): set source.tag"
        for pattern, versions in list(others.items())[:_MOST_NAMED]
    ]
    return replace(
        standing,
        status="outdated" if standing.newer else "unknown",
        detail="; ".join(filter(None, (*remarks, standing.detail))),
    )


def _nothing_at(place: ReleaseListing) -> str:
    if place.is_git:
        like = f"is like {place.patterns[0]}" if place.patterns else "names a version"
        return f"no tag of {place.url} {like}: set source.tag"
    return f"no link on {place.url} is like the recipe's URL: set source.index"
