"""Checks sources against upstream. The cache and mirrors serve only to explain a mismatch."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from stackgen.sources.archive import is_archive
from stackgen.sources.cache import Cache, checksum_of
from stackgen.sources.checkouts import check_repository, compare_commits
from stackgen.sources.download import DownloadedFile, Downloader
from stackgen.sources.fetch import NO_CHECKSUM, judge, verdict_of, what_came
from stackgen.sources.git import GitRemote
from stackgen.sources.layout import mirror_from_environment, places_by_pin, url_in
from stackgen.sources.parallel import each_source
from stackgen.sources.refs import SourceRef
from stackgen.sources.results import (
    FetchError,
    MismatchCause,
    MismatchExplanation,
    SourceResult,
    SourceStatus,
    UrlAttempt,
)
from stackgen.sources.retry import RetryBudget
from stackgen.sources.urls import names_an_archive

LARGEST_KEPT = 512 << 20
"""A larger file is only hashed, and is downloaded again if there is a mismatch to explain."""


def verify(
    refs: Iterable[SourceRef],
    net: Downloader,
    cache: Cache,
    on_result: Callable[[SourceResult], None] = lambda result: None,
    replaces: Mapping[SourceRef, SourceRef | None] | None = None,
) -> list[SourceResult]:
    """The verdict on each source, in the order given. `on_result` hears of each at once.

    `replaces` has the sources that a change adds, each with the one whose pin it replaces. They are
    checked even if they are retired.
    """
    mirror, changed = mirror_from_environment(), replaces or {}

    def treatment(ref: SourceRef) -> tuple[bool, SourceRef | None]:
        return ref.retired and ref not in changed, changed.get(ref)

    def check(group: list[SourceRef]) -> SourceResult:
        ref, (is_retired, old) = group[0], treatment(group[0])
        if is_retired:
            return SourceResult(ref, SourceStatus.RETIRED, ref.url)
        result = _check(ref, net, cache, mirror)
        if old and result.status.exit_code():
            return replace(result, replaced=old.pin)
        if old and (why := _difference(result, old, net, cache, mirror)):
            return replace(result, status=SourceStatus.REPLACED, replaced=old.pin, explanation=why)
        return result

    return each_source(list(refs), check, net.connections, on_result, treatment)


def _difference(
    result: SourceResult, old: SourceRef, net: Downloader, cache: Cache, mirror: str
) -> MismatchExplanation | None:
    """How a source that holds differs from what `old` pinned; nothing if it pins just that."""
    ref = result.ref
    if ref.git and old.git and old.git.commit and not result.actual.startswith(old.git.commit):
        moved = f"commit {old.git.commit[:12]} is now {result.actual[:12]}"
        with net.turn(ref.url), tempfile.TemporaryDirectory(prefix="stackgen-") as scratch:
            remote = GitRemote(ref.url, net.timeout)
            return compare_commits(moved, old.git.commit, result.actual, remote, Path(scratch))
    if result.status is SourceStatus.UNPINNED:
        return MismatchExplanation(MismatchCause.UNKNOWN, "the pin was taken out")
    if ref.git or old.git:
        return MismatchExplanation(
            MismatchCause.UNKNOWN, "an archive's checksum cannot be compared with git"
        )
    # The old URLs come last, where the old bytes are looked for.
    urls = tuple(dict.fromkeys((result.url, *old.urls)))
    then = _check(replace(old, urls=urls), net, cache, mirror)
    if then.status is not SourceStatus.OK or then.url != result.url:
        return then.explanation or MismatchExplanation(
            MismatchCause.UNKNOWN, "the old bytes cannot be compared"
        )
    if set(ref.checksums) - {*old.checksums, result.actual}:
        return MismatchExplanation(
            MismatchCause.UNKNOWN, "it also allows a checksum that upstream does not serve"
        )
    return None


def _check(ref: SourceRef, net: Downloader, cache: Cache, mirror: str) -> SourceResult:
    if ref.git:
        with net.turn(ref.url), tempfile.TemporaryDirectory(prefix="stackgen-") as scratch:
            try:
                return check_repository(ref, GitRemote(ref.git.url, net.timeout), Path(scratch))
            except FetchError as error:
                return SourceResult.failed(ref, error)
    check = _FileCheck(ref, net, cache, mirror)
    results = []
    for url in check.patience.in_turn(ref.urls):
        results.append(check.at(url))
        # The tools go on to a mirror where a URL gives nothing, but stop at a wrong file.
        if results[-1].actual:
            break
    return replace(_qualified(verdict_of(results)), attempts=tuple(map(UrlAttempt.of, results)))


def _qualified(result: SourceResult) -> SourceResult:
    """Says where an easyconfig's checksum means less than it seems to."""
    if result.status is SourceStatus.OK and result.ref.allows_by_size:
        return replace(
            result, status=SourceStatus.UNPINNED, detail="any file of this size would do"
        )
    if result.status is SourceStatus.MISMATCH and result.ref.pin.lower() == result.actual:
        why = MismatchExplanation(
            MismatchCause.UNKNOWN, "EasyBuild takes a checksum only in lower case"
        )
        return replace(result, explanation=why)
    return result


