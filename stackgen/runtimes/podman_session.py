"""How a plain user starts podman on a node that has no login session, as in a batch job."""

import os
import stat
import tempfile
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.support.processes import ask

_SESSION = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")


def podman_command() -> list[str]:
    """The start of every podman command.

    A job inherits `XDG_RUNTIME_DIR`, but the folder is only on the login node. Dropping it is not
    always enough: podman's storage remembers the folder that it was first used with. The node then
    gets a storage of its own, which reads the images of the user's.
    """
    if os.getuid() == 0 or os.access(os.environ.get(_SESSION[0], ""), os.W_OK):
        return ["podman"]
    command = ["env", *(f"-u{name}" for name in _SESSION), "podman"]
    works, complaint = ask(*command, "info")
    if works or "mkdir " not in complaint:
        return command
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    usual = data / "containers/storage"
    # With no driver's name before the dot, the option is for whichever driver podman picks.
    images = [f"--storage-opt=.imagestore={usual}"] if usual.is_dir() else []
    return [*command, f"--root={_node_storage()}", *images]


def _node_storage() -> Path:
    folder = Path(tempfile.gettempdir(), f"stackgen-podman-{os.getuid()}-{os.uname().nodename}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        raise UnavailableError(f"{folder} is not this user's own folder; set TMPDIR to another")
    return folder
