"""Which sources a change to a git repository touches."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.sources.download import local_path
from stackgen.sources.refs import SourceRef


def changed_since(refs: Iterable[SourceRef], revision: str) -> list[SourceRef]:
    """The sources of each file that has changed since this branch left `revision`.

    Work that is not committed yet counts, and so does a change to a patch beside the file.
    """
    refs = list(refs)
    changed: dict[Path, set[Path]] = {}
    touched = set()
    for ref in refs:
        path = Path(ref.file).resolve()
        top = next((folder for folder in path.parents if (folder / ".git").exists()), None)
        if top is None:
            raise InputError(Problem("--changed-since needs a file in a git repository", ref.file))
        if top not in changed:
            changed[top] = _changed_files(top, revision)
        own = [local_path(url).resolve() for url in ref.urls if url.startswith("file:")]
        if not changed[top].isdisjoint((path, *own)):
            touched.add(ref.file)
    return [ref for ref in refs if ref.file in touched]


def _changed_files(top: Path, revision: str) -> set[Path]:
    def git(*arguments: str) -> str:
        try:
            done = subprocess.run(["git", *arguments], cwd=top, capture_output=True, check=False)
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
    return {top / name for name in names.split("\0") if name}
