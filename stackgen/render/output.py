"""Writes generated files into a folder that may hold other people's files too.

A manifest records what was written. Only files in it are ever replaced or removed, and a run that
fails puts back what it had changed.
"""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from stackgen.errors import InputError, Problem
from stackgen.support.digests import sha256
from stackgen.support.locks import acquire

MANIFEST = ".stackgen-output.json"
_FORMAT = 1


@dataclass
class Changes:
    """How a folder differs from the files that belong in it, as paths below it."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Stale files that someone has edited since, and that are theirs now."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


@dataclass(frozen=True)
class Manifest:
    """What an earlier run wrote."""

    files: Mapping[str, str] = field(default_factory=dict)
    """Each file's sha256, by its path."""
    packages: tuple[str, ...] = ()


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    if not file.exists():
        return Manifest()
    try:
        data = json.loads(file.read_bytes())
        if data["format"] != _FORMAT:
            raise InputError(Problem("a newer stackgen wrote this folder", str(file)))
        manifest = Manifest(dict(data["files"]), tuple(data["packages"]))
        if any(path.startswith("/") or ".." in path.split("/") for path in manifest.files):
            raise ValueError
    except (ValueError, KeyError, TypeError):
        remedy = "restore it, or delete it along with the generated files"
        raise InputError(Problem("this record is damaged", str(file), remedy=remedy)) from None
    return manifest


def compare_output(
    files: Mapping[str, bytes], folder: Path, scope: tuple[str, ...] = ("",)
) -> Changes:
    """What writing `files` would do. Only files whose path starts as `scope` says can be stale."""
    changes = Changes()
    for path, content in files.items():
        if (present := _content(folder, path)) != content:
            (changes.added if present is None else changes.changed).append(path)
    for path, digest in read_manifest(folder).files.items():
        stale = path not in files and path.startswith(scope)
        if stale and (present := _content(folder, path)) is not None:
            (changes.removed if sha256(present) == digest else changes.kept).append(path)
    return changes


def write_output(
    files: Mapping[str, bytes],
    folder: Path,
    scope: tuple[str, ...] = ("",),
    packages: Iterable[str] = (),
) -> Changes:
    """Make `folder` hold `files`, all or nothing. `packages` are recorded for the next run."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        lock = os.open(folder, os.O_RDONLY)
        cleanup.callback(os.close, lock)
        with suppress(OSError):  # Not every cluster file system can lock a folder.
            acquire(lock)
        before, changes = read_manifest(folder), compare_output(files, folder, scope)
        if foreign := [path for path in changes.changed if path not in before.files]:
            remedy = "move it away, or choose another folder"
            message = "stackgen did not write this file, and will not replace it"
            raise InputError(*(Problem(message, str(folder / p), remedy=remedy) for p in foreign))
        digests = {path: d for path, d in before.files.items() if not path.startswith(scope)}
        digests |= {path: sha256(content) for path, content in files.items()}
        record = {"format": _FORMAT, "packages": sorted(packages), "files": digests}
        writes = {path: files[path] for path in changes.added + changes.changed}
        manifest = (json.dumps(record, indent=1, sort_keys=True) + "\n").encode()
        if manifest != _content(folder, MANIFEST):
            writes[MANIFEST] = manifest
        if writes or changes.removed:
            _apply(folder, writes, changes)
    return changes


def _apply(folder: Path, writes: Mapping[str, bytes], changes: Changes) -> None:
    """Write everything aside first, so that a full disk stops the run before anything moves."""
    undo: list[Callable[[], object]] = []
    added = set(changes.added)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".stackgen-") as aside:
        for number, content in enumerate(writes.values()):
            with open(f"{aside}/{number}", "wb") as file:
                file.write(content)

        def move(source: str, target: str) -> None:
            os.rename(source, target)
            undo.append(lambda: os.rename(target, source))

        try:
            for number, path in enumerate([*writes, *changes.removed]):
                target = f"{folder}/{path}"
                if path in added:
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                elif os.path.lexists(target):
                    move(target, f"{aside}/{number}.old")
                if path in writes:
                    move(f"{aside}/{number}", target)
        except BaseException:
            for step in reversed(undo):
                step()
            _prune(folder, changes.added)
            raise
    _prune(folder, changes.removed)


def _prune(folder: Path, paths: Iterable[str]) -> None:
    """Remove the folders that `paths` leave empty."""
    for path in paths:
        with suppress(OSError):
            for parent in PurePosixPath(path).parents[:-1]:
                (folder / parent).rmdir()


def _content(folder: Path, path: str) -> bytes | None:
    try:
        with open(f"{folder}/{path}", "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
