"""Files and folders that other users must not read."""

import grp
import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path


def own_folder(usual: Path) -> Path:
    """`usual`, or one beside it where that is another user's. If it exists, it is closed."""
    folder = usual
    with suppress(OSError):
        if usual.stat().st_uid != os.geteuid():
            folder = usual.with_name(f"{usual.name}-{os.geteuid()}")
        _close_folder(folder)
    return folder


def make_own_folder(folder: Path) -> None:
    """Make `folder` exist, and be this user's alone. Raises `OSError`."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    _close_folder(folder)


def _close_folder(folder: Path) -> None:
    status = folder.stat()
    if status.st_uid != os.geteuid():
        raise PermissionError(0, f"{folder} belongs to another user")
    if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        folder.chmod(status.st_mode & stat.S_IRWXU)


def joined_group(groups: Collection[str]) -> int | None:
    """The number of the one group in `groups`, if this user can give files to it."""
    try:
        [number] = {int(each) if each.isdecimal() else grp.getgrnam(each).gr_gid for each in groups}
    except (KeyError, ValueError):
        return None
    return number if not os.geteuid() or number in (os.getegid(), *os.getgroups()) else None


def close_file(file: Path, groups: Collection[str]) -> None:
    """Let only the `joined_group` read a file; where there is none, only its owner."""
    status, number = file.stat(), joined_group(groups)
    mode = 0o600 if number is None else 0o640
    with suppress(OSError):
        # A folder's default list may have let others in.
        os.removexattr(file, "system.posix_acl_access")
    if stat.S_IMODE(status.st_mode) != mode or number not in (None, status.st_gid):
        file.chmod(0o600)
        if number is not None:
            os.chown(file, -1, number)
            file.chmod(mode)
