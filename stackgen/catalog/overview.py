"""What the front page makes of the entries: the words to search, the facets, and the totals."""

from collections import Counter
from collections.abc import Iterable, Iterator

from stackgen.catalog.content import NOT_CHECKED, Catalog, Entry, Installation

_MOST_SEARCHED = 10_000
"""How many characters of a description the search looks at."""
_PLATFORM_WORDS = {"nvidia": "nvidia cuda gpu", "amd": "amd rocm hip gpu", "opencl": "opencl gpu"}


def search_words(entry: Entry) -> str:
    texts = [entry.package, entry.name, entry.summary, entry.description[:_MOST_SEARCHED]]
    texts += [entry.category, *(_PLATFORM_WORDS[vendor] for vendor in entry.vendors)]
    texts += [name for support in entry.gpus for name in support.architectures or ()]
    for build in entry.builds:
        texts += [build.version, build.toolchain, build.compiler or "", *build.gpus]
        texts += [build.toolchain_name, *build.targets, *(each.partition for each in build.offers)]
        texts += [each.module for each in build.tools.values()]
    return " ".join(dict.fromkeys(" ".join(texts).lower().split()))


def facets(entry: Entry) -> str:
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
        statuses += [(tool, "failed") for tool in entry.tools]
    for build in entry.builds:
        words += [f"on:{offer.partition}" for offer in build.offers if offer.partition]
        statuses += [(tool, word) for tool in build.tools for word in build.warnings]
    for tool, status in statuses:
        words += [status, f"{tool}:{status}"]
    return " ".join(dict.fromkeys(words))


def verdict_counts(installation: Installation) -> Iterable[tuple[str, int]]:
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


def _statuses(installation: Installation) -> Iterator[str]:
    yield installation.outcome
    yield from (each.verdict for each in installation.smoke)
    if installation.deployed:
        yield "deployed"
