"""Reads tar and zip archives as streams. Nothing is unpacked to disk, and reading is bounded."""

import bz2
import gzip
import io
import lzma
import re
import stat
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal, Self, cast

from stackgen.errors import StackgenError
from stackgen.model.source import FileType

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Kind = Literal["file", "dir", "symlink", "hardlink", "other"]

_DECOMPRESSORS: dict[bytes, tuple[FileType, Callable[[Path], io.BufferedIOBase]]] = {
    b"\x1f\x8b": ("tar.gz", gzip.GzipFile),
    b"BZh": ("tar.bz2", bz2.BZ2File),
    b"\xfd7zXZ\0": ("tar.xz", lzma.LZMAFile),
    b"\x28\xb5\x2f\xfd": ("tar.zst", zstd.ZstdFile),
}
"""By a file's first bytes: what a tar file with that compression is called, and its reader."""
_ZIP = (b"PK\3\4", b"PK\5\6")
_OTHER_FORMATS = (b"\x1f\x9d", b"LZIP", b"7z\xbc\xaf")
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<(\?xml|!--)[^>]*>\s*)*<(!doctype html|html|head|body)"
)
_DAMAGE = (
    OSError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
)
_CHUNK = 1 << 20
_LARGEST_HEADER = 1 << 20
_LONGEST_NAME = 4096


@dataclass(frozen=True)
class ArchiveLimits:
    """Where reading stops."""

    unpacked_bytes: int = 16 << 30
    members: int = 500_000

    def check(self, unpacked_bytes: int, members: int) -> None:
        """Refuse an archive that has come this far."""
        if unpacked_bytes > self.unpacked_bytes:
            raise ArchiveError(f"it unpacks past the limit of {self.unpacked_bytes >> 20:,} MiB")
        if members > self.members:
            raise ArchiveError(f"it is past the limit of {self.members:,} members")


LIMITS = ArchiveLimits()


class ArchiveError(StackgenError):
    """An archive is damaged, of a kind that cannot be read, or past the limits."""


class DamagedArchiveError(ArchiveError):
    """An archive is of a known kind, and no tool could unpack it."""


class CutOffError(DamagedArchiveError):
    """An archive stops before its end."""

    def __init__(self) -> None:
        super().__init__("it stops before its end")


@dataclass(frozen=True)
class ArchiveMember:
    """One entry of an archive. Its path is as the archive gives it, and may hold `..`."""

    path: str
    kind: Kind
    size: int = 0
    executable: bool = False
    target: str = ""
    """What a link points at."""
    comment: str = ""
    """The whole archive's comment, where `git archive` records its commit."""
    stream: IO[bytes] | None = field(default=None, repr=False)

    def read(self, limit: int = -1) -> bytes:
        """The file's next bytes. They can be read only until the next member is asked for."""
        with _reading():
            return self.stream.read(limit) if self.stream else b""


def members(path: Path, limits: ArchiveLimits = LIMITS) -> Iterator[ArchiveMember]:
    """The entries of a zip file or of a tar file, plain or compressed with gz, bz2, xz or zstd."""
    head = _head(path)
    if not head.startswith(_ZIP) and not _is_tar(_unpacked_head(path)):
        raise ArchiveError(
            "it is not a zip file, or a tar file with gz, bz2, xz or zstd compression"
        )
    with _reading():
        for member in (_zip_members if head.startswith(_ZIP) else _tar_members)(path, limits):
            if max(len(member.path), len(member.target)) > _LONGEST_NAME:
                raise ArchiveError(f"a name in it is past the limit of {_LONGEST_NAME} characters")
            if member.path:
                yield member


def is_archive(path: Path) -> bool:
    """Whether the file starts as an archive does, even a damaged one or one that we cannot read."""
    if _head(path).startswith(_ZIP + _OTHER_FORMATS):
        return True
    try:
        return _is_tar(_unpacked_head(path))
    except ArchiveError:
        return True


def file_type(path: Path) -> FileType:
    """What the file's first bytes say that it is. An archive that we cannot read is a `file`."""
    head = _head(path)
    if head.startswith(_ZIP):
        return "zip"
    with suppress(ArchiveError):
        if _is_tar(_unpacked_head(path)):
            kinds = (kind for magic, (kind, _) in _DECOMPRESSORS.items() if head.startswith(magic))
            return next(kinds, "tar")
    return "executable" if head.startswith((b"#!", b"\x7fELF")) else "file"


def is_mac_metadata(path: str) -> bool:
    """Whether an archive's member is one of those that a Mac puts beside the top folder."""
    return "/" not in path and (path.startswith("._") or path == ".DS_Store")


def is_web_page(path: Path) -> bool:
    """Whether the file is HTML, which servers send in place of a file that they lack."""
    try:
        return bool(_WEB_PAGE.match(_unpacked_head(path).lower()))
    except ArchiveError:
        return False


