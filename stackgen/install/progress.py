"""A live view of a run, for a terminal."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stackgen.building.diagnosis import read_log
from stackgen.install.results import Result
from stackgen.install.schedule import RunObserver

_STEP = re.compile(r"^== ([a-z &]+)\.\.\.|Executing phase: '(\w+)'|^\[ *(\d+%)\]", re.MULTILINE)
_RECENT_BYTES = 32 << 10
_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}


@contextmanager
def live_progress() -> Iterator[RunObserver]:
    """Show each running task on standard error, if that is a terminal; or else log it."""
    if not sys.stderr.isatty():
        yield RunObserver()
        return

    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    console, spinner = Console(stderr=True, highlight=False), Spinner("dots")
    running: dict[str, tuple[str, Path | None, float]] = {}

    class ProgressDisplay(RunObserver):
        def started(self, task: str, activity: str, log: Path | None = None) -> None:
            running[task] = (activity, log, time.monotonic())

        def ended(self, task: str, result: Result | None = None) -> None:
            running.pop(task, None)
            if result and not result.reused:
                console.print(Text.assemble((result.status, _COLOURS[result.status]), " ", task))

    def table() -> Table:
        rows = Table.grid(padding=(0, 2))
        for task, (activity, log, since) in running.copy().items():
            minutes, seconds = divmod(int(time.monotonic() - since), 60)
            rows.add_row(spinner, Text(task), f"{minutes}:{seconds:02}", _step(log) or activity)
        return rows

    with Live(get_renderable=table, console=console, transient=True, redirect_stdout=False):
        yield ProgressDisplay()


def _step(log: Path | None) -> str:
    """The last step that the tool has announced."""
    with suppress(OSError):
        if log and (steps := _STEP.findall(read_log(log, _RECENT_BYTES))):
            return "".join(steps[-1])
    return ""
