"""Prints a command's last output again, where nothing that the command read has changed."""

import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from functools import wraps
from typing import Any, TextIO, cast

import click

from stackgen.caching.entries import CacheSlot
from stackgen.caching.inputs import recording
from stackgen.cli.options import AS_A_PROGRAM

_Output = list[tuple[bool, str]]
"""Each piece of text, after whether it went to standard error."""


class _Copying:
    """A stream that keeps a copy of what is written to it."""

    def __init__(self, stream: TextIO, output: _Output, is_error: bool) -> None:
        self._stream, self._output, self._is_error = stream, output, is_error

    def write(self, text: str) -> int:
        count = self._stream.write(text)
        self._output.append((self._is_error, text))
        return count

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def cache_slot(options: Mapping[str, object]) -> CacheSlot | None:
    """The running command's, for these options. A program that calls the command gets none."""
    context, streams = click.get_current_context(), (sys.stdout, sys.stderr)
    if context.obj is not AS_A_PROGRAM or not all(streams):  # A closed one is None.
        return None
    terminals = [each.isatty() for each in streams]
    return CacheSlot(context.command.name, sorted(options.items()), terminals)


def replayed(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that ends by exiting. One that fails with an error is run again."""

    @wraps(command)
    def run(*context: Any, **options: Any) -> None:
        if options.get("deep") or not (slot := cache_slot(options)):
            return command(*context, **options)
        if (entry := slot.read()) and entry.is_current():
            output, code = entry.open()
            for is_error, text in output:
                click.echo(text, nl=False, err=is_error)
            raise SystemExit(code)
        output, code = [], 0
        with (
            recording() as inputs,
            redirect_stdout(cast("TextIO", _Copying(sys.stdout, output, is_error=False))),
            redirect_stderr(cast("TextIO", _Copying(sys.stderr, output, is_error=True))),
        ):
            try:
                command(*context, **options)
            except click.exceptions.Exit as end:
                code = end.exit_code
            except SystemExit as end:
                code = end.code
        if inputs.is_complete:
            slot.write(inputs.answers, (output, code))
        raise SystemExit(code)

    return run
