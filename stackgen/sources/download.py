"""Reads a URL's bytes exactly as they are sent, and hashes them on the way."""

import hashlib
import os
import stat
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from stackgen.sources.archive import is_cut_off
from stackgen.sources.parallel import CONNECTIONS
from stackgen.sources.results import FetchError, SourceStatus
from stackgen.sources.retry import TIMEOUT, RetryBudget, TransientError
from stackgen.sources.urls import local_path, server_of
from stackgen.sources.web import HttpSession

T = TypeVar("T")

LARGEST_FILE = 64 << 30
LARGEST_PAGE = 16 << 20

_CHUNK = 1 << 20
_SLOWEST = 100
"""Bytes a second. A server that drips less than this for a whole time-out has stalled."""
_CHUNKS_IN_FLIGHT = 4


@dataclass(frozen=True)
class DownloadedFile:
    """What a URL gave."""

    url: str
    final_url: str
    sha256: str
    size: int
    content_type: str = ""
    framed: bool = True
    """False where only the connection's closing marked the end, so that a cut looks like one."""


@dataclass(frozen=True)
class WebPage:
    """A web page, and the URL that its links are relative to."""

    url: str
    text: str


@dataclass(frozen=True)
class _Body:
    read: Callable[[], bytes]
    final_url: str
    size: int | None
    content_type: str = ""
    framed: bool = True


class Downloader:
    """Fetches `http:`, `https:` and `file:` URLs. Threads may share one."""

    def __init__(self, connections: int = CONNECTIONS, timeout: float = TIMEOUT) -> None:
        self.connections = connections
        self.timeout = timeout
        self._session = HttpSession(connections, timeout)
        self._failing: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._session.close()

    def download(
        self,
        url: str,
        path: Path | None = None,
        *,
        expected: Collection[str] = (),
        keep_up_to: int = LARGEST_FILE,
        patience: RetryBudget | None = None,
    ) -> DownloadedFile:
        """Hash the file at `url`, and save it at `path` unless it has over `keep_up_to` bytes.

        A file with an `expected` checksum is known to be whole. Raises `FetchError` for the
        server's failures, and `OSError` for the disk's.
        """

        def attempt() -> DownloadedFile:
            with self._open(url) as body:
                sha256, size = _save(self._chunks(url, body), body.size, path, keep_up_to)
            in_doubt = not body.framed and sha256 not in expected
            if in_doubt and path and path.exists() and is_cut_off(path):
                raise TransientError(url, "the download was cut off")
            return DownloadedFile(url, body.final_url, sha256, size, body.content_type, body.framed)

        return self._retry(url, attempt, patience or RetryBudget())

    def page(self, url: str) -> WebPage:
        """The text at `url`, such as an index of downloads."""

        def attempt() -> WebPage:
            with self._open(url, decode=True) as body:
                data = b"".join(self._chunks(url, body, LARGEST_PAGE))
            return WebPage(body.final_url, data.decode(errors="replace"))

        return self._retry(url, attempt, RetryBudget())

    def turn(self, url: str) -> threading.Semaphore:
        """What to hold while talking to the URL's host, by any protocol."""
        return self._session.turn(url)

    def _retry(self, url: str, attempt: Callable[[], T], patience: RetryBudget) -> T:
        """Retry, unless the server is down: its hundreds of sources should not each wait."""
        server = server_of(url)

        def watched() -> T:
            try:
                return attempt()
            except TransientError as error:
                if server in self._failing and not error.answered:
                    raise FetchError(error.status, url, error.detail) from None
                raise

        try:
            result = patience.retry(watched)
        except TransientError as error:
            if not error.answered:
                self._failing.add(server)
            raise
        self._failing.discard(server)
        return result

    @contextmanager
    def _open(self, url: str, decode: bool = False) -> Iterator[_Body]:
        scheme = url.partition(":")[0].lower()
        if scheme == "file":
            with _open_file(url) as body:
                yield body
        elif scheme in ("http", "https"):
            with self._session.open(url) as (final_url, response):
                raw = response.raw
                yield _Body(
                    partial(raw.read1, _CHUNK, decode_content=decode),
                    final_url,
                    raw.length_remaining,
                    response.headers.get("Content-Type", ""),
                    framed=raw.chunked or raw.length_remaining is not None,
                )
        else:
            detail = "only https:, http: and file: URLs can be checked; use or add an https one"
            raise FetchError(SourceStatus.UNREACHABLE, url, detail)

    def _chunks(self, url: str, body: _Body, limit: int = LARGEST_FILE) -> Iterator[bytes]:
        size, since, size_then = 0, time.monotonic(), 0
        while (body.size or 0) <= limit and size <= limit:
            if not (chunk := body.read()):
                return
            size += len(chunk)
            if (waited := time.monotonic() - since) > self.timeout:
                if size - size_then < _SLOWEST * waited:
                    raise TransientError(url, f"slower than {_SLOWEST} B/s", stalled=waited)
                since, size_then = time.monotonic(), size
            yield chunk
        raise FetchError(SourceStatus.UNREACHABLE, url, f"past the limit of {limit >> 20:,} MiB")


@contextmanager
def _open_file(url: str) -> Iterator[_Body]:
    with ExitStack() as stack:
        try:
            status = local_path(url).stat()
            if not stat.S_ISREG(status.st_mode):
                raise FetchError(SourceStatus.MISSING, url, "not a regular file")
            file = stack.enter_context(local_path(url).open("rb", buffering=0))
        except PermissionError:
            raise FetchError(SourceStatus.REFUSED, url, "permission denied") from None
        except (OSError, ValueError):
            raise FetchError(SourceStatus.MISSING, url, "no such file") from None
        yield _Body(partial(file.read, _CHUNK), url, status.st_size)


def _save(
    chunks: Iterator[bytes], announced: int | None, path: Path | None, keep_up_to: int
) -> tuple[str, int]:
    """The checksum and size of `chunks`. Past the first few, hashing has a core of its own."""
    digest, size = hashlib.sha256(), 0
    hashing: deque[Future[None]] = deque()
    with ExitStack() as stack:
        hasher = stack.enter_context(ThreadPoolExecutor(1))
        file = stack.enter_context(path.open("wb")) if path else None
        for chunk in chunks:
            size += len(chunk)
            if size <= _CHUNK:
                digest.update(chunk)
            else:
                hashing.append(hasher.submit(digest.update, chunk))
                if len(hashing) > _CHUNKS_IN_FLIGHT:
                    hashing.popleft().result()
            if file and max(size, announced or 0) > keep_up_to:
                file.close()
                os.unlink(file.name)
                file = None
            if file:
                file.write(chunk)
    return digest.hexdigest(), size