class _FileCheck:
    def __init__(self, ref: SourceRef, net: Downloader, cache: Cache, mirror: str) -> None:
        self.ref = ref
        self.cache = cache
        self.mirror = mirror
        self.patience = RetryBudget()
        self.download = partial(net.download, expected=ref.checksums, patience=self.patience)

    def at(self, url: str) -> SourceResult:
        try:
            try:
                with self.cache.scratch() as scratch:
                    return self._keeping(url, scratch / "download")
            except OSError as error:
                return self._without_a_disk(url, error)
        except FetchError as error:
            return SourceResult.failed(self.ref, error)

    def _keeping(self, url: str, path: Path) -> SourceResult:
        ref = self.ref
        got = self.download(url, path, keep_up_to=LARGEST_KEPT)
        if ref.pin and got.sha256 not in ref.checksums and not path.exists():
            got = self.download(url, path)
        result = self._by_checksum(got)
        if result.status is SourceStatus.MISMATCH:
            for algorithm, digest in ref.alternatives:
                if checksum_of(path, algorithm) == digest:
                    return replace(result, status=SourceStatus.OK, actual=f"{algorithm}:{digest}")
            result = judge(ref, got, path, self._pinned_bytes(url, path.with_name("pinned")))
            if result.actual and not ref.sha256:
                algorithm = ref.alternatives[0][0]
                return replace(result, actual=f"{algorithm}:{checksum_of(path, algorithm)}")
            return result
        if not path.exists():
            return result
        if result.status is SourceStatus.OK:
            self.cache.put(path, got.sha256)
        elif names_an_archive(ref.url) and not is_archive(path):
            return replace(result, detail=f"{result.detail}, and {what_came(got, path)}")
        return result

    def _without_a_disk(self, url: str, error: OSError) -> SourceResult:
        """A full or read-only cache costs the explanation, but not the verdict."""
        result = self._by_checksum(self.download(url))
        if result.status is not SourceStatus.MISMATCH:
            return result
        detail = f"the cache failed: {error.strerror}"
        if any(algorithm != "sha256" for algorithm, _ in self.ref.alternatives):
            return SourceResult(self.ref, SourceStatus.UNREACHABLE, url, detail=detail)
        return replace(result, detail=f"there is no explanation, as {detail}")

    def _by_checksum(self, got: DownloadedFile) -> SourceResult:
        final_url = got.final_url if got.final_url != got.url else ""
        result = SourceResult(self.ref, SourceStatus.OK, got.url, got.sha256, final_url=final_url)
        if not self.ref.pin:
            return replace(result, status=SourceStatus.UNPINNED, detail=NO_CHECKSUM)
        if got.sha256 not in self.ref.checksums:
            return replace(result, status=SourceStatus.MISMATCH)
        return result

    def _pinned_bytes(self, wrong_url: str, path: Path) -> Path | None:
        ref = self.ref
        if not ref.checksums:
            return None
        for sha256 in ref.checksums:
            if cached := self.cache.get(sha256):
                return cached
        copies = [url_in(self.mirror, place) for place in places_by_pin(ref) if self.mirror]
        for url in (*copies, *ref.urls[ref.urls.index(wrong_url) + 1 :]):
            with suppress(FetchError):
                if (sha256 := self.download(url, path).sha256) in ref.checksums:
                    return self.cache.put(path, sha256)
        return None
