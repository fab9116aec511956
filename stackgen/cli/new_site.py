"""Makes a site's file, for the commands that start one."""

import re
from contextlib import ExitStack
from pathlib import Path

from stackgen.errors import InputError
from stackgen.support.files import flush


def new_site_file(root: Path, name: str, remedy: str) -> Path:
    """The file of a site that a project does not have yet. `remedy` is for one that it has."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise InputError(f'"{name}" cannot name a site: use letters, digits and ._-')
    files = [root / "site" / f"{name}{ending}" for ending in (".yaml", ".yml")]
    if taken := next(filter(Path.exists, files), None):
        raise InputError(f"{taken} exists; {remedy}")
    return files[0]


def create_site(file: Path, text: str, *more_folders: Path) -> None:
    """Make a new file and its folders. If that fails, as on a full disk, nothing stays."""
    with ExitStack() as undo:
        for folder in (*reversed(file.parents), *more_folders):
            if not folder.is_dir():
                folder.mkdir()
                undo.callback(folder.rmdir)
        with file.open("x", encoding="utf-8", newline="") as stream:
            undo.callback(file.unlink)
            stream.write(text)
        flush(file)
        undo.pop_all()
