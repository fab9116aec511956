"""Git sources: whether the pin still holds, and a checkout packed as an archive."""

import gzip
import tarfile
from pathlib import Path

from stackgen.sources import lfs
from stackgen.sources.easybuild_archive import easybuild_checksums
from stackgen.sources.git import GitRefs, GitRemote
from stackgen.sources.refs import GitRef, SourceRef
from stackgen.sources.results import (
    FetchError,
    MismatchCause,
    MismatchExplanation,
    SourceResult,
    SourceStatus,
)

_JANUARY_2000 = 946_684_800


def check_repository(ref: SourceRef, remote: GitRemote, scratch: Path) -> SourceResult:
    """The commit exists, the tag points at it, the submodules can be had, and a checksum holds."""
    git = ref.git
    assert git
    refs = refs_for(git, remote)
    if git.tag and git.commit and not (now := tip(git, refs)).startswith(git.commit):
        moved = f"tag {git.tag} was moved from commit {git.commit[:12]} to {now[:12]}"
        why = compare_commits(moved, git.commit, now, remote, scratch)
        return SourceResult(ref, SourceStatus.MISMATCH, git.url, now, explanation=why)
    commit = resolve(git, remote, refs, scratch)
    if ref.alternatives:
        check_out(git, commit, remote, scratch)
        algorithms = {algorithm for algorithm, _ in ref.alternatives}
        found = easybuild_checksums(scratch / "checkout", git.folder, algorithms)
        if set(ref.alternatives).isdisjoint(found.items()):
            algorithm, digest = ref.alternatives[0]
            detail = (
                f"EasyBuild's archive of it has the {algorithm} {found[algorithm]}, not {digest}"
            )
            why = MismatchExplanation(MismatchCause.UNKNOWN, detail)
            return SourceResult(ref, SourceStatus.MISMATCH, git.url, commit, explanation=why)
    elif git.submodules:
        remote.checkout(git, commit, scratch / "checkout")
    if git.commit or (ref.alternatives and not ref.allows_by_size):
        return SourceResult(ref, SourceStatus.OK, git.url, commit)
    return SourceResult(ref, SourceStatus.UNPINNED, git.url, commit, why_unpinned(git))


def refs_for(git: GitRef, remote: GitRemote) -> GitRefs:
    """As few of the repository's names as will find this source."""
    return remote.refs(branches=not git.tag, head=not (git.tag or git.branch or git.commit))


def why_unpinned(git: GitRef) -> str:
    """Why a git source that names no commit can change."""
    if git.tag:
        return f"tag {git.tag} has no commit beside it, and can be moved"
    return f"branch {git.branch or 'HEAD'} moves"


def resolve(git: GitRef, remote: GitRemote, refs: GitRefs, scratch: Path) -> str:
    """The commit to build."""
    return remote.find(git.commit, refs, scratch) if git.commit else tip(git, refs)


def check_out(git: GitRef, commit: str, remote: GitRemote, scratch: Path) -> dict[Path, str]:
    """Put the commit's files into `checkout` in `scratch`. Gives each working tree's commit."""
    trees = remote.checkout(git, commit, scratch / "checkout")
    for folder, pinned in trees.items():
        lfs.fill(remote, folder, pinned, scratch / "lfs", fetch=True)
    return trees


def pack(git: GitRef, commit: str, scratch: Path) -> Path:
    """A `.tar.gz` of `checkout` in `scratch`, without `.git`, whose bytes depend on the files."""
    checkout, archive = scratch / "checkout", scratch / "checkout.tar.gz"
    with (
        archive.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w", pax_headers={"comment": commit}) as tar,
    ):
        tar.add(checkout, git.folder, filter=_without_owner_and_date)
    return archive


def _without_owner_and_date(info: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if info.name.endswith("/.git"):
        return None
    mode = 0o755 if info.mode & 0o100 else 0o644
    # Not 1970: a wheel or a zip file that is built from these files could not hold the date.
    info.mtime, info.mode = _JANUARY_2000, mode
    info.uid = info.gid = 0
    info.uname = info.gname = ""
    return info


def tip(git: GitRef, refs: GitRefs) -> str:
    """The commit that the tag or the branch has now."""
    if git.tag:
        commit, name = refs.tags.get(git.tag), f"tag {git.tag}"
    elif git.branch:
        commit, name = refs.branches.get(git.branch), f"branch {git.branch}"
    else:
        commit, name = refs.head, "default branch"
    if not commit:
        raise FetchError(SourceStatus.MISSING, git.url, f"the repository has no {name}")
    return commit


def compare_commits(
    moved: str, old: str, now: str, remote: GitRemote, scratch: Path
) -> MismatchExplanation:
    """How two commits differ, where the sentence `moved` says what happened."""
    try:
        changes = remote.changes(old, now, scratch)
    except FetchError:
        return MismatchExplanation(
            MismatchCause.UNKNOWN, f"{moved}, and the pinned commit cannot be fetched"
        )
    if not changes:
        reason = "the history was rewritten"
        return MismatchExplanation(
            MismatchCause.UNKNOWN, f"{moved}, which has the same files", reason
        )
    changed, added, removed = (
        tuple(path for path, how in changes.items() if how in letters)
        for letters in ("MT", "A", "D")
    )
    return MismatchExplanation(MismatchCause.CONTENT_CHANGED, moved, "", changed, added, removed)
