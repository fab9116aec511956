"""The options and the running output of the commands that download."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from stackgen.errors import InputError

if TYPE_CHECKING:
    from stackgen.sources import SourceRef, SourceResult

connections_option = click.option(
    "--connections",
    type=click.IntRange(1, 64),
    default=8,
    show_default=True,
    metavar="N",
    help="The most connections to one host.",
)
timeout_option = click.option(
    "--timeout",
    type=click.IntRange(1, 3600),
    default=15,
    show_default=True,
    metavar="SECONDS",
    help="How long a server may stay silent.",
)
strict_option = click.option(
    "--strict", is_flag=True, help="Fail on a source that has no checksum or commit."
)
prereleases_option = click.option(
    "--pre", "prereleases", is_flag=True, help="Count release candidates and the like as releases."
)


@contextmanager
def hiding_credentials() -> Iterator[None]:
    """A message about bad input quotes the line, which may hold a URL with a password."""
    from stackgen.sources import redact

    try:
        yield
    except InputError as error:
        raise InputError(*(redact(str(problem)) for problem in error.problems)) from None


@contextmanager
def counting(things: str) -> Iterator[Callable[[int, int], None]]:
    """A function that shows on a terminal how many of how many `things` are done."""
    try:
        yield lambda done, total: _show(f"{done} of {total} {things} done")
    finally:
        _show("")


def _show(status: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{status}", err=True, nl=False)


class FetchProgress:
    """Prints each result once those before it are in, and on a terminal a running count."""

    def __init__(self, refs: Sequence["SourceRef"], as_text: bool) -> None:
        self._total = len(refs)
        self._unprinted = deque(refs if as_text else ())
        self._results: dict[SourceRef, SourceResult] = {}
        self._count()

    def __call__(self, result: "SourceResult") -> None:
        from stackgen.sources import describe, with_line

        self._results[result.ref] = result
        _show("")
        while self._unprinted and self._unprinted[0] in self._results:
            click.echo(describe(with_line(self._results[self._unprinted.popleft()])))
        self._count()

    def _count(self) -> None:
        if len(self._results) < self._total:
            _show(f"{len(self._results)} of {self._total} sources done")
