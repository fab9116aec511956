"""Lists a project's folders. One that cannot be listed is an error, never an empty folder."""

import os
from pathlib import Path

from stackgen.errors import InputError, Problem

YAML_SUFFIXES = (".yaml", ".yml")


def names_in(folder: Path) -> list[str]:
    """The names that are not hidden, in order; none where there is no such folder."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not is_dead_link(folder):
            return []
        remedy = "mend its permissions or its link, or move it away"
        problem = Problem(f"cannot be listed: {error.strerror}", str(folder), remedy=remedy)
        raise InputError(problem) from None


def is_dead_link(path: Path) -> bool:
    """As a link into a file system that is not mounted is."""
    return os.path.islink(path) and not os.path.exists(path)


def is_yaml(name: str) -> bool:
    return name.lower().endswith(YAML_SUFFIXES)


def yaml_files(folder: Path) -> list[Path]:
    return [folder / name for name in names_in(folder) if is_yaml(name)]
