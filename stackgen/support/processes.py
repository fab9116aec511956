"""Child processes that never outlive stackgen, however it ends."""

import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import IO

from stackgen.errors import StackgenError

# The janitor waits on a pipe. A line means that the child ended by itself; the end of the file,
# which the kernel sends even after `kill -9`, means that the child has to be stopped.
# Its session is stopped with it, since Spack 1.2 and `timeout` start process groups of their own.
_JANITOR = """
read -r _ && exit
session=$1; shift
signal() {
    groups=" $session " sent=false
    for file in /proc/[0-9]*/stat; do
        read -r fields < "$file" && set -- "$1" ${fields##*) } && [ "$5" = "$session" ] &&
            case $groups in *" $4 "*) ;; *) groups="$groups$4 " ;; esac
    done
    for group in $groups; do kill "$1" "-$group" && sent=true; done
    $sent
}
signal -TERM
for _ in 1 2 3 4 5 6 7 8 9 10; do signal -0 || break; sleep 0.3; done
signal -KILL
exec "$@"
"""
_POLL_SECONDS = 0.2


class TimedOutError(StackgenError):
    """A command was stopped because it ran past its limit."""


@dataclass(frozen=True)
class Launch:
    """A process to start on this machine, and how to tidy up if it has to be killed."""

    argv: Sequence[str]
    env: Mapping[str, str] | None = None
    cwd: Path | None = None
    cleanup: Sequence[str] = ()


def supervise(
    launch: Launch, output: IO[bytes], timeout: float | None = None, cancelled: Event | None = None
) -> int:
    """Run to the end and return the exit code, or stop the whole session and raise."""
    deadline = time.monotonic() + timeout if timeout else None
    child = subprocess.Popen(
        launch.argv,
        env=launch.env,
        cwd=launch.cwd,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, "janitor", str(child.pid), *launch.cleanup],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert janitor.stdin
    # `wait` with a timeout polls, and would see the end up to 50 ms late.
    waiter = Thread(target=child.wait, daemon=True)
    try:
        waiter.start()
        while not _ends_soon(waiter):
            if cancelled and cancelled.is_set():
                raise KeyboardInterrupt
            if deadline and time.monotonic() > deadline:
                raise TimedOutError(f"stopped after {timeout:g} s")
        janitor.stdin.write(b"done\n")
        return child.returncode
    finally:
        janitor.stdin.close()
        child.wait()
        janitor.wait()


def _ends_soon(waiter: Thread) -> bool:
    waiter.join(_POLL_SECONDS)
    return not waiter.is_alive()


def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run a short command on this machine and keep its output, whatever its exit code."""
    return subprocess.run(
        argv, cwd=cwd, env=env, input=stdin, capture_output=True, timeout=timeout, check=False
    )


def ask(
    *argv: str | Path, timeout: float | None = 60, env: Mapping[str, str] | None = None
) -> tuple[bool, str]:
    """Whether a short command succeeds, with its answer or else its complaint."""
    try:
        done = run(argv, env=env, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    output = (done.stderr or done.stdout) if done.returncode else done.stdout
    return not done.returncode, output.decode(errors="replace").strip()
