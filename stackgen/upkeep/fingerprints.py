"""Downloads a source from upstream, and takes what a recipe pins it by."""

from dataclasses import dataclass, replace
from pathlib import Path

from stackgen.sources import (
    ArchiveError,
    Cache,
    Contents,
    Downloader,
    Result,
    SourceRef,
    SourcesError,
    Status,
    read_contents,
)
from stackgen.sources.archive import DamagedError, is_archive
from stackgen.sources.fetch import obtain


@dataclass(frozen=True)
class Fingerprint:
    """A file in the cache, and its digests."""

    path: Path
    sha256: str
    contents: Contents | None = None
    """Nothing for a single file, and for an archive that cannot be read."""
    unread: str = ""
    """Why an archive cannot be read."""

    @property
    def remark(self) -> str:
        """Why an archive gets no content digest; empty where it gets one."""
        return self.unread and f"there is no content digest, as {self.unread}"

    @property
    def fields(self) -> dict[str, str]:
        """The keys to write in a recipe."""
        content = {"content": self.contents.digest} if self.contents else {}
        return {"sha256": self.sha256, **content}


def fingerprint_of(path: Path, sha256: str) -> Fingerprint:
    """The digests of a file whose checksum is known. Raises `DamagedError`."""
    try:
        return Fingerprint(path, sha256, read_contents(path) if is_archive(path) else None)
    except DamagedError:
        raise
    except ArchiveError as error:
        return Fingerprint(path, sha256, unread=str(error))


def fetch_afresh(ref: SourceRef, net: Downloader, cache: Cache, archive: bool) -> Fingerprint:
    """What upstream serves now, whatever `ref` is pinned to. Raises `SourcesError`.

    A page, an empty file and a damaged archive are refused; with `archive`, so is any single file.
    """
    result, path = obtain(replace(ref, sha256="", content=""), (), net, cache)
    if not path:
        raise SourcesError(replace(result, ref=ref))
    size = path.stat().st_size
    detail = f"the server sent {size:,} bytes that are not an archive"
    if size and (is_archive(path) or not archive):
        try:
            return fingerprint_of(path, result.actual)
        except DamagedError as error:
            detail = f"the server sent an archive, but {error}"
    raise SourcesError(Result(ref, Status.NOT_AN_ARCHIVE, result.url, detail=detail))
