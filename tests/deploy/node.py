"""A machine for one test: namespaces with no network, and accounts of its own.

`alice` and `bob` are admins, in the group `apps`. `carol` is a plain user.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import stackgen
from tests.helpers.tools import PATH

USERS = {"alice": 61001, "bob": 61002, "carol": 61003}
APPS = 61000
_PATIENCE_SECONDS = 900


def wait_until(condition):
    """The condition's first true value. The limit is there only so that no test hangs."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


class Node:
    """Its folder is shared with the test, and every user can enter it."""

    def __init__(self, folder):
        if os.geteuid() or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode:
            pytest.skip("acting as several users needs root, and namespaces")
        self.folder = folder
        self._started = []
        for user, number in USERS.items():
            self.home(user).mkdir(parents=True, mode=0o700)
            os.chown(self.home(user), number, number)
        script = "\n".join([*self._accounts(), *self._python(), "echo ready; exec cat"])
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--mount", "sh", "-ec", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"ready\n"

    def home(self, user):
        return self.folder / "home" / user

    def start(self, user, *argv, env=None, cwd="/", output=subprocess.PIPE):
        """Start a program, in a process group of its own."""
        enter = ["nsenter", f"--target={self._holder.pid}", "--net", "--mount"]
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups"]
        afresh = ["env", "--ignore-environment", "--default-signal", f"--chdir={cwd}"]
        basics = {"PATH": PATH, "LANG": "C.UTF-8", "USER": user, "HOME": self.home(user)}
        variables = [f"{name}={value}" for name, value in (basics | (env or {})).items()]
        process = subprocess.Popen(
            [*enter, *become, *afresh, *variables, *map(str, argv)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            text=True,
            start_new_session=True,
            umask=0o022,
        )
        self._started.append(process)
        return process

    def run(self, user, *argv, code=0, **how):
        return finish(self.start(user, *argv, **how), code)

    def close(self):
        for process in reversed(self._started):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        self._holder.communicate()

    def _accounts(self):
        lines = {
            "passwd": [f"{u}:x:{n}:{n}::{self.home(u)}:/bin/bash" for u, n in USERS.items()],
            "group": [f"apps:x:{APPS}:alice,bob", *(f"{u}:x:{n}:" for u, n in USERS.items())],
        }
        for name, more in lines.items():
            copy = shutil.copy(f"/etc/{name}", self.folder)
            with open(copy, "a") as file:
                file.write("\n".join([*more, ""]))
            yield shlex.join(["mount", "--bind", copy, f"/etc/{name}"])

    def _python(self):
        """This Python may be in root's home. The node gets an empty home with only that in it."""
        needed = {sys.base_prefix, sys.prefix, Path(stackgen.__file__).parent.parent}
        hidden = {}
        for path in sorted(Path(each).resolve() for each in needed):
            way = reversed(path.parents)
            if closed := next((each for each in way if not each.stat().st_mode & 0o001), None):
                hidden.setdefault(closed, []).append(path)
        for number, (closed, paths) in enumerate(hidden.items()):
            stand_in = self.folder / f"stand-in-{number}"
            for path in paths:
                (target := stand_in / path.relative_to(closed)).mkdir(parents=True, exist_ok=True)
                yield shlex.join(["mount", "--bind", "-o", "ro", str(path), str(target)])
            yield shlex.join(["mount", "--rbind", str(stand_in), str(closed)])


def finish(process, code=0):
    """Wait for a program, which must end with `code` (any, for None) and show no traceback."""
    out, err = process.communicate(timeout=_PATIENCE_SECONDS)
    assert code in (None, process.returncode), f"exit {process.returncode}\n{out}\n{err}"
    assert "\nTraceback" not in f"\n{err}", err
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)
