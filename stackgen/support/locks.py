"""Locks between threads and processes. The kernel drops them when their holder ends."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import IO

_POLL_SECONDS = 0.05


def acquire(file: IO[str] | int, *, shared: bool = False, wait: bool = True) -> bool:
    """Lock an open file until it is closed. False if it is held by another and `wait` is off."""
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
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
