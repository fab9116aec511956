"""Whether scripts can start."""

import os
import platform
import re
from collections.abc import Iterator

from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject

_LINE_BYTES = 4096
# Users of these shells read such a file with `source`, and nobody else needs it.
_FOR_ANOTHER_SHELL = (".csh", ".tcsh", ".zsh", ".ksh", ".fish", ".ps1", ".nu")
_IN_EVERY_SYSTEM = {"/bin/sh", "/bin/bash", "/usr/bin/env", "sh", "bash"}
# pip and Spack move an interpreter whose path is too long to the second line.
_SECOND_LINE = re.compile(r"""(?:'''exec' "?|#! ?)(/[^\s"]+)""")
_PYTHON = re.compile(r"(.*/)?python[\d.]*")
_PYTHON_2 = re.compile(r"""^[ \t]*(print +["'\w>]|except +[\w.]+ *, *\w+ *:)""", re.MULTILINE)
# An item is a Python, a line break and a script, which is compiled and not run.
_COMPILE = """"${item%%$'\n'*}" -c 'import sys
try: compile(open(sys.argv[1], "rb").read(), "", "exec")
except SyntaxError as error: print("line=%d" % error.lineno)' "${item#*$'\n'}\""""


def check_scripts(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    limit = _interpreter_line_limit()
    needs: list[tuple[str, str]] = []
    for name in sorted(subject.files.scripts & subject.files.executable):
        with open(f"{subject.folder}/{name}", "rb") as file:
            first, second = (file.readline(_LINE_BYTES).rstrip(b" \t\n") for _ in range(2))
        programs = _interpreters(os.fsdecode(first), os.fsdecode(second))
        if len(first) > limit:
            detail = f"its #! line has {len(first)} bytes, and the kernel reads only {limit}"
            yield InspectionFinding("cannot-start", name, detail)
        elif private := next(filter(subject.is_private, programs), None):
            detail = f"its #! line names {private}, which users will not have"
            yield InspectionFinding("cannot-start", name, detail)
        elif not name.endswith(_FOR_ANOTHER_SHELL):
            needs += [(name, each) for each in programs if each not in _IN_EVERY_SYSTEM]
    # Elsewhere, a package has many scripts that it only imports, or that few users need.
    needs = [(name, program) for name, program in needs if name in subject.files.commands]
    absent = subject.session.absent(each for _, each in needs if each.startswith("/"))
    searched = (each for _, each in needs if not each.startswith("/"))
    found = subject.session.ask('type -P -- "$item"', searched)
    for name, program in needs:
        if program in absent or not found.get(program, True):
            detail = f"its #! line names {program}, which is not found with only its module loaded"
            yield InspectionFinding("cannot-start", name, detail)
    yield from _for_python_2(subject, [each for each in needs if _PYTHON.fullmatch(each[1])])


def _for_python_2(
    subject: InspectionSubject, scripts: list[tuple[str, str]]
) -> Iterator[InspectionFinding]:
    """Each script that looks like Python 2 is shown to its own interpreter."""
    items = {
        f"{python}\n{subject.path(name)}": (name, python)
        for name, python in scripts
        if _PYTHON_2.search(subject.text(name))
    }
    for item, answer in subject.session.ask(_COMPILE, items).items():
        if error := re.search(r"^line=(\d+)$", answer, re.MULTILINE):
            name, python = items[item]
            yield InspectionFinding(
                "cannot-start", name, f"{python} finds a syntax error", int(error[1])
            )


def _interpreter_line_limit() -> int:
    """The longest `#!` line that this kernel reads whole."""
    release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    return 255 if release >= (5, 1) else 127


def _interpreters(first: str, second: str) -> list[str]:
    """The programs that a script's first lines start. A carriage return is part of a name."""
    words = re.findall(r"[^ \t]+", first[2:])
    programs = words[:1]
    if words and os.path.basename(words[0]) == "env":
        if len(words) == 2 or words[1:2] == ["-S"]:
            programs += [word for word in words[1:] if word[0] != "-" and "=" not in word][:1]
        elif len(words) > 2:
            programs.append(" ".join(words[1:]))  # The kernel passes all of it as one argument.
    elif words[:1] == ["/bin/sh"] and (moved := _SECOND_LINE.match(second)):
        programs.append(moved[1])
    return programs
