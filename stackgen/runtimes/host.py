"""The runtime that is no container at all."""

import grp
import json
import os
import platform
import shlex
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from stackgen.runtimes.base import Runtime
from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.runtimes.environment import host_environment, named
from stackgen.support.processes import Launch, ask, supervise

_ENTER = Path(__file__).with_name("enter_script.py")
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev", "/proc", "/sys")
# Where accounts come straight from a directory server, a user with no network has no name.
_TRIAL = ("sh", "-c", '[ "$(id -un 2>&1)" = "$0" ]')


class HostRuntime(Runtime):
    """This machine with a clean environment; where namespaces allow, read-only and offline."""

    name = "host"
    isolated = False

    def __init__(self) -> None:
        super().__init__()
        # A minor update of the system leaves the installations usable; a major one may not.
        system = platform.freedesktop_os_release()
        major = system.get("VERSION_ID", "").partition(".")[0]
        self.image_id = f"host-{system['ID']}{major}-{platform.machine()}"

    def can_isolate(self, command: RuntimeCommand) -> bool:
        return _can_enter(_group_of(command), not command.network, command.confined)

    @contextmanager
    def _launch(self, command: RuntimeCommand, interactive: bool) -> Iterator[Launch]:
        env = host_environment(command.network) | dict(command.env)
        for name, value in named(command.pass_env).items():
            # A search path that the site passes on comes after stackgen's own.
            is_path = name.endswith("PATH") and name in command.env
            env[name] = f"{env[name]}:{value}" if is_path else value
        launch, group = Launch(command.argv, env, command.cwd), _group_of(command)
        offline, folders = not command.network, _folders(command) if command.confined else {}
        if not self.can_isolate(command):
            # Some centres allow a user's own mounts, and no network namespace.
            offline, folders = False, folders if _can_enter(group, False, bool(folders)) else {}
        if offline or folders or (group is not None and _can_enter(group, False, False)):
            with _entering(launch, group, offline, folders) as entered:
                yield entered
        else:
            yield launch


def _folders(command: RuntimeCommand) -> dict[str, bool]:
    """Whether each folder can be written. One that is not named is as the nearest above it."""
    home = [Mount(Path(each)) for each in [os.environ.get("HOME")] if each]
    shared = [Mount(Path(each), writable=True) for each in _SHARED_FOLDERS]
    mounts = (Mount(Path("/")), *home, *shared, *command.mounts)
    return {os.path.realpath(each.source): each.writable for each in mounts}


def _group_of(command: RuntimeCommand) -> int | None:
    """The group that the command's new files get, if that is not this user's primary one.

    It has to become the primary one. A user namespace knows no other, so programs that copy a
    file's group would fail, and EasyBuild refuses to install for a licence group otherwise.
    """
    status = command.cwd.stat()
    inherited = status.st_mode & stat.S_ISGID and status.st_gid != os.getegid()
    return status.st_gid if inherited else None


@cache
def _can_enter(group: int | None, offline: bool, confined: bool) -> bool:
    if group is None and not (offline or confined):
        return True
    folders = {"/": False, **dict.fromkeys(_SHARED_FOLDERS, True)} if confined else {}
    user = ask("sh", "-c", "id -un 2>&1")[1]
    trial = Launch([*_TRIAL, user], host_environment())
    # Supervised, it has no terminal on which `sg` could ask for the group's password.
    with _entering(trial, group, offline, folders) as launch, tempfile.TemporaryFile() as output:
        return bool(shutil.which(launch.argv[0])) and not supervise(launch, output)


@contextmanager
def _entering(
    launch: Launch, group: int | None, offline: bool, folders: Mapping[str, bool]
) -> Iterator[Launch]:
    limits = {"group": group, "offline": offline, "folders": folders}
    request = {"argv": launch.argv, "env": launch.env, **limits}
    with tempfile.NamedTemporaryFile("w", prefix="stackgen-", suffix=".json") as file:
        json.dump(request, file)
        file.flush()
        argv = [sys.executable, "-I", "-S", str(_ENTER), file.name]
        if group is not None and os.geteuid():
            argv = ["sg", _group_name(group), "-c", f"exec {shlex.join(argv)}"]
        yield Launch(argv, cwd=launch.cwd)


def _group_name(number: int) -> str:
    try:
        return grp.getgrgid(number).gr_name
    except KeyError:
        return str(number)
