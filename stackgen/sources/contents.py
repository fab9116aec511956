"""What an archive unpacks to, and the digest of that which a recipe may hold.

The digest is a stored format, and must never change. Its first 56 digits stand for the files
under the top folder, and its last 8 for that folder's name, so that the digest alone tells a
renamed folder from changed files. Dates, owners, order and empty folders do not count, nor
does the metadata that a Mac puts beside the top folder.
"""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from stackgen.sources.archive import (
    LIMITS,
    ArchiveError,
    ArchiveLimits,
    ArchiveMember,
    is_mac_metadata,
    members,
)
from stackgen.support.digests import sha256

FILES_DIGITS = 56

_CHUNK = 1 << 20


class ArchiveFile(NamedTuple):
    """What there is at one path."""

    kind: Literal["file", "executable", "symlink", "other"]
    sha256: str
    """Of the file's bytes, or of the link's target."""


@dataclass(frozen=True)
class ArchiveContents:
    """The files of an archive."""

    root: str
    """The one top folder; empty where there is not exactly one."""
    files: Mapping[str, ArchiveFile]
    """By path under `root`."""
    commit: str = ""
    """The commit that `git archive` made it from."""
    metadata: Mapping[str, ArchiveFile] = field(default_factory=dict)
    """What a Mac put beside `root`."""

    @property
    def digests(self) -> set[str]:
        """Every digest that a recipe may hold for it: without the metadata, or with it."""
        whole = {f"{self.root}/{name}": entry for name, entry in self.files.items()}
        earlier = ArchiveContents("", whole | dict(self.metadata)) if self.metadata else self
        return {self.digest, earlier.digest}

    @property
    def digest(self) -> str:
        """The content digest: 64 hexadecimal digits."""
        files = hashlib.sha256()
        for path in sorted(self.files, key=_encode):
            entry = self.files[path]
            files.update(_encode(f"{entry.kind} {entry.sha256} {path}\0"))
        return files.hexdigest()[:FILES_DIGITS] + sha256(_encode(self.root))[: 64 - FILES_DIGITS]


def read_contents(path: Path, limits: ArchiveLimits = LIMITS) -> ArchiveContents:
    """Hash every file in an archive. Raises `ArchiveError`."""
    files: dict[str, ArchiveFile] = {}
    comment = ""
    for member in members(path, limits):
        comment = member.comment
        if member.kind == "hardlink" and member.target in files:
            files[member.path] = files[member.target]
        elif member.kind != "dir":
            files[member.path] = _entry(member)
    commit = _commit_in(comment)
    metadata = {name: entry for name, entry in files.items() if is_mac_metadata(name)}
    names = [name for name in files if name not in metadata]
    root = next(iter(names), "").partition("/")[0]
    if not names or not all(name.startswith(f"{root}/") for name in names):
        return ArchiveContents("", files, commit)
    return ArchiveContents(
        root, {name[len(root) + 1 :]: files[name] for name in names}, commit, metadata
    )


def named_commit(path: Path) -> str:
    """The commit that an archive's header names, which proves nothing. It may be empty."""
    with suppress(OSError, ArchiveError):
        for member in members(path):
            return _commit_in(member.comment)
    return ""


def _commit_in(comment: str) -> str:
    return comment if re.fullmatch("[0-9a-f]{40,64}", comment) else ""


def content_digest(path: Path) -> str:
    """The digest of what an archive unpacks to. Raises `ArchiveError`."""
    return read_contents(path).digest


def _entry(member: ArchiveMember) -> ArchiveFile:
    if member.kind != "file":
        target = sha256(_encode(member.target))
        return ArchiveFile("symlink" if member.kind == "symlink" else "other", target)
    digest = hashlib.sha256()
    while chunk := member.read(_CHUNK):
        digest.update(chunk)
    return ArchiveFile("executable" if member.executable else "file", digest.hexdigest())


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
