"""Works on many URLs at once, without crowding a host or letting a slow one hold up the rest."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from queue import SimpleQueue
from typing import TypeVar

from stackgen.sources.refs import SourceRef
from stackgen.sources.results import SourceResult
from stackgen.sources.urls import host_of

T = TypeVar("T")
R = TypeVar("R")

CONNECTIONS = 8
"""How many connections one host gets at a time."""

_THREADS = 64


def by_host(
    items: Iterable[T],
    url_of: Callable[[T], str],
    work: Callable[[T], R],
    connections: int = CONNECTIONS,
) -> Iterator[tuple[T, R]]:
    """Each item with what `work` made of it, in the order in which they finish."""
    waiting: dict[str, deque[T]] = defaultdict(deque)
    for item in items:
        waiting[host_of(url_of(item))].append(item)
    count = sum(map(len, waiting.values()))
    # A lane is the right to one connection to one host. Every host gets its first lane early.
    lanes = deque(
        queue for lane in range(connections) for queue in waiting.values() if len(queue) > lane
    )
    finished: SimpleQueue[tuple[T, R] | BaseException] = SimpleQueue()

    def serve() -> None:
        for queue in _drain(lanes):
            for item in _drain(queue):
                try:
                    finished.put((item, work(item)))
                except BaseException as error:
                    finished.put(error)

    # Daemons, so that Ctrl-C does not wait for a long download.
    for _ in range(min(len(lanes), max(_THREADS, connections))):
        threading.Thread(target=serve, daemon=True).start()
    try:
        for _ in range(count):
            outcome = finished.get()
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome
    finally:
        for queue in waiting.values():
            queue.clear()


def each_source(
    refs: Sequence[SourceRef],
    work: Callable[[list[SourceRef]], SourceResult],
    connections: int,
    on_result: Callable[[SourceResult], None],
    apart: Callable[[SourceRef], object] = lambda ref: None,
) -> list[SourceResult]:
    """A result for each source. Those of one file, as a monorepo's are, go to `work` together.

    Sources for which `apart` gives different values are not of one file.
    """
    groups: dict[object, list[SourceRef]] = defaultdict(list)
    for ref in refs:
        groups[ref.urls, ref.sha256, ref.alternatives, ref.content, ref.git, apart(ref)].append(ref)
    results = {}
    # The downloader limits the connections. Spare lanes keep them busy while others use the disk.
    lanes = 2 * connections
    for group, result in by_host(groups.values(), lambda group: group[0].url, work, lanes):
        for ref in group:
            results[ref] = replace(result, ref=ref)
            on_result(results[ref])
    return [results[ref] for ref in refs]


def _drain(queue: deque[T]) -> Iterator[T]:
    while True:
        try:
            yield queue.popleft()
        except IndexError:
            return
