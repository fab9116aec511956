"""Gets the archive of a git source: from the cache, a mirror's git objects, or upstream."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackgen.sources import checkouts, git_objects, lfs
from stackgen.sources.archive import ArchiveError
from stackgen.sources.cache import Cache
from stackgen.sources.contents import named_commit
from stackgen.sources.download import Downloader
from stackgen.sources.git import GitRemote
from stackgen.sources.refs import GitRef, SourceRef
from stackgen.sources.results import FetchError, SourceResult, SourceStatus, UrlAttempt

_NO_OBJECTS = (
    "without these git objects, the mirror's archive cannot be checked against the commit; "
    "run `stackgen mirror` again where upstream can be reached"
)


def obtain_checkout(
    ref: SourceRef, copies: Sequence[str], net: Downloader, cache: Cache
) -> tuple[SourceResult, Path | None]:
    """`copies` are the URLs of its archive in mirrors. There is no path on a failure."""
    assert ref.git
    git, source = ref.git, _Checkouts(ref.git, net, cache)

    def done(path: Path) -> tuple[SourceResult, Path]:
        if git.commit:
            return SourceResult(ref, SourceStatus.OK, git.url, named_commit(path)), path
        why = checkouts.why_unpinned(git)
        return SourceResult(ref, SourceStatus.UNPINNED, git.url, named_commit(path), why), path

    if git.commit and (cached := source.cached(git.commit)):
        return done(cached)
    attempts = []
    for url in copies:
        try:
            return done(source.from_mirror(url))
        except FetchError as error:
            detail = (
                _NO_OBJECTS if git.commit and error.status is SourceStatus.MISSING else error.detail
            )
            attempts.append(UrlAttempt(git_objects.objects_beside(url, git), error.status, detail))
    try:
        return done(source.from_upstream())
    except FetchError as error:
        # The cache has only what was made from a clone or from objects, so it needs no proof.
        cached = cache.get_named(_name(git, git.commit))
        with suppress(ArchiveError):
            if cached and not lfs.has_pointers(cached):
                return done(cached)
        result = SourceResult.failed(ref, error)
        return replace(result, attempts=(*attempts, UrlAttempt.of(result))), None


def cached_objects(git: GitRef, commit: str, archive: Path, cache: Cache) -> Path | None:
    """The git objects that `archive` was made from, if it was."""
    is_proven = cache.get_named(_name(git, commit)) == archive
    return cache.get_named(f"objects {_name(git, commit)}") if is_proven else None


def _name(git: GitRef, commit: str) -> str:
    return f"git {commit} {git.folder} submodules={git.submodules}"


class _Checkouts:
    def __init__(self, git: GitRef, net: Downloader, cache: Cache) -> None:
        self.git, self.net, self.cache = git, net, cache

    def cached(self, commit: str) -> Path | None:
        name = _name(self.git, commit)
        return self.cache.get_named(f"objects {name}") and self.cache.get_named(name)

    def from_upstream(self) -> Path:
        git, remote = self.git, GitRemote(self.git.url, self.net.timeout)
        with self.net.turn(git.url), self.cache.scratch() as scratch:
            commit = checkouts.resolve(git, remote, checkouts.refs_for(git, remote), scratch)
            if cached := self.cached(commit):
                return cached
            trees = checkouts.check_out(git, commit, remote, scratch)
            objects = git_objects.save(remote, trees, scratch / "lfs", scratch)
            return self._keep(commit, objects, scratch)

    def from_mirror(self, url: str) -> Path:
        with self.cache.scratch() as scratch:
            file = scratch / "download"
            try:
                try:
                    self.net.download(git_objects.objects_beside(url, self.git), file)
                except FetchError:
                    if self.git.commit:
                        raise
                    return self._unpinned_archive(url, file)
                commit = git_objects.restore(self.git, file, scratch / "checkout", scratch)
            except ArchiveError as error:
                raise FetchError(SourceStatus.NOT_AN_ARCHIVE, url, str(error)) from None
            return self._keep(commit, file, scratch)

    def _unpinned_archive(self, url: str, file: Path) -> Path:
        """With no commit in the recipe, there is nothing to check a mirror's archive against."""
        got = self.net.download(url, file)
        if lfs.has_pointers(file):
            raise FetchError(
                SourceStatus.MISMATCH, url, "it has Git LFS pointers in place of the data"
            )
        return self.cache.put(file, got.sha256)

    def _keep(self, commit: str, objects: Path, scratch: Path) -> Path:
        name = _name(self.git, commit)
        archive = self.cache.put_named(checkouts.pack(self.git, commit, scratch), name)
        self.cache.put_named(objects, f"objects {name}")
        return archive
