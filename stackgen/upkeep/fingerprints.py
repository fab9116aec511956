"""Downloads a source from upstream, and takes what a recipe pins it by."""

from dataclasses import dataclass, replace
from pathlib import Path

from stackgen.model.recipe import Recipe
from stackgen.sources import (
    ArchiveContents,
    ArchiveError,
    Cache,
    Downloader,
    SourceRef,
    SourceResult,
    SourcesError,
    SourceStatus,
    read_contents,
)
from stackgen.sources.archive import DamagedArchiveError, is_archive
from stackgen.sources.fetch import obtain
from stackgen.sources.shapes import missing_facts, read_outline


@dataclass(frozen=True)
class DigestedFile:
    """A file in the cache, and its digests."""

    path: Path
    sha256: str
    contents: ArchiveContents | None = None
    """Nothing for a single file, and for an archive that cannot be read."""
    unread: str = ""
    """Why an archive cannot be read."""

    @property
    def remark(self) -> str:
        """What is odd about an archive; empty for most."""
        if self.unread:
            return f"there is no content digest, as {self.unread}"
        if self.contents and not self.contents.root and (lost := read_outline(self.path).left_out):
            return f"both tools leave out the hidden files beside its top folder: {', '.join(lost)}"
        return ""

    def has_content(self, digest: str) -> bool:
        """Whether its files are those that a recipe's content digest stands for."""
        return self.contents is not None and digest in self.contents.digests

    def facts(self, ref: SourceRef, recipe: Recipe | None = None) -> dict[str, str]:
        """The `type` and `shape` to write for it as the source `ref` of `recipe`."""
        if ref.role == "patch":
            return {}
        facts = missing_facts(ref.origin, self.path, recipe if ref.role == "source" else None)
        return {key: value for key, value in facts.items() if value}

    @property
    def fields(self) -> dict[str, str]:
        """The keys to write in a recipe."""
        content = {"content": self.contents.digest} if self.contents else {}
        return {"sha256": self.sha256, **content}


def fingerprint_of(path: Path, sha256: str) -> DigestedFile:
    """The digests of a file whose checksum is known. Raises `DamagedArchiveError`."""
    try:
        return DigestedFile(path, sha256, read_contents(path) if is_archive(path) else None)
    except DamagedArchiveError:
        raise
    except ArchiveError as error:
        return DigestedFile(path, sha256, unread=str(error))


def fetch_afresh(ref: SourceRef, net: Downloader, cache: Cache, archive: bool) -> DigestedFile:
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
        except DamagedArchiveError as error:
            detail = f"the server sent an archive, but {error}"
    raise SourcesError(SourceResult(ref, SourceStatus.NOT_AN_ARCHIVE, result.url, detail=detail))
