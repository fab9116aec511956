"""Records all that a piece of work learns from the machine, so that it can be asked again.

Go's test cache works in this way. No list of inputs is kept by hand, so none can be forgotten.
Work that does what cannot be asked again, such as starting a program, is never reused.
"""

import grp
import hashlib
import os
import pwd
import stat
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any

from stackgen.support.files import read_file

Question = tuple[str, Any]
"""A key of `_ANSWERS`, with a path, a name or a number."""
Answers = dict[Question, object]

MAX_FILE_BYTES = 64 << 20
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_EFFECTS = ("os.", "shutil.", "tempfile.", "fcntl.")
_NO_EFFECT = ("os.walk", "os.putenv", "os.unsetenv", "os.getxattr", "os.listxattr")
_UNSEEN = (
    *("subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system", "os.chdir"),
    *("socket.connect", "socket.getaddrinfo"),
)
_HEARD = ("open", *_EFFECTS, *_UNSEEN)
_IMPORTING = "<frozen importlib"
_SAME_UNTIL_REBOOT = ("/proc/cpuinfo", os.devnull)


class _UnrepeatableError(Exception):
    """Reading this file would use it up, as with a pipe, or would take too long."""


def _summary(status: os.stat_result) -> tuple[int, ...]:
    """A folder's size and time change with files that the work did not ask for."""
    owner = (status.st_mode, status.st_uid, status.st_gid)
    if stat.S_ISDIR(status.st_mode):
        return *owner, status.st_ino
    return *owner, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _status(path: str) -> object:
    status = os.lstat(path)
    if not stat.S_ISLNK(status.st_mode):
        return _summary(status)
    return os.readlink(path), os.path.exists(path) and _summary(os.stat(path))


def _content(path: str) -> object:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        return "folder"
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
        raise _UnrepeatableError
    return hashlib.sha256(read_file(path)).digest(), status.st_mode


def _entries(path: str) -> object:
    """With the status of each, since `os.DirEntry.stat` cannot be watched."""
    with os.scandir(path) as entries:
        return {
            each.name: _status(each.path) if each.is_symlink() else _summary(each.stat())
            for each in entries
        }


_ANSWERS: dict[str, Callable[[Any], object]] = {
    "status": _status,
    "content": _content,
    "names": lambda path: sorted(os.listdir(path)),
    "entries": _entries,
    "access": lambda path: [os.access(path, mode) for mode in (os.R_OK, os.W_OK, os.X_OK)],
    "group": lambda name: tuple(grp.getgrnam(name)),
    "group id": lambda number: tuple(grp.getgrgid(number)),
    "user id": lambda number: tuple(pwd.getpwuid(number)),
}
_EVENTS = {"open": "content", "os.listdir": "names", "os.scandir": "entries"}
_WITHOUT_EVENTS = (
    (os, "stat", "status"),
    (os, "lstat", "status"),
    (os, "readlink", "status"),
    (os, "access", "access"),
    (grp, "getgrnam", "group"),
    (grp, "getgrgid", "group id"),
    (pwd, "getpwuid", "user id"),
)
"""Python raises no audit event for these functions, so they are wrapped while work is recorded."""


def answer(question: Question) -> object:
    kind, subject = question
    try:
        return _ANSWERS[kind](subject)
    except OSError as error:
        return error.errno
    except (KeyError, ValueError, _UnrepeatableError) as error:
        return type(error).__name__


def changes(answers: Answers) -> Iterator[tuple[Question, object]]:
    """Each question that has another answer now, with that answer."""
    for question, before in answers.items():
        if (now := answer(question)) != before:
            yield question, now


class Recording:
    """What one piece of work has asked so far."""

    def __init__(self) -> None:
        self.answers: Answers = {}
        self.is_complete = True
        """Whether the work would do the same again, for as long as the answers hold."""
        self.may_write = False

    def note(self, kind: str, subject: Any) -> None:
        if isinstance(subject, os.PathLike | bytes):
            subject = os.fsdecode(subject)
        # Content is checked each time, in case an edit is made now and undone before the next run.
        if kind != "content" and (kind, subject) in self.answers:
            return
        with unrecorded():
            now = answer((kind, subject))
        if self.answers.setdefault((kind, subject), now) != now or now == "_UnrepeatableError":
            self.is_complete = False

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_write = event == "open" and bool(arguments[2] & _WRITING)
        if event in _EVENTS and not is_write:
            path = "." if arguments[0] is None else arguments[0]
            # A descriptor was noted when it was opened.
            if not isinstance(path, int) and str(path) not in _SAME_UNTIL_REBOOT:
                self.note(_EVENTS[event], path)
        elif event not in _NO_EFFECT and not _is_within_import():
            self.is_complete &= self.may_write and not event.startswith(_UNSEEN)


_running: list[Recording] = []
_is_paused = ContextVar("is_paused", default=False)


@contextmanager
def recording() -> Iterator[Recording]:
    """Record what the block asks, in all threads. The code that it has loaded is an input too."""
    _listen()
    own = Recording()
    originals = [(module, name, getattr(module, name)) for module, name, _ in _WITHOUT_EVENTS]
    for module, name, kind in _WITHOUT_EVENTS:
        setattr(module, name, _watched(getattr(module, name), kind))
    _running.append(own)
    try:
        yield own
    finally:
        _running.remove(own)
        for module, name, function in originals:
            setattr(module, name, function)
        for loaded in list(sys.modules.values()):
            if file := getattr(loaded, "__dict__", {}).get("__file__"):
                own.note("status", file)


@contextmanager
def unrecorded() -> Iterator[None]:
    """For what has no part in the result."""
    token = _is_paused.set(True)
    try:
        yield
    finally:
        _is_paused.reset(token)


@contextmanager
def housekeeping() -> Iterator[None]:
    """For writes that need not be repeated: locks, and repairs of what the block has looked at."""
    for each in (own := list(_running)):
        each.may_write = True
    try:
        yield
    finally:
        for each in own:
            each.may_write = False


def _listeners() -> list[Recording]:
    return [] if _is_paused.get() else [each for each in _running if each.is_complete]


@cache
def _listen() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _running and event.startswith(_HEARD) and not _is_importing():
            for each in _listeners():
                each.hear(event, arguments)

    sys.addaudithook(hook)


def _is_importing() -> bool:
    """Whether the audit event came from Python's import system."""
    return sys._getframe(2).f_code.co_filename.startswith(_IMPORTING)


def _is_within_import() -> bool:
    """A library may set itself up as it is imported, as EasyBuild does by running `uname`."""
    frames = traceback.walk_stack(None)
    return any(frame.f_code.co_filename.startswith(_IMPORTING) for frame, _ in frames)


def _watched(function: Callable[..., Any], kind: str) -> Callable[..., Any]:
    @wraps(function)
    def watched(subject: Any, /, *arguments: Any, **options: Any) -> Any:
        for each in _listeners():
            if options.get("dir_fd") is not None:
                each.is_complete &= each.may_write
            elif not (isinstance(subject, int) and kind == "status"):
                each.note(kind, subject)
        return function(subject, *arguments, **options)

    # `shutil` looks functions up in these to learn what the platform can do.
    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if function in abilities:
            abilities.add(watched)
    return watched
