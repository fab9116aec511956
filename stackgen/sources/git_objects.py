"""The git objects of one commit, in one file, from which its files can be made with no network.

Nothing ties an archive of a checkout to its commit. An object's name is its checksum, so what git
checks out from these is the commit, whoever supplied them. The file is a tar with the member
`commit`, a pack for the repository and for each submodule, and the data of Git LFS files.
"""

import re
import tarfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from stackgen.sources import lfs
from stackgen.sources.archive import members
from stackgen.sources.git import GitRemote
from stackgen.sources.refs import GitRef
from stackgen.sources.results import FetchError, SourceStatus
from stackgen.support.files import ensure_dir

_CHUNK = 1 << 20


def objects_beside(archive: str, git: GitRef) -> str:
    """The name of the objects that go with a `.tar.gz` in a mirror."""
    return f"{archive.removesuffix('.tar.gz')}{'.submodules' * git.submodules}.objects.tar"


def save(remote: GitRemote, trees: Mapping[Path, str], store: Path, scratch: Path) -> Path:
    """The objects of the working `trees`, of which the top is first, and the LFS `store`."""
    (scratch / "commit").write_text(next(iter(trees.values())))
    files = {"commit": scratch / "commit"}
    for index, (folder, commit) in enumerate(trees.items()):
        names = f"{commit}\n{_objects_of(remote, folder, commit)}"
        options = ("--quiet", "--threads=1", "--window=0", str(scratch / "objects"))
        name = remote.run(folder, "pack-objects", *options, stdin=names).strip()
        files[f"{index}.pack"] = scratch / f"objects-{name}.pack"
    files |= {f"lfs/{file.name}": file for file in sorted(store.glob("objects/*/*/*"))}
    with tarfile.open(scratch / "objects.tar", "w") as tar:
        for name, file in files.items():
            info = tarfile.TarInfo(name)
            info.size = file.stat().st_size
            with file.open("rb") as data:
                tar.addfile(info, data)
    return scratch / "objects.tar"


def restore(git: GitRef, objects: Path, top: Path, scratch: Path) -> str:
    """Make `top` a working tree of the commit, and name it. Raises `FetchError`, `ArchiveError`."""
    remote, packs, store = GitRemote(git.url), ensure_dir(scratch / "objects/pack"), scratch / "lfs"
    commit = _unpack(objects, packs, store)
    if not (re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit) and commit.startswith(git.commit)):
        raise FetchError(SourceStatus.MISMATCH, git.url, f"it is of commit {commit}")
    hashing = f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}"

    def check_out(folder: Path, commit: str) -> None:
        remote.run(ensure_dir(folder), "init", "--quiet", "--template=", hashing)
        for pack in packs.glob("*.pack") if folder == top else ():
            remote.run(folder, "index-pack", str(pack))
        (folder / ".git/objects/info/alternates").write_bytes(bytes(packs.parent))
        _objects_of(remote, folder, commit)
        remote.run(folder, "read-tree", "--reset", "-u", commit)
        lfs.fill(remote, folder, commit, store, fetch=False)
        for path, pinned in remote.submodules(folder).items() if git.submodules else ():
            check_out(folder / path, pinned)

    try:
        check_out(top, commit)
    except FetchError as error:
        detail = f"its objects do not make commit {commit}: {error.detail}"
        raise FetchError(SourceStatus.MISMATCH, git.url, detail) from None
    return commit


def _objects_of(remote: GitRemote, folder: Path, commit: str) -> str:
    """The names of a commit's trees and files. It fails where one is missing."""
    return remote.run(folder, "rev-list", "--objects", "--no-object-names", f"{commit}^{{tree}}")


def _unpack(objects: Path, packs: Path, store: Path) -> str:
    commit = ""
    for member in members(objects):
        if member.path == "commit":
            commit = member.read(64).decode(errors="replace")
        elif found := re.fullmatch(r"lfs/([0-9a-f]{64})|\d{1,9}\.pack", member.path):
            file = lfs.data_file(store, found[1]) if found[1] else packs / member.path
            with (ensure_dir(file.parent) / file.name).open("wb") as out:
                out.writelines(iter(partial(member.read, _CHUNK), b""))
    return commit
