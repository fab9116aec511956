"""When to try again, and for how long."""

from collections.abc import Callable, Iterator, Sequence
from time import sleep
from typing import TypeVar

from stackgen.sources.results import FetchError, SourceStatus

T = TypeVar("T")

TIMEOUT = 15.0
"""Seconds of silence after which a server counts as stalled."""
PATIENCE = 30.0
"""Seconds that the retries of one source may wait in all, over all of its URLs."""

_BACKOFF = (0.25, 0.75, 2.0)
_MOST_RETRIES = 10


class TransientError(FetchError):
    """A failure that may pass."""

    def __init__(
        self,
        url: str,
        detail: str,
        *,
        answered: bool = True,
        retry_after: float | None = None,
        stalled: float = 0,
    ) -> None:
        super().__init__(SourceStatus.UNREACHABLE, url, detail)
        self.answered = answered
        """False where the server said nothing at all."""
        self.retry_after = retry_after
        """The pause that the server asked for."""
        self.stalled = stalled
        """The time that was lost waiting for it."""


class RetryBudget:
    """One source's allowance of waiting. A retry that stalls counts as waiting."""

    def __init__(self, seconds: float = PATIENCE) -> None:
        self.left = seconds
        self._has_alternative = False

    def in_turn(self, urls: Sequence[str]) -> Iterator[str]:
        """The source's URLs. One that stalls is not retried while another is yet to be tried."""
        for number, url in enumerate(urls, 1):
            self._has_alternative = number < len(urls)
            yield url

    def retry(self, attempt: Callable[[], T]) -> T:
        """The result of `attempt`, which is repeated while that seems worth the wait."""
        retries = 0
        while True:
            try:
                return attempt()
            except TransientError as error:
                self.left -= error.stalled if retries else 0
                pause = self._pause(error, retries)
            self.left -= pause
            retries += 1
            sleep(pause)

    def _pause(self, error: TransientError, retries: int) -> float:
        if error.retry_after is not None and retries < _MOST_RETRIES:
            if error.retry_after > self.left:
                detail = f"{error.detail}; the server asks for a wait of {error.retry_after:.0f} s"
                raise FetchError(error.status, error.url, detail) from None
            return error.retry_after
        if error.stalled and self._has_alternative:
            raise error
        # A server that stalled once is likely to cost as much again.
        if retries >= len(_BACKOFF) or _BACKOFF[retries] + error.stalled > self.left:
            raise error
        return _BACKOFF[retries]
