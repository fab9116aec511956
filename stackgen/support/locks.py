"""Locks between threads, processes and nodes. The kernel drops them when their holder ends."""

import errno
import fcntl
import os
import struct
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import IO

from stackgen.support.files import ensure_dir, remove_dir

_POLL_SECONDS = 0.05
_WHOLE_FILE = "hhqqi4x"
"""`struct flock`: the kind, where the range is counted from, its start and length, and a pid."""


def acquire(file: IO[str] | int, *, shared: bool = False, wait: bool = True) -> bool:
    """Lock an open file until it is closed. False if it is held by another and `wait` is off.

    This takes two locks. The `fcntl` lock of the open file description holds across the nodes of
    GPFS, where `flock` is local to one. `flock` is the only one that a folder, or a file that
    is not open for writing, can have alone.
    """
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    if sys.platform != "linux":
        return True
    lock = struct.pack(
        _WHOLE_FILE, fcntl.F_RDLCK if shared else fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0
    )
    try:
        fcntl.fcntl(file, fcntl.F_OFD_SETLKW if wait else fcntl.F_OFD_SETLK, lock)
    except (BlockingIOError, PermissionError):
        fcntl.flock(file, fcntl.LOCK_UN)
        return False
    except OSError as error:
        if error.errno != errno.EBADF:
            raise
    return True


@contextmanager
def locked(path: Path, cancelled: Event | None = None) -> Iterator[None]:
    """Keep other threads and processes away from `path`, by a lock file beside it."""
    cancelled = cancelled or Event()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("a") as lock:
        while not acquire(lock, wait=False):
            if cancelled.wait(_POLL_SECONDS):
                raise KeyboardInterrupt
        yield


@contextmanager
def scratch_folder(parent: Path, start: str) -> Iterator[Path]:
    """A private folder in `parent`. Those that this user's killed runs left there are deleted."""
    for old in ensure_dir(parent).glob(f"{start}*/.lock"):
        with suppress(OSError), old.open("r+") as lock:
            if old.stat().st_uid == os.geteuid() and lock.read() and acquire(lock, wait=False):
                remove_dir(old.parent)
    folder = Path(tempfile.mkdtemp(prefix=start, dir=parent))
    try:
        with (folder / ".lock").open("w") as lock:
            acquire(lock)
            # Until it has a line, it may be that of a run which is about to lock it.
            print(os.getpid(), file=lock, flush=True)
            yield folder
    finally:
        remove_dir(folder)
