"""Start a command on this machine in namespaces of its own: offline, and mostly read-only.

This runs as a script, since a process with threads cannot enter a user namespace. Its argument is
a JSON file, so that no value shows in `ps`. It imports little, because every command waits for it.
"""

import _socket
import ctypes
import errno
import fcntl
import json
import os
import signal
import struct
import sys

_NEW_MOUNTS, _NEW_USER, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _FOLLOWER = 1, 0x20, 0x1000, 0x4000, 0x80000
# A user namespace must repeat these when it mounts something again.
_KEPT_FLAGS = {b"nosuid": 2, b"nodev": 4, b"noexec": 8, b"nosymfollow": 0x100}
_libc = ctypes.CDLL(None, use_errno=True)


def enter(namespaces: int) -> None:
    """Root can do this directly. Anyone else first needs a user namespace, and keeps their ids."""
    user, group = os.geteuid(), os.getegid()
    if _libc.unshare(namespaces):
        if _libc.unshare(_NEW_USER | namespaces):
            sys.exit(f"no namespace: {os.strerror(ctypes.get_errno())}")
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "wb") as file:
                file.write(text.encode())


def confine(folders: dict[bytes, bool]) -> None:
    """Make each mount read-only, unless the nearest of `folders` above it can be written."""
    _mount(b"/", _FOLLOWER | _RECURSIVE)
    for folder in sorted(folders):
        if folder != b"/" and folders[folder] != _is_writable(os.path.dirname(folder), folders):
            _mount(folder, _BIND | _RECURSIVE)
    with open("/proc/self/mountinfo", "rb") as table:
        # Of several at one path, the last is the one on top.
        mounts = {fields[4]: fields[5].split(b",") for fields in map(bytes.split, table)}
    for spelled, options in mounts.items():
        point = spelled.decode("unicode_escape").encode("latin-1")
        if b"ro" not in options and not _is_writable(point, folders):
            kept = sum(_KEPT_FLAGS.get(option, 0) for option in options)
            _mount(point, _REMOUNT | _BIND | _READ_ONLY | kept)
    os.chdir(os.getcwd())


def _is_writable(path: bytes, folders: dict[bytes, bool]) -> bool:
    while path not in folders:
        path = os.path.dirname(path)
    return folders[path]


def _mount(point: bytes, flags: int) -> None:
    if _libc.mount(point, point, None, ctypes.c_ulong(flags), None):
        # Nothing can be written through a path that is gone, closed, or under another mount.
        error = ctypes.get_errno()
        is_out_of_reach = error in (errno.ENOENT, errno.EACCES, errno.ESTALE, errno.ENOTCONN)
        if point == b"/" or not (is_out_of_reach or (error == errno.EINVAL and flags & _REMOUNT)):
            sys.exit(f"cannot make {os.fsdecode(point)} read-only: {os.strerror(error)}")


def start_loopback() -> None:
    channel = _socket.socket()
    fcntl.ioctl(channel.fileno(), _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    channel.close()


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as source:
        request = json.load(source)
    if request["group"] not in (None, os.getegid()):
        os.setgid(request["group"])
    offline, rules = request["offline"], request["folders"]
    if offline or rules:
        enter((_NEW_NETWORK if offline else 0) | (_NEW_MOUNTS if rules else 0))
    if offline:
        start_loopback()
    if rules:
        confine({os.fsencode(folder): writable for folder, writable in rules.items()})
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(request["argv"][0], request["argv"], request["env"])
