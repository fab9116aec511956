"""Start a command on this machine with no network but loopback, and with its own environment.

This runs as a script, since a process with threads cannot enter a user namespace. Its argument is
a JSON file, so that no value shows in `ps`. It imports little, because every command waits for it.
"""

import _socket
import ctypes
import fcntl
import json
import os
import signal
import struct
import sys

_NEW_USER, _NEW_NETWORK = 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def leave_the_network() -> None:
    """Root can do this directly. Anyone else first needs a user namespace, and keeps their ids."""
    unshare, user, group = ctypes.CDLL(None, use_errno=True).unshare, os.geteuid(), os.getegid()
    if unshare(_NEW_NETWORK):
        if unshare(_NEW_USER | _NEW_NETWORK):
            sys.exit(f"no namespace: {os.strerror(ctypes.get_errno())}")
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "wb") as file:
                file.write(text.encode())
    channel = _socket.socket()
    fcntl.ioctl(channel.fileno(), _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    channel.close()


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as source:
        request = json.load(source)
    if request["group"] not in (None, os.getegid()):
        os.setgid(request["group"])
    if request["offline"]:
        leave_the_network()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(request["argv"][0], request["argv"], request["env"])
