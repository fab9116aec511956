"""A second process that works ahead of a long loop."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from typing import BinaryIO, NoReturn, TypeVar

FEWEST_ITEMS = 200
"""For fewer, there is too little to gain."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_allowed = ContextVar("allowed", default=False)


@contextmanager
def second_process_allowed() -> Iterator[None]:
    """For the command line. A library call must not fork its caller's program."""
    token = _allowed.set(True)
    try:
        yield
    finally:
        _allowed.reset(token)


def map_ahead(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
    """As `map`, but a copy of this process may do the work while the caller uses the results.

    So `work` must write nothing, and its caller must not count on what it keeps in memory. Whatever
    the copy leaves undone is done here, which is also where an error is raised.
    """
    done = 0
    if len(items) >= FEWEST_ITEMS and _may_fork():
        # Login nodes limit the number of processes, and kill those that are too large.
        with (
            suppress(OSError, EOFError, pickle.UnpicklingError),
            closing(_from_copy(work, items)) as results,
        ):
            for result in results:
                done += 1
                yield result
    yield from map(work, items[done:])


def _may_fork() -> bool:
    # A lock that another thread holds would stay locked in the copy.
    return _allowed.get() and threading.active_count() == 1 and len(os.sched_getaffinity(0)) > 1


def _from_copy(
    work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Generator[_Result, None, None]:
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb") as sink:
        if not (child := os.fork()):
            source.close()
            _send(map(work, items), sink)
        try:
            sink.close()
            for _ in items:
                yield pickle.load(source)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _send(results: Iterator[object], sink: BinaryIO) -> NoReturn:
    """If the reader is killed, the next write fails and ends this process too."""
    try:
        for result in results:
            pickle.dump(result, sink)
            sink.flush()
    finally:
        os._exit(0)
