"""Git LFS keeps a pointer in the repository, and the file's data somewhere else."""

import re
import shutil
from pathlib import Path

from stackgen.sources.archive import members
from stackgen.sources.cache import checksum_of
from stackgen.sources.git import GitRemote
from stackgen.sources.results import FetchError, SourceStatus
from stackgen.support.files import ensure_dir

_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:.*\n)*?"
    rb"oid sha256:([0-9a-f]{64})\r?\n"
)
_LARGEST_POINTER = 1024
_LONGEST_FETCH = 3600.0
"""Seconds. git-lfs reports no progress to us, and gives up on a silent server by itself."""


def data_file(store: Path, sha256: str) -> Path:
    """Where git-lfs keeps one file's data."""
    return store / "objects" / sha256[:2] / sha256[2:4] / sha256


def fill(remote: GitRemote, folder: Path, commit: str, store: Path, *, fetch: bool) -> None:
    """Replace each pointer in a working tree by its data from `store`, which `fetch` fills."""
    pointers = {}
    for name in remote.run(folder, "ls-files", "-z", "--", ":(attr:filter=lfs)").split("\0"):
        file = folder / name
        is_small = file.is_file() and file.stat().st_size <= _LARGEST_POINTER
        if is_small and not file.is_symlink() and (found := _POINTER.match(file.read_bytes())):
            pointers[name] = found[1].decode()
    origin = _fetch(remote, folder, commit, next(iter(pointers))) if pointers and fetch else None
    for name, sha256 in pointers.items():
        data = data_file(store, sha256)
        if origin and (fetched := origin / data.relative_to(store)).is_file():
            shutil.copyfile(fetched, ensure_dir(data.parent) / data.name)
        if checksum_of(data) != sha256:
            raise FetchError(
                SourceStatus.MISSING, remote.url, f"the Git LFS data of {name} is missing"
            )
        shutil.copyfile(data, folder / name)


def _fetch(remote: GitRemote, folder: Path, commit: str, example: str) -> Path:
    """Have git-lfs fetch a commit's data, and name the folder in which it keeps that."""
    if not shutil.which("git-lfs"):
        detail = f"{example} is kept in Git LFS; install git-lfs, which fetches it"
        raise FetchError(SourceStatus.UNREACHABLE, remote.url, detail)
    command = ("lfs", "fetch", "--include=", "--exclude=", "origin", commit)
    try:
        remote.run(folder, *command, silence=_LONGEST_FETCH)
    except FetchError as error:
        detail = f"git-lfs could not fetch the data of files such as {example}: {error.detail}"
        raise FetchError(error.status, remote.url, detail) from None
    settings = remote.run(folder, "lfs", "env").partition("\nLocalMediaDir=")[2]
    return Path(settings.partition("\n")[0]).parent


def has_pointers(archive: Path) -> bool:
    """Whether the archive of a checkout may have a pointer in place of a file's data."""
    uses_lfs = found = False
    for member in members(archive):
        if member.path.endswith("/.gitattributes"):
            uses_lfs |= b"filter=lfs" in member.read(1 << 20)
        elif member.size <= _LARGEST_POINTER:
            found |= bool(_POINTER.match(member.read()))
    return uses_lfs and found
