"""Archives made in memory, with bytes that depend only on the arguments."""

import bz2
import gzip
import hashlib
import io
import lzma
import stat
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

FILES = {"CMakeLists.txt": "project(prims C)\n", "src/scan.c": "int scan(void);\n" * 200}
WEB_PAGE = b"<!DOCTYPE html>\n<html><body>Please sign in</body></html>\n"


class Executable(str):
    """The text of a file that has its execute bit."""


@dataclass(frozen=True)
class Symlink:
    target: str


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def files_of(folder: Path) -> dict:
    """A folder's files, as `make_archive` takes them."""
    return {
        str(path.relative_to(folder)): (
            Executable(path.read_text()) if path.stat().st_mode & 0o100 else path.read_bytes()
        )
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def make_archive(files=FILES, root="prims-1.0", kind="tar.gz", *, level=6, commit="") -> bytes:
    """`files` maps paths to text, bytes, an `Executable` or a `Symlink`."""
    named = {f"{root}/{path}" if root else path: content for path, content in files.items()}
    if kind == "zip":
        return _zip(named, level, commit)
    data = _tar(named, commit)
    return {
        "tar": lambda: data,
        "tar.gz": lambda: gzip.compress(data, level, mtime=0),
        "tar.bz2": lambda: bz2.compress(data, level),
        "tar.xz": lambda: lzma.compress(data, preset=min(level, 1)),
    }[kind]()


def _bytes(content):
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def _mode(content):
    return 0o755 if isinstance(content, Executable) else 0o644


def _tar(files, commit):
    buffer = io.BytesIO()
    headers = {"comment": commit} if commit else {}
    with tarfile.open(fileobj=buffer, mode="w", pax_headers=headers) as tar:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.mode, info.mtime = _mode(content), 1_700_000_000
            if isinstance(content, Symlink):
                info.type, info.linkname = tarfile.SYMTYPE, content.target
                tar.addfile(info)
            else:
                info.size = len(_bytes(content))
                tar.addfile(info, io.BytesIO(_bytes(content)))
    return buffer.getvalue()


def _zip(files, level, commit):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = commit.encode()
        for name, content in files.items():
            info, is_link = zipfile.ZipInfo(name), isinstance(content, Symlink)
            info.external_attr = (
                _mode(content) | (stat.S_IFLNK if is_link else stat.S_IFREG)
            ) << 16
            data = _bytes(content.target if is_link else content)
            archive.writestr(info, data, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()
