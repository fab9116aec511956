"""Which files a change to a git repository touches, and what they were before it."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.support.files import ensure_dir
from stackgen.support.processes import ask, run

_MOST_LINKS = 40


def changed_since(paths: Iterable[Path], revision: str) -> list[Path]:
    """The files and folders that changed since this branch left `revision`, committed or not.

    A change to a symbolic link, or to where it leads, counts. So does any change to a submodule,
    and whatever lies outside the repository, since nothing shows that it is as it was.
    """
    top_of = cache(repository_of)

    @cache
    def changes(top: Path) -> tuple[set[Path], set[Path]]:
        files = _changed_files(top, revision)
        return files, {folder for file in files for folder in file.parents}

    def has_changed(path: Path) -> bool:
        real = path.resolve()
        links = [each for each in real.rglob("*") if each.is_symlink()] if real.is_dir() else []
        ways = [link for each in (path, *links) for link in _links_on_the_way(each.absolute())]
        ends = [real, *(Path(os.path.realpath(link)) for link in links)]
        homes = {end: top_of(end if end.is_dir() else end.parent) for end in ends}
        top = next(filter(None, (*(top_of(way.parent) for way in ways), homes[real])), None)
        if not top:
            raise InputError(Problem("--changed-since needs a file in a git repository", str(real)))
        files, folders = changes(top)
        return any(home != top for home in homes.values()) or any(
            each in folders or not files.isdisjoint((each, *each.parents))
            for each in (*ways, *ends)
        )

    return list(filter(has_changed, paths))


class MergeBase:
    """Copies, in `scratch`, of repositories as they were when this branch left `revision`."""

    def __init__(self, revision: str, scratch: Path) -> None:
        self._revision, self._scratch = revision, scratch.resolve()
        self._copies: dict[Path, Path] = {}

    def of(self, path: Path) -> Path | None:
        """The file or folder that `path` led to then, if the repository had it."""
        for way in (path.absolute(), path.resolve()):
            for folder in (way, *way.parents):
                if (folder / ".git").exists() and repository_of(top := folder.resolve()) == top:
                    copy = self._copy(top)
                    old = copy / way.relative_to(folder)
                    # A link that leads out of the copy would show the file as it is now.
                    return old if old.exists() and old.resolve().is_relative_to(copy) else None
        return None

    def deleted(self) -> list[Path]:
        """The files that the change removes or renames, in the repositories asked about so far."""
        return [
            copy / file.relative_to(top)
            for top, copy in self._copies.items()
            for file in sorted(_changed_files(top, self._revision))
            if not os.path.lexists(file)
        ]

    def _copy(self, top: Path) -> Path:
        if top not in self._copies:
            self._copies[top] = ensure_dir(self._scratch / str(len(self._copies)) / top.name)
            self._write(top, _merge_base(top, self._revision), self._copies[top])
        return self._copies[top]

    def _write(self, repository: Path, commit: str, folder: Path) -> None:
        index = Path(tempfile.mkdtemp(dir=self._scratch), "index")
        env = {**os.environ, "GIT_INDEX_FILE": str(index), "GIT_LFS_SKIP_SMUDGE": "1"}
        _git(repository, self._revision, "read-tree", commit, env=env)
        _git(repository, self._revision, "checkout-index", "--all", f"--prefix={folder}/", env=env)
        for line in _git(repository, self._revision, "ls-files", "-sz", env=env).split("\0"):
            entry, _, path = line.partition("\t")
            if entry.startswith("160000") and (repository / path / ".git").exists():
                # A shallow submodule may lack the commit. All its pins then count as new.
                with suppress(InputError):
                    self._write(repository / path, entry.split()[1], folder / path)


def _links_on_the_way(path: Path, depth: int = 0) -> Iterator[Path]:
    """Every symbolic link that is followed to reach `path`."""
    for step in (*reversed(path.parents), path):
        if step.is_symlink() and depth < _MOST_LINKS:
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_on_the_way(link.parent / link.readlink(), depth + 1)


def repository_of(folder: Path) -> Path | None:
    """The working tree that holds a folder; for a submodule's, the one that it is part of."""
    tops = [each for each in (folder, *folder.parents) if (each / ".git").exists()]
    while len(tops) > 1 and (tops[1] / ".gitmodules").exists():
        if not ask("git", "-C", tops[0], "rev-parse", "--show-superproject-working-tree")[1]:
            break
        tops.pop(0)
    return tops[0] if tops else None


def _changed_files(top: Path, revision: str) -> set[Path]:
    options = ("--name-only", "--no-renames", "--ignore-submodules=none", "-z")
    names = _git(top, revision, "diff", *options, _merge_base(top, revision), "--")
    names += _git(top, revision, "ls-files", "--others", "--exclude-standard", "-z")
    return {top / name for name in names.split("\0") if name}


def _merge_base(top: Path, revision: str) -> str:
    return _git(top, revision, "merge-base", "--end-of-options", revision, "HEAD").strip()


def _git(top: Path, revision: str, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    try:
        done = run(["git", *arguments], cwd=top, env=env)
    except FileNotFoundError:
        raise UnavailableError("--changed-since needs git, which is not installed") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip() or "it shares no history with HEAD"
        remedy = "in CI, fetch the whole history (fetch-depth: 0, or GIT_DEPTH: 0)"
        raise InputError(Problem(f"--changed-since {revision}: {said}", remedy=remedy))
    return done.stdout.decode(errors="surrogateescape")
