"""What the front page makes of the entries: the facets and the totals."""

from collections import Counter
from collections.abc import Iterable, Iterator

from stackgen.catalog.content import NOT_CHECKED, Catalog, PackagePage, ToolBuildRow


def facets(entry: PackagePage) -> str:
    """What the filters choose by. A status also stands after its tool, as in `spack:failed`."""
    words: list[str] = [*(entry.vendors or ["no-gpu"]), *entry.tools]
    statuses = [
        (tool, status)
        for build in entry.builds
        for tool, installation in build.tools.items()
        for status in _statuses(installation)
    ]
    statuses += [(tool, NOT_CHECKED) for tool in entry.tools if not entry.builds]
    if any(release.failed for release in entry.versions):
        words.append("failed")
    for build in entry.builds:
        words += [f"on:{offer.partition}" for offer in build.offers if offer.partition]
        published = [tool for tool, each in build.tools.items() if each.deployed]
        statuses += [(tool, word) for tool in published or build.tools for word in build.warnings]
    for tool, status in statuses:
        words += [status, f"{tool}:{status}"]
    return " ".join(dict.fromkeys(words))


def verdict_counts(installation: ToolBuildRow) -> Iterable[tuple[str, int]]:
    """Each verdict with its number of tests. The best one never stands for the others."""
    return Counter(each.verdict for each in installation.smoke).items()


def totals(catalog: Catalog) -> Counter[str]:
    """How many builds there are, and how many have each status. A failure cancels a pass."""
    counts: Counter[str] = Counter()
    for entry in catalog.packages:
        for build in entry.builds:
            statuses = {status for each in build.tools.values() for status in _statuses(each)}
            counts.update({"builds", *statuses} - ({"passed"} if "failed" in statuses else set()))
    return counts


def _statuses(installation: ToolBuildRow) -> Iterator[str]:
    yield installation.outcome
    yield from (each.verdict for each in installation.smoke)
    if installation.deployed:
        yield "deployed"
