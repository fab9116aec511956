"""One user's results of earlier commands. An entry that is missing or damaged counts as none."""

import hashlib
import os
import pickle
import socket
import stat
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from stackgen.caching.inputs import Answers, Question, changes
from stackgen.errors import InputError
from stackgen.paths import cache_dir
from stackgen.support.files import replacing
from stackgen.version import __version__

MAX_ENTRIES = 32
_SET_BY_THE_SHELL = ("_", "OLDPWD", "SHLVL")
_BOOT = Path("/proc/sys/kernel/random/boot_id")
_CHECK_BYTES = 4


class CacheEntry(NamedTuple):
    """A result, with all that was read to make it."""

    answers: Answers
    result: bytes
    """A pickle. It may name classes, so it is opened only once the code is known to be the same."""

    def changes(self) -> dict[Question, object]:
        return dict(changes(self.answers))

    def is_current(self) -> bool:
        return not any(changes(self.answers))

    def open(self) -> Any:
        return pickle.loads(self.result)


class CacheSlot:
    """The place of one command's last result, where it is run in one folder in one way."""

    def __init__(self, *command: object) -> None:
        self._file: Path | None = None
        with suppress(InputError, OSError):
            name = hashlib.sha256(ascii((command, os.getcwd())).encode()).hexdigest()[:32]
            self._context = _context()
            self._file = cache_dir() / f"commands-{os.geteuid()}" / name

    def read(self) -> CacheEntry | None:
        if not self._file:
            return None
        with suppress(OSError), self._file.open("rb") as file:
            status, check, data = os.fstat(file.fileno()), file.read(_CHECK_BYTES), file.read()
            # A cache may be shared, and a pickle can run code.
            is_private = not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
            is_ours = status.st_uid == os.geteuid() and is_private
            if is_ours and check == _check(data) and data.startswith(self._context):
                return CacheEntry(*pickle.loads(memoryview(data)[len(self._context) :]))
        return None

    def write(self, answers: Answers, result: object) -> None:
        """A cache that cannot be written only costs time."""
        if not self._file:
            return
        data = self._context + pickle.dumps((answers, pickle.dumps(result)))
        with suppress(OSError):
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(self._file) as draft:
                draft.touch(0o600)
                draft.write_bytes(_check(data) + data)
            for old in sorted(self._file.parent.iterdir(), key=os.path.getmtime)[:-MAX_ENTRIES]:
                old.unlink()


def _check(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECK_BYTES)


def _context() -> bytes:
    """A digest of what a program knows without asking for a file."""
    variables = sorted(each for each in os.environ.items() if each[0] not in _SET_BY_THE_SHELL)
    # Installing a Python package changes the time of the folder that it goes into.
    folders = (each for each in sys.path if each.endswith("-packages") and os.path.isdir(each))
    packages = [os.stat(each).st_mtime_ns for each in folders]
    python = (__version__, __file__, sys.version, sys.path, packages)
    machine = (socket.gethostname(), _BOOT.read_text() if _BOOT.exists() else os.uname())
    user = (os.getuid(), os.getegid(), os.getgroups())
    return hashlib.sha256(ascii((variables, python, machine, user)).encode()).digest()
