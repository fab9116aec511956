"""Which files a change to a git repository touches."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.support.processes import run


def changed_since(paths: Iterable[Path], revision: str) -> list[Path]:
    """The files and folders that changed since this branch left `revision`, committed or not."""
    changed = cache(partial(_changed_files, revision=revision))
    return [path for path in paths if (real := path.resolve()) in changed(_repository_of(real))]


def _repository_of(file: Path) -> Path:
    for folder in (file, *file.parents):
        if (folder / ".git").exists():
            return folder
    raise InputError(Problem("--changed-since needs a file in a git repository", str(file)))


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
    names = git("diff", "--name-only", "--no-renames", "-z", base, "--")
    names += git("ls-files", "--others", "--exclude-standard", "-z")
    files = [top / name for name in names.split("\0") if name]
    return {*files, *(folder for file in files for folder in file.parents)}
