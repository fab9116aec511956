"""Writes generated files into a folder that may hold other people's files too.

A manifest records what was written. Only files in it are ever replaced or removed, and a run that
fails puts back what it had changed. Before a run moves a file, it adds what it is about to write to
the manifest, so that the next run can tidy up after one that was killed.
"""

import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from stackgen.errors import InputError, Problem
from stackgen.support.digests import sha256
from stackgen.support.files import read_file, remove_dir, replace_file
from stackgen.support.locks import acquire
from stackgen.support.stored_json import format_of, parse_json

MANIFEST = ".stackgen-output.json"
_FORMAT = 1
_ASIDE = ".stackgen-aside-"


@dataclass
class OutputChanges:
    """How a folder differs from the files that belong in it, as paths below it."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Stale files that someone has edited since, and that are theirs now."""
    edited: dict[str, str] = field(default_factory=dict)
    """Changed files that someone has edited, each with the path at which the edit is saved."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


class OutputManifest(BaseModel, frozen=True):
    """What an earlier run wrote."""

    files: dict[str, str]
    """Each file's sha256, by its path."""
    packages: tuple[str, ...]
    pending: dict[str, list[str]] = {}
    """The sha256s of what runs that did not finish may have written, by path."""

    @property
    def paths(self) -> list[str]:
        return list({**self.files, **self.pending})

    def digests(self, path: str) -> list[str]:
        """The sha256s that a file may have if nobody has edited it."""
        finished = [self.files[path]] if path in self.files else []
        return [*finished, *self.pending.get(path, ())]

    def encode(self) -> bytes:
        record = {"format": _FORMAT, "packages": sorted(self.packages), "files": self.files}
        if self.pending:
            record["pending"] = self.pending
        return (json.dumps(record, indent=1, sort_keys=True) + "\n").encode()


def read_manifest(folder: Path) -> OutputManifest:
    file = folder / MANIFEST
    if not file.exists():
        return OutputManifest(files={}, packages=())
    if (stated := format_of(content := file.read_bytes())) > _FORMAT:
        raise InputError(Problem("a newer stackgen wrote this folder", str(file)))
    try:
        manifest = parse_json(content, OutputManifest)
        leads_out = any(path.startswith("/") or ".." in path.split("/") for path in manifest.paths)
        if leads_out or stated != _FORMAT:
            raise ValueError
    except ValueError:
        remedy = "restore it, or delete it along with the generated files"
        raise InputError(Problem("this record is damaged", str(file), remedy=remedy)) from None
    return manifest


def compare_output(
    files: Mapping[str, bytes], folder: Path, scope: tuple[str, ...] = ("",)
) -> OutputChanges:
    """What writing `files` would do. Only files whose path starts as `scope` says can be stale."""
    changes, manifest = OutputChanges(), read_manifest(folder)
    for path, content in files.items():
        if (present := _content(folder, path)) is None:
            changes.added.append(path)
        elif present != content:
            changes.changed.append(path)
            if (digests := manifest.digests(path)) and sha256(present) not in digests:
                changes.edited[path] = _free_name(folder, path)
    for path in manifest.paths:
        stale = path not in files and path.startswith(scope)
        if stale and (present := _content(folder, path)) is not None:
            is_ours = sha256(present) in manifest.digests(path)
            (changes.removed if is_ours else changes.kept).append(path)
    return changes


def write_output(
    files: Mapping[str, bytes],
    folder: Path,
    scope: tuple[str, ...] = ("",),
    packages: Iterable[str] = (),
) -> OutputChanges:
    """Make `folder` hold `files`, all or nothing. `packages` are recorded for the next run."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        lock = os.open(folder, os.O_RDONLY)
        cleanup.callback(os.close, lock)
        with suppress(OSError):  # Not every cluster file system can lock a folder.
            acquire(lock)
        before, changes = read_manifest(folder), compare_output(files, folder, scope)
        if foreign := [path for path in changes.changed if not before.digests(path)]:
            remedy = "move it away, or choose another folder"
            message = "stackgen did not write this file, and will not replace it"
            raise InputError(*(Problem(message, str(folder / p), remedy=remedy) for p in foreign))
        for abandoned in folder.glob(f"{_ASIDE}*"):
            remove_dir(abandoned)
        digests = {path: sha256(content) for path, content in files.items()}
        after = OutputManifest(
            files={path: d for path, d in before.files.items() if not path.startswith(scope)}
            | digests,
            packages=tuple(packages),
            pending={path: d for path, d in before.pending.items() if not path.startswith(scope)},
        ).encode()
        writes = {path: files[path] for path in changes.added + changes.changed}
        pending = {path: [*before.pending.get(path, ()), digests[path]] for path in writes}
        during = before.model_copy(update={"pending": before.pending | pending}).encode()
        if changes:
            _apply(folder, writes, changes, during, after)
        elif after != _content(folder, MANIFEST):
            replace_file(folder / MANIFEST, after)
    return changes


def _apply(
    folder: Path, writes: Mapping[str, bytes], changes: OutputChanges, during: bytes, after: bytes
) -> None:
    """Write everything aside first, so that a full disk stops the run before anything moves."""
    undo: list[Callable[[], object]] = []
    added, manifest, before = set(changes.added), folder / MANIFEST, _content(folder, MANIFEST)
    with tempfile.TemporaryDirectory(dir=folder, prefix=_ASIDE) as aside:
        for number, content in enumerate(writes.values()):
            with open(f"{aside}/{number}", "wb") as file:
                file.write(content)
        Path(aside, "before").write_bytes(before or b"")
        Path(aside, "after").write_bytes(after)

        def move(source: str, target: str) -> None:
            os.rename(source, target)
            undo.append(lambda: os.rename(target, source))

        try:
            replace_file(manifest, during)
            undo.append(
                partial(os.replace, f"{aside}/before", manifest) if before else manifest.unlink
            )
            for number, path in enumerate([*writes, *changes.removed]):
                target = f"{folder}/{path}"
                if path in added:
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                elif path in changes.edited:
                    move(target, f"{folder}/{changes.edited[path]}")
                else:
                    move(target, f"{aside}/{number}.old")
                if path in writes:
                    move(f"{aside}/{number}", target)
            os.replace(f"{aside}/after", manifest)
        except BaseException:
            for step in reversed(undo):
                step()
            _prune(folder, changes.added)
            raise
    _prune(folder, changes.removed)


def _free_name(folder: Path, path: str) -> str:
    """A path beside `path` that no file has, and that neither tool reads."""
    names = itertools.chain([f"{path}.edited"], (f"{path}.edited-{n}" for n in itertools.count(2)))
    return next(name for name in names if not os.path.lexists(folder / name))


def _prune(folder: Path, paths: Iterable[str]) -> None:
    """Remove the folders that `paths` leave empty."""
    for path in paths:
        with suppress(OSError):
            for parent in PurePosixPath(path).parents[:-1]:
                (folder / parent).rmdir()


def _content(folder: Path, path: str) -> bytes | None:
    try:
        return read_file(f"{folder}/{path}")
    except FileNotFoundError:
        return None
