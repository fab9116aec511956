"""Runs a script inside a tool's own Python, with a JSON request and a JSON answer.

Such a script imports nothing of stackgen's, and must stay valid in Python 3.6.
"""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stackgen.errors import StackgenError
from stackgen.support.processes import run

_LAST_LINES = 25


class ToolError(StackgenError):
    """The tool ran, and refused."""


def run_tool(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> None:
    if (done := run(command, env=env)).returncode:
        lines = (done.stdout + done.stderr).decode(errors="replace").strip().splitlines()
        raise ToolError("\n    ".join(lines[-_LAST_LINES:]))


def run_script(
    command: Sequence[str | Path], request: object, env: Mapping[str, str] | None = None
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "request.json").write_text(json.dumps(request))
        run_tool([*command, scratch], env)
        answers: dict[str, Any] = json.loads(Path(scratch, "answer.json").read_bytes())
        return answers
