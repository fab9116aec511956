"""Who may read and change a tree."""

import os
import stat
from collections.abc import Container, Iterator
from pathlib import Path

from stackgen.store.inventory import TOOLS_OWN
from stackgen.store.licences import group_id
from stackgen.store.records import JsonFile
from stackgen.support.files import list_folder

# Other tools and users read these. All else in the tools' own folders is a log or an environment.
_HARMLESS = ("spec.json", "install_manifest.json", "-easybuild-devel", "-easybuild-devel.lua")
_RECIPES = (".eb", ".patch", "repos")


class TreeAccess(JsonFile):
    """A tree's group and umask. The tree keeps them, for the commands that read no site."""

    group: str | None = None
    umask: str | None = None

    @property
    def mask(self) -> int:
        return int(self.umask or ("002" if self.group else "022"), 8)

    def updated(self, group: str | None, umask: str | None) -> "TreeAccess":
        """What is not given stays as it is."""
        return TreeAccess(group=group or self.group, umask=umask or self.umask)

    def group_id(self) -> int:
        """The number of the group, which this user must be in; -1 for none."""
        return group_id(self.group, "deploy into a tree of") if self.group else -1

    def apply(
        self,
        top: Path,
        *,
        below: bool = True,
        spare: Container[Path] = (),
        was: "TreeAccess | None" = None,
    ) -> None:
        """Set the group and modes of what this user owns: installers often ignore the umask.

        What is in `spare` is closed on purpose, and stays so. So does whatever is closed to others
        though the tree `was` open to them.
        """
        group, pending = self.group_id(), [top]
        while pending:
            if (path := pending.pop()) in spare:
                continue
            if was and not (was.mask | path.lstat().st_mode) & stat.S_IROTH:
                continue
            is_folder = self._set(path, group, self.mask)
            if is_folder and below and os.access(path, os.R_OK | os.X_OK):
                pending += path.iterdir()

    def close(self, path: Path) -> None:
        """Keep a file or a folder from all but the admins, who are those that can write."""
        others = stat.S_IRWXO | (stat.S_IRWXG if self.mask & stat.S_IWGRP else 0)
        self._set(path, self.group_id(), self.mask | others)

    def _set(self, path: Path, group: int, mask: int) -> bool:
        """Returns whether it is a folder."""
        status = path.lstat()
        mode, is_folder = status.st_mode, stat.S_ISDIR(status.st_mode)
        if os.geteuid() in (0, status.st_uid):
            if group not in (-1, status.st_gid):
                os.lchown(path, -1, group)
            if is_folder:
                path.chmod(0o777 & ~mask | (stat.S_ISGID if self.group else mode & stat.S_ISGID))
            elif not stat.S_ISLNK(mode):
                path.chmod((0o777 if mode & stat.S_IXUSR else 0o666) & ~mask)
        return is_folder


def tool_logs(prefix: Path, *, with_recipes: bool = False) -> Iterator[Path]:
    """What the tools keep in an installation that can hold the build's variables or its output."""
    harmless = _HARMLESS if with_recipes else (*_HARMLESS, *_RECIPES)
    for folder in (prefix / name for name in sorted(TOOLS_OWN)):
        if os.access(folder, os.R_OK | os.X_OK) and folder.is_dir() and not folder.is_symlink():
            yield from (
                folder / each for each in list_folder(folder) if not each.endswith(harmless)
            )


def closed_folder(root: Path) -> Path | None:
    """The first folder on the way to `root` that only its owner can enter."""
    way = (*reversed(root.resolve().parents), root)
    return next((each for each in way if not each.stat().st_mode & 0o011), None)
