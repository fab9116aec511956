"""The options and the running output that `verify` and `mirror` share."""

import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from stackgen.errors import InputError

if TYPE_CHECKING:
    from stackgen.sources import Result, SourceRef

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


@contextmanager
def hiding_credentials() -> Iterator[None]:
    """A message about bad input quotes the line, which may hold a URL with a password."""
    from stackgen.sources import redact

    try:
        yield
    except InputError as error:
        raise InputError(*(redact(str(problem)) for problem in error.problems)) from None


class Progress:
    """Prints each result once those before it are in, and on a terminal a running count."""

    def __init__(self, refs: Sequence["SourceRef"], as_text: bool) -> None:
        self._total = len(refs)
        self._unprinted = deque(refs if as_text else ())
        self._results: dict[SourceRef, Result] = {}
        self._count()

    def __call__(self, result: "Result") -> None:
        from stackgen.sources import describe, with_line

        self._results[result.ref] = result
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)
        while self._unprinted and self._unprinted[0] in self._results:
            click.echo(describe(with_line(self._results[self._unprinted.popleft()])))
        self._count()

    def _count(self) -> None:
        if sys.stderr.isatty() and len(self._results) < self._total:
            click.echo(f"{len(self._results)} of {self._total} sources done", err=True, nl=False)
