"""Finds the easyconfigs and Spack packages at or under some paths."""

import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from stackgen.errors import InputError, Problem


def find_files(paths: Iterable[Path], exclude: Sequence[str] = ()) -> list[Path]:
    """Every `*.eb` and `package.py`, each once however many links lead to it.

    `exclude` holds shell patterns for the names or the paths of folders and files to leave out.
    """
    found: dict[str, Path] = {}
    problems = []
    for path in paths:
        files = list(_walk(path, exclude)) if path.is_dir() else [path]
        if not os.path.lexists(path):
            problems.append(Problem("no such file or folder", str(path)))
        elif not files:
            problems.append(Problem("holds no easyconfig (*.eb) and no package.py", str(path)))
        elif files[0].suffix not in (".eb", ".py"):
            problems.append(Problem("neither an easyconfig (*.eb) nor a package.py", str(path)))
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    if problems:
        raise InputError(*problems)
    return list(found.values())


def _is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    return any(
        fnmatchcase(path.name, pattern)
        or ("/" in pattern.rstrip("/") and path.absolute().match(pattern))
        or path == Path(pattern)
        or f"{path.name}/" == pattern
        for pattern in patterns
    )


def _walk(top: Path, exclude: Sequence[str]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(Problem(error.strerror or str(error), error.filename))

    seen = set()
    for folder, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if exclude:
            for found in (folders, names):
                found[:] = [name for name in found if not _is_excluded(Path(folder, name), exclude)]
        for name in sorted(names):
            if name == "package.py" or (name.endswith(".eb") and not name.startswith(".")):
                yield Path(folder, name)
