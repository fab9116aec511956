"""Writes several files: every one, or none."""

import difflib
import os
import shutil
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.loading.document import read_bytes
from stackgen.sources import printable
from stackgen.support import locks
from stackgen.support.files import ensure_dir


@dataclass(frozen=True)
class FileEdit:
    """A file as it is, and as it is to be."""

    file: Path
    old: bytes
    new: bytes
    creates: bool = False
    """Whether the file is not there yet."""

    @staticmethod
    def to(file: Path, new: bytes) -> "FileEdit":
        """Whatever the file holds now."""
        is_there = os.path.lexists(file)
        return FileEdit(file, read_bytes(file) if is_there else b"", new, not is_there)

    def diff(self) -> str:
        """The change, for a person to read."""
        old, new = (x.decode("utf-8-sig", "replace").splitlines() for x in (self.old, self.new))
        lines = difflib.unified_diff(old, new, str(self.file), str(self.file), n=2, lineterm="")
        return "\n".join(map(printable, lines))


def start_edit(file: str) -> FileEdit:
    """An edit that changes nothing yet."""
    content = read_bytes(Path(file))
    try:
        content.decode()
    except UnicodeDecodeError:
        raise InputError(Problem("cannot be edited", file, remedy="save it as UTF-8")) from None
    return FileEdit(Path(file), content, content)


def write_edits(edits: Iterable[FileEdit]) -> None:
    """Write every file, or leave every one as it was. Raises `InputError` and `OSError`."""
    edits = sorted(edits, key=lambda edit: edit.file.resolve())  # So that no two runs deadlock.
    with ExitStack() as held:
        for edit in edits:
            if edit.creates:
                if os.path.lexists(edit.file):
                    raise InputError(Problem("has been made meanwhile", str(edit.file)))
                continue
            if edit.file.exists() and not os.access(edit.file, os.W_OK):
                raise InputError(Problem("is read-only, so no file was changed", str(edit.file)))
            # The run that waits here finds the other's change, or a file that is its own to write.
            with suppress(OSError):  # Some network file systems have no locks.
                locks.acquire(held.enter_context(edit.file.open("r+")))
            if read_bytes(edit.file) != edit.old:
                remedy = "no file was changed; run again"
                raise InputError(Problem("has changed meanwhile", str(edit.file), remedy=remedy))
        _write_all(edits)


def _write_all(edits: list[FileEdit]) -> None:
    # Both states are on the disk before any file changes, so that going back needs no space.
    files = [edit.file.resolve() for edit in edits]
    news = [file.with_name(f".{uuid.uuid4().hex}") for file in files]
    olds = [None if e.creates else Path(f"{new}.old") for e, new in zip(edits, news, strict=True)]
    try:
        for edit, file, new, old in zip(edits, files, news, olds, strict=True):
            if old:
                _write_like(file, new, edit.new)
                _write_like(file, old, edit.old)
            else:
                ensure_dir(file.parent)
                new.write_bytes(edit.new)
        _swap(files, news, olds)
    finally:
        for spare in filter(None, (*news, *olds)):
            spare.unlink(missing_ok=True)


def _write_like(model: Path, file: Path, content: bytes) -> None:
    try:
        file.write_bytes(content)
    except OSError as error:
        message = f"cannot be written ({error.strerror}), so no file was changed"
        raise InputError(Problem(message, str(model))) from None
    status = model.stat()
    for owner in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(file, *owner)
    shutil.copymode(model, file)


def _swap(files: list[Path], news: list[Path], olds: list[Path | None]) -> None:
    try:
        for file, new in zip(files, news, strict=True):
            new.replace(file)
    except BaseException:
        for file, new, old in zip(files, news, olds, strict=True):
            if old and not new.exists():
                old.replace(file)
            elif not new.exists():
                file.unlink()
        raise
