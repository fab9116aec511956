"""Gets a source's bytes for use: from a mirror, the cache or upstream, whichever has them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stackgen.errors import StackgenError, worst
from stackgen.sources.archive import is_archive, is_web_page
from stackgen.sources.cache import Cache
from stackgen.sources.download import DownloadedFile, Downloader
from stackgen.sources.explain import WEB_PAGE, explain
from stackgen.sources.git_fetch import obtain_checkout
from stackgen.sources.layout import mirror_from_environment, places_by_pin, url_in
from stackgen.sources.refs import SourceRef
from stackgen.sources.report import describe
from stackgen.sources.results import FetchError, SourceResult, SourceStatus, UrlAttempt
from stackgen.sources.retry import RetryBudget
from stackgen.sources.urls import names_an_archive

NO_CHECKSUM = "there is no sha256 to compare with"


class SourcesError(StackgenError):
    """Sources could not be had. Holds the result for each of them."""

    def __init__(self, *results: SourceResult) -> None:
        self.results = results
        self.exit_code = worst(result.status.exit_code() for result in results)
        super().__init__("\n".join(map(describe, results)))


def fetch_unpinned(
    net: Downloader,
    cache: Cache,
    url: str,
    archive: bool | None = None,
    patience: RetryBudget | None = None,
) -> tuple[DownloadedFile, Path]:
    """Download a file whose checksum is not known yet into the cache. Raises `FetchError`.

    A web page is refused, and so is any other non-archive if `archive` or else the URL says so.
    """
    with cache.scratch() as scratch:
        path = scratch / "download"
        got = net.download(url, path, patience=patience)
        expects_archive = names_an_archive(url) if archive is None else archive
        if is_web_page(path) or (expects_archive and not is_archive(path)):
            raise FetchError(SourceStatus.NOT_AN_ARCHIVE, url, what_came(got, path))
        return got, cache.put(path, got.sha256)


def fetch_pinned(net: Downloader, cache: Cache, ref: SourceRef) -> Path:
    """The cached file of a source; for git, a `.tar.gz` of the checkout. Raises `SourcesError`."""
    mirror = mirror_from_environment()
    copies = [url_in(mirror, place) for place in places_by_pin(ref) if mirror]
    result, path = obtain(ref, copies, net, cache)
    if not path:
        raise SourcesError(result)
    return path


def obtain(
    ref: SourceRef, copies: Sequence[str], net: Downloader, cache: Cache
) -> tuple[SourceResult, Path | None]:
    """Try the mirror's URLs `copies`, the cache, and upstream. There is no path on a failure."""
    if ref.git:
        return obtain_checkout(ref, copies, net, cache)
    patience = RetryBudget()
    results: list[SourceResult] = []
    for index, url in enumerate(patience.in_turn((*copies, *ref.urls))):
        if index == len(copies):
            for sha256 in ref.checksums:
                if cached := cache.get(sha256):
                    return SourceResult(ref, SourceStatus.OK, ref.url, sha256), cached
        result, path = _try(ref, url, net, cache, patience)
        if path:
            return replace(result, url=ref.url), path
        results.append(result)
    verdict = verdict_of(results[len(copies) :])
    return replace(verdict, attempts=tuple(map(UrlAttempt.of, results))), None


def verdict_of(results: Sequence[SourceResult]) -> SourceResult:
    """The result that stands for all of a source's URLs. It is missing only if none can have it."""
    return min(
        results, key=lambda result: (not result.actual, result.status is SourceStatus.MISSING)
    )


def judge(ref: SourceRef, got: DownloadedFile, path: Path, old: Path | None) -> SourceResult:
    """The verdict on a download that is not the pinned file. `old` is that file, if at hand."""
    final_url = got.final_url if got.final_url != got.url else ""
    result = SourceResult(ref, SourceStatus.MISMATCH, got.url, got.sha256, final_url=final_url)
    if old and not got.framed and _is_the_start_of(old, path):
        return SourceResult(
            ref, SourceStatus.UNREACHABLE, got.url, detail="the download was cut off"
        )
    expects_archive = is_archive(old) if old else ref.content or names_an_archive(ref.url)
    if expects_archive and not is_archive(path):
        return replace(result, status=SourceStatus.NOT_AN_ARCHIVE, detail=what_came(got, path))
    return replace(result, explanation=explain(path, old, ref.content))


def what_came(got: DownloadedFile, path: Path) -> str:
    """What a download is, given that it is not an archive."""
    if is_web_page(path):
        return WEB_PAGE
    return f"the server sent {got.size:,} bytes that are not an archive"


def _is_the_start_of(whole: Path, part: Path) -> bool:
    with whole.open("rb") as left, part.open("rb") as right:
        return all(
            left.read(len(chunk)) == chunk for chunk in iter(lambda: right.read(1 << 20), b"")
        )


def _try(
    ref: SourceRef, url: str, net: Downloader, cache: Cache, patience: RetryBudget
) -> tuple[SourceResult, Path | None]:
    try:
        if not ref.sha256:
            got, path = fetch_unpinned(net, cache, url, names_an_archive(ref.url), patience)
            return SourceResult(ref, SourceStatus.UNPINNED, url, got.sha256, NO_CHECKSUM), path
        with cache.scratch() as scratch:
            path = scratch / "download"
            got = net.download(url, path, expected=ref.checksums, patience=patience)
            if got.sha256 in ref.checksums:
                return SourceResult(ref, SourceStatus.OK, url, got.sha256), cache.put(
                    path, got.sha256
                )
            return judge(ref, got, path, None), None
    except FetchError as error:
        return SourceResult.failed(ref, error), None
