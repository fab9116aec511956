"""Who may read and change a tree."""

import grp
import os
import stat
from collections.abc import Container
from pathlib import Path

from stackgen.deploy.manifest import Stored
from stackgen.errors import InputError


class Access(Stored):
    """A tree's group and umask. The tree keeps them, for the commands that read no site."""

    group: str | None = None
    umask: str | None = None

    @property
    def mask(self) -> int:
        return int(self.umask or ("002" if self.group else "022"), 8)

    def updated(self, group: str | None, umask: str | None) -> "Access":
        """What is not given stays as it is."""
        return self.model_copy(update={"group": group or self.group, "umask": umask or self.umask})

    def group_id(self) -> int:
        """The number of the group, which this user must be in; -1 for none."""
        if not self.group:
            return -1
        try:
            number = int(self.group) if self.group.isdecimal() else grp.getgrnam(self.group).gr_gid
        except KeyError:
            raise InputError(f'deploy.group: there is no group "{self.group}" here') from None
        if os.geteuid() and number not in (os.getegid(), *os.getgroups()):
            raise InputError(
                f'deploy.group: you are not in the group "{self.group}"; '
                "if you have just joined it, log in again"
            )
        return number

    def apply(self, top: Path, *, below: bool = True, spare: Container[Path] = ()) -> None:
        """Set the group and modes of what this user owns: installers often ignore the umask.

        What is in `spare` belongs to a licence group, and stays closed.
        """
        group, user = self.group_id(), os.geteuid()
        pending = [top]
        while pending:
            if (path := pending.pop()) in spare:
                continue
            status = path.lstat()
            is_folder = stat.S_ISDIR(status.st_mode)
            if user in (0, status.st_uid):
                if group not in (-1, status.st_gid):
                    os.lchown(path, -1, group)
                if not stat.S_ISLNK(status.st_mode):
                    path.chmod(self._mode(status.st_mode))
            if is_folder and below and os.access(path, os.R_OK | os.X_OK):
                pending += path.iterdir()

    def _mode(self, mode: int) -> int:
        if stat.S_ISDIR(mode):
            return 0o777 & ~self.mask | (stat.S_ISGID if self.group else mode & stat.S_ISGID)
        return (0o777 if mode & stat.S_IXUSR else 0o666) & ~self.mask


def closed_folder(root: Path) -> Path | None:
    """The first folder on the way to `root` that only its owner can enter."""
    way = (*reversed(root.resolve().parents), root)
    return next((each for each in way if not each.stat().st_mode & 0o011), None)
