"""Software that only the members of a licence group may read."""

import grp
import os
import stat
from contextlib import suppress
from pathlib import Path

from stackgen.errors import InputError


def group_id(group: str, work: str = "install the software of") -> int:
    """The number of a group, which this user must be in to do `work`."""
    try:
        number = int(group) if group.isdecimal() else grp.getgrnam(group).gr_gid
    except KeyError:
        raise InputError(f'there is no group "{group}" on this machine') from None
    if os.geteuid() and number not in (os.getegid(), *os.getgroups()):
        raise InputError(
            f'only a member of the group "{group}" can {work} that group; '
            "if you have just joined it, log in again"
        )
    return number


def closed_dir(folder: Path, group: str, *, writable: bool = False) -> Path:
    """Make an empty folder, or close one that is there, so that only `group` can enter it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if os.geteuid() in (0, folder.stat().st_uid):
        os.chown(folder, -1, group_id(group))
        folder.chmod(0o2770 if writable else 0o2750)
    return folder


def closed_file(file: Path, group: str) -> None:
    """Make a file that only `group` can read. Nobody else can open it in between."""
    file.touch(mode=0o600)
    os.chown(file, -1, group_id(group))
    file.chmod(0o640)


def is_closed(path: Path, group: str) -> bool:
    """Whether a file or a folder keeps out all but `group` and its owner."""
    status = path.stat()
    return not status.st_mode & _outsiders(status, group)


def close_top(path: Path, group: str) -> None:
    """Make it so, if this user owns it."""
    if os.geteuid() in (0, path.stat().st_uid):
        with suppress(InputError):  # Its owner may not be in the group.
            os.chown(path, -1, group_id(group))
        status = path.stat()
        path.chmod(stat.S_IMODE(status.st_mode) & ~_outsiders(status, group))


def _outsiders(status: os.stat_result, group: str) -> int:
    """The bits for those outside `group`. Where that is unknown, the file's own is taken for it."""
    with suppress(KeyError):
        if status.st_gid != (int(group) if group.isdecimal() else grp.getgrnam(group).gr_gid):
            return stat.S_IRWXO | stat.S_IRWXG
    return stat.S_IRWXO


def close_all(top: Path, group: str) -> None:
    """Give everything under `top` to `group`, to read and not to change."""
    number, pending = group_id(group), [top]
    while pending:
        path = pending.pop()
        mode = path.lstat().st_mode
        os.lchown(path, -1, number)
        if stat.S_ISDIR(mode):
            path.chmod(0o2750)
            pending += path.iterdir()
        elif not stat.S_ISLNK(mode):
            path.chmod(0o750 if mode & stat.S_IXUSR else 0o640)