def is_cut_off(path: Path) -> bool:
    """Whether the file is empty, or the beginning of an archive."""
    if _head(path).startswith(_ZIP):
        return not zipfile.is_zipfile(path)
    if _is_tar(_head(path)):
        with path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(size - tarfile.BLOCKSIZE)
            return bool(size % tarfile.RECORDSIZE) or any(file.read())
    try:
        for _ in members(path):
            pass
    except ArchiveError as error:
        return isinstance(error, CutOffError) or not _head(path)
    return False


def same_when_decompressed(one: Path, other: Path) -> bool:
    """Whether two single files differ only in their compression."""
    with (
        suppress(ArchiveError),
        decompressed(one) as left,
        decompressed(other) as right,
        _reading(),
    ):
        while (chunk := left.read(_CHUNK)) == right.read(_CHUNK):
            LIMITS.check(left.tell(), 1)
            if not chunk:
                return True
    return False


def decompressed(path: Path) -> IO[bytes]:
    """The file's bytes, without its compression if it has any."""
    head = _head(path)
    for magic, (_, decompressor) in _DECOMPRESSORS.items():
        if head.startswith(magic):
            return cast(IO[bytes], decompressor(path))
    return path.open("rb")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(tarfile.BLOCKSIZE)


def _unpacked_head(path: Path) -> bytes:
    with decompressed(path) as stream, _reading():
        return stream.read(tarfile.BLOCKSIZE)


def _is_tar(block: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise CutOffError from None
    except (tarfile.TarError, *_DAMAGE) as error:
        if str(error) == "unexpected end of data":
            raise CutOffError from None
        raise DamagedArchiveError(f"it is damaged ({error})") from None


def _clean(name: str) -> str:
    return "/".join(part for part in name.split("/") if part not in ("", "."))


class _Header(tarfile.TarInfo):
    """tarfile takes a bad header for the archive's end, which would hide all that follows it."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if str(error) == "truncated header":
                raise CutOffError from None
            if str(error) not in ("end of file header", "empty header"):
                raise DamagedArchiveError(f"it is damaged ({error})") from None
            raise


class _BoundedReader(io.RawIOBase):
    """Stops tarfile from reading, and holding in memory, a header of any size that it is told."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.position = 0
        self.end = _LARGEST_HEADER

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.position += len(data)
        if self.position > self.end:
            raise ArchiveError(f"a header in it is past the limit of {_LARGEST_HEADER >> 20} MiB")
        return data


def _tar_members(path: Path, limits: ArchiveLimits) -> Iterator[ArchiveMember]:
    with decompressed(path) as stream:
        reader = _BoundedReader(stream)
        with tarfile.open(fileobj=reader, mode="r|", tarinfo=_Header, encoding="utf-8") as tar:
            unpacked = 0
            for count, info in enumerate(iter(tar.next, None), 1):
                tar.members.clear()  # type: ignore[attr-defined]
                unpacked += info.size
                limits.check(max(unpacked, tar.offset), count)
                reader.end = tar.offset + _LARGEST_HEADER
                yield _tar_member(tar, info)
        # A compressor's checksum follows the tar's padding. tar itself allows junk after that.
        try:
            stream.read(_LARGEST_HEADER)
        except gzip.BadGzipFile as error:
            if not str(error).startswith("Not a gzipped file"):
                raise


def _tar_member(tar: tarfile.TarFile, info: tarfile.TarInfo) -> ArchiveMember:
    name, comment = _clean(info.name), tar.pax_headers.get("comment", "")
    if info.isreg():
        executable = bool(info.mode & stat.S_IXUSR)
        return ArchiveMember(
            name, "file", info.size, executable, "", comment, tar.extractfile(info)
        )
    if info.issym():
        return ArchiveMember(name, "symlink", target=info.linkname, comment=comment)
    if info.islnk():
        return ArchiveMember(name, "hardlink", target=_clean(info.linkname), comment=comment)
    return ArchiveMember(name, "dir" if info.isdir() else "other", comment=comment)


def _zip_members(path: Path, limits: ArchiveLimits) -> Iterator[ArchiveMember]:
    with zipfile.ZipFile(path) as archive:
        infos, comment = archive.infolist(), archive.comment.decode(errors="replace")
        limits.check(sum(info.file_size for info in infos), len(infos))
        for info in infos:
            name, mode = _clean(info.filename), info.external_attr >> 16
            if info.filename.endswith("/"):
                yield ArchiveMember(name, "dir", comment=comment)
                continue
            with archive.open(info) as stream:
                if stat.S_ISLNK(mode):
                    target = stream.read(_LONGEST_NAME + 1).decode(errors="surrogateescape")
                    yield ArchiveMember(name, "symlink", target=target, comment=comment)
                else:
                    executable = bool(mode & stat.S_IXUSR)
                    yield ArchiveMember(
                        name, "file", info.file_size, executable, "", comment, stream
                    )
