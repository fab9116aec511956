"""Downloads, kept under their checksums.

A file gets its name in one rename, once it is whole, and is hashed again whenever it is asked for.
So no crash, full disk or second run can make the cache serve wrong bytes, and readers need no lock.

Any download may be licensed, and most commands cannot tell. So the folder is its owner's alone, and
those who share a cache get one each.
"""

import hashlib
import os
import shutil
import threading
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.paths import cache_dir
from stackgen.support import digests, locks
from stackgen.support.files import ensure_dir, replacing
from stackgen.support.private import make_own_folder, own_folder

FORMAT = 1

_ZLIB = {"adler32": zlib.adler32, "crc32": zlib.crc32}
_ABANDONED_AFTER = 7 * 24 * 3600
"""Seconds. Only age tells that a run is over on a file system that has no locks."""


def checksum_of(path: Path, algorithm: str = "sha256") -> str:
    """The checksum of a file; empty where it cannot be read.

    `algorithm` may be any of EasyBuild's types, or several that are joined by `+`.
    """
    if "+" in algorithm:
        return "+".join(checksum_of(path, each) for each in algorithm.split("+"))
    try:
        if algorithm == "size":
            return str(path.stat().st_size)
        with path.open("rb") as file:
            if update := _ZLIB.get(algorithm):
                value = update(b"")
                while chunk := file.read(1 << 20):
                    value = update(chunk, value)
                return f"0x{value}"  # EasyBuild writes it so, in decimal.
            return hashlib.file_digest(file, algorithm).hexdigest()
    except OSError:
        return ""


class Cache:
    """The store of downloads, by default in the cache folder. Threads may share one."""

    def __init__(self, folder: Path | None = None) -> None:
        self._usual = (folder or cache_dir() / "sources").absolute()
        self.folder = own_folder(self._usual)
        self._opened = False
        self._opening = threading.Lock()
        with suppress(OSError, ValueError):
            if (found := int((self.folder / "format").read_bytes())) > FORMAT:
                raise UnavailableError(
                    f"{self.folder}: a newer stackgen wrote this cache (format {found}); "
                    "upgrade stackgen, or set STACKGEN_CACHE to another folder"
                )

    def path(self, sha256: str) -> Path:
        """Where the file with this checksum belongs. What is there, if anything, is unchecked."""
        return self.folder / "sha256" / sha256[:2] / sha256

    def get(self, sha256: str) -> Path | None:
        """The file with this checksum, if it is here and intact."""
        own = self.path(sha256)
        paths = dict.fromkeys((own, self._usual / own.relative_to(self.folder)))
        return next((path for path in paths if sha256 and checksum_of(path) == sha256), None)

    def put(self, file: Path, sha256: str) -> Path:
        """Move in a file from a `scratch` folder, whose checksum the caller has taken."""
        return file.replace(ensure_dir(self.path(sha256).parent) / sha256)

    def get_named(self, name: str) -> Path | None:
        """The file that `put_named` was given, if it is here and intact."""
        try:
            return self.get(os.readlink(self._link(name)).rpartition("/")[2])
        except OSError:
            return None

    def put_named(self, file: Path, name: str) -> Path:
        """Move in a file whose checksum no recipe knows, such as the archive of a commit."""
        path, link = self.put(file, checksum_of(file)), self._link(name)
        with replacing(link) as draft:
            draft.symlink_to(os.path.relpath(path, link.parent))
        return path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for work in progress. If the process is killed, a later run removes it."""
        self._open()
        folder, lock = self._new_scratch()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            os.close(lock)

    def _link(self, name: str) -> Path:
        return self.folder / "named" / digests.sha256(os.fsencode(name))

    def _new_scratch(self) -> tuple[Path, int]:
        while True:
            folder = self.folder / "tmp" / uuid.uuid4().hex
            folder.mkdir()
            # Until it is locked, another run may take the folder for abandoned.
            with suppress(FileNotFoundError):
                lock = _open_lock(folder)
                with suppress(OSError):
                    locks.acquire(lock)
                if os.fstat(lock).st_nlink:
                    return folder, lock
                os.close(lock)

    def _open(self) -> None:
        with self._opening:
            if self._opened:
                return
            make_own_folder(self.folder)
            (self.folder / "tmp").mkdir(exist_ok=True)
            marker = self.folder / "format"
            if not marker.exists() or not marker.stat().st_size:
                marker.write_text(f"{FORMAT}\n")
            for folder in (self.folder / "tmp").iterdir():
                with suppress(OSError):
                    _remove_if_abandoned(folder)
            self._opened = True


def _open_lock(folder: Path) -> int:
    return os.open(folder / ".lock", os.O_RDWR | os.O_CREAT, 0o666)


def _remove_if_abandoned(folder: Path) -> None:
    is_old = time.time() - folder.stat().st_mtime >= _ABANDONED_AFTER
    lock = _open_lock(folder)
    try:
        if is_old or locks.acquire(lock, wait=False):
            shutil.rmtree(folder)
    finally:
        os.close(lock)
