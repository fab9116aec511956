"""Folders that are made once, by one process, and either whole or not at all."""

import fcntl
import hashlib
import json
import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Event

_HASH_LENGTH = 16


def digest(*parts: object) -> str:
    """A short name for some inputs: bytes, and anything that JSON can hold."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, default=str).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:_HASH_LENGTH]


@contextmanager
def locked(path: Path, cancelled: Event | None = None) -> Iterator[None]:
    """Keep other threads and processes away from `path`, by a lock file beside it."""
    cancelled = cancelled or Event()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if cancelled.wait(0.2):
                    raise KeyboardInterrupt from None
        yield


def remove(folder: Path) -> None:
    """Delete a folder if it exists, though a build may have left parts of it read-only."""
    if not folder.exists():
        return
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            if not child.is_symlink() and not os.access(child, os.R_OK | os.W_OK | os.X_OK):
                child.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def made(folder: Path) -> Path:
    """Make `folder` if it is not there."""
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def emptied(folder: Path) -> Path:
    """Make `folder` anew."""
    try:
        remove(folder)
    except PermissionError:
        # Another admin's killed build may have left folders that only they can empty.
        folder.rename(folder.with_name(f".{folder.name}.abandoned-{uuid.uuid4().hex[:8]}"))
    return made(folder)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """An empty folder that becomes `folder` if the block succeeds. Hold the lock around it."""
    partial = emptied(folder.with_name(f".{folder.name}.partial"))
    try:
        yield partial
        partial.rename(folder)
    finally:
        remove(partial)


def replace_text(file: Path, text: str) -> None:
    """Write a file so that a reader finds the old one or the new one. Hold the lock around it."""
    partial = file.with_name(f".{file.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(file)


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files, given by their paths within `folder`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
