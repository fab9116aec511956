"""Texts in `bin` that fail when they are started, although no interpreter is missing."""

import os
import re
from collections.abc import Iterator

from stackgen.building.inspection.files import COMMAND
from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject

_SHELL = re.compile(r"#!.*\b(ba|da|k|z|t?c|fi)?sh\b")
_LANGUAGE = re.compile(r"#!.*\b(python[\d.]*|perl|ruby|Rscript|node|lua|julia)\b")
_LATE_START = re.compile(r"[\ufeff\s]+(#!.*)")
# What a file does that is read with `source`.
_CHANGES_THE_SHELL = re.compile(
    r"\b(export|setenv|set|unset|alias|source|return|function|module|complete|eval|cd|ulimit)\b"
    r"|\w=|\(\s*\)|(^|\s)\.\s"
)
_EXEC = re.compile(r"^exec\s+[^\s\d<>]", re.MULTILINE)
_PREPARES = re.compile(r"\s*(#.*|set -\w+|(export +)?\w+=(\"[^\"`(]*\"|[^\s\"'`(;]*))?\s*")
_STARTS = re.compile(r"""(?:exec +)?(["']?)(/[\w./+@-]+)\1( +[^|&;]*)?""")


def check_commands(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    files, wrapped = subject.files, {}
    has_commands = any(map(COMMAND.fullmatch, [*files.executable, *files.links]))
    for name in filter(COMMAND.fullmatch, files.texts):
        text, suffix = subject.text(name), os.path.splitext(name)[1]
        if name not in files.executable:
            # Beside other commands, a file with a suffix is often a module or a copy.
            is_command = not suffix or (suffix in (".py", ".pl", ".sh") and not has_commands)
            if is_command and _is_program(text) and not _is_used_by_others(subject, name):
                yield InspectionFinding("cannot-start", name, "it is not executable")
        elif not (text or "." in name):
            yield InspectionFinding("cannot-start", name, "it is empty")
        elif (late := _LATE_START.match(text)) and _LANGUAGE.match(late[1]):
            # The shell gets the file then, and some scripts tell it to start their interpreter.
            if not re.search(r"\bexec\b.*\$\{?0", text):
                detail = "a blank or a byte order mark comes before its #! line"
                yield InspectionFinding("cannot-start", name, detail)
        elif _SHELL.match(text) and subject.holds(program := _wrapped(text)):
            wrapped[name] = program
    absent = subject.session.absent(wrapped.values())
    for name, program in wrapped.items():
        if program in absent:
            yield InspectionFinding(
                "cannot-start", name, f"it starts {program}, which does not exist"
            )


def _is_program(text: str) -> bool:
    if _SHELL.match(text):
        return bool(_EXEC.search(text)) or not _CHANGES_THE_SHELL.search(text)
    return bool(_LANGUAGE.match(text))


def _is_used_by_others(subject: InspectionSubject, name: str) -> bool:
    """Whether a program names it, and so may read it or give it to its interpreter."""
    others = (each for each in subject.files.executable if COMMAND.fullmatch(each))
    return any(subject.mentioning(f"/{os.path.basename(name)}", others))


def _wrapped(text: str) -> str:
    """The program that a shell script starts, if it does nothing else but set variables."""
    lines = [line for line in text.split("\n") if not _PREPARES.fullmatch(line)]
    start = _STARTS.fullmatch(lines[0]) if len(lines) == 1 else None
    return start[2] if start else ""
