"""Which files a change to a git repository touches."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.support.processes import ask, run

_MOST_LINKS = 40


def changed_since(paths: Iterable[Path], revision: str) -> list[Path]:
    """The files and folders that changed since this branch left `revision`, committed or not.

    A change to a symbolic link, or to where it leads, counts. So does any change to a submodule,
    and whatever lies outside the repository, since nothing shows that it is as it was.
    """
    repository_of = cache(_repository_of)

    @cache
    def changes(top: Path) -> tuple[set[Path], set[Path]]:
        files = _changed_files(top, revision)
        return files, {folder for file in files for folder in file.parents}

    def has_changed(path: Path) -> bool:
        real = path.resolve()
        links = [each for each in real.rglob("*") if each.is_symlink()] if real.is_dir() else []
        ways = [link for each in (path, *links) for link in _links_on_the_way(each.absolute())]
        ends = [real, *(Path(os.path.realpath(link)) for link in links)]
        homes = {end: repository_of(end if end.is_dir() else end.parent) for end in ends}
        top = next(filter(None, (*(repository_of(way.parent) for way in ways), homes[real])), None)
        if not top:
            raise InputError(Problem("--changed-since needs a file in a git repository", str(real)))
        files, folders = changes(top)
        return any(home != top for home in homes.values()) or any(
            each in folders or not files.isdisjoint((each, *each.parents))
            for each in (*ways, *ends)
        )

    return list(filter(has_changed, paths))


def _links_on_the_way(path: Path, depth: int = 0) -> Iterator[Path]:
    """Every symbolic link that is followed to reach `path`."""
    for step in (*reversed(path.parents), path):
        if step.is_symlink() and depth < _MOST_LINKS:
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_on_the_way(link.parent / link.readlink(), depth + 1)


def _repository_of(folder: Path) -> Path | None:
    """The working tree that holds a folder; for a submodule's, the one that it is part of."""
    tops = [each for each in (folder, *folder.parents) if (each / ".git").exists()]
    while len(tops) > 1 and (tops[1] / ".gitmodules").exists():
        if not ask("git", "-C", tops[0], "rev-parse", "--show-superproject-working-tree")[1]:
            break
        tops.pop(0)
    return tops[0] if tops else None


def _changed_files(top: Path, revision: str) -> set[Path]:
    def git(*arguments: str) -> str:
        try:
            done = run(["git", *arguments], cwd=top)
        except FileNotFoundError:
            raise UnavailableError("--changed-since needs git, which is not installed") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip() or "it shares no history with HEAD"
            remedy = "in CI, fetch the whole history (fetch-depth: 0, or GIT_DEPTH: 0)"
            raise InputError(Problem(f"--changed-since {revision}: {said}", remedy=remedy))
        return done.stdout.decode(errors="surrogateescape")

    base = git("merge-base", "--end-of-options", revision, "HEAD").strip()
    names = git("diff", "--name-only", "--no-renames", "--ignore-submodules=none", "-z", base, "--")
    names += git("ls-files", "--others", "--exclude-standard", "-z")
    return {top / name for name in names.split("\0") if name}
