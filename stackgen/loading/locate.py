"""Finds the line that a problem is on. Lines are looked up only when something is wrong."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from stackgen.errors import InputError, Problem
from stackgen.loading.document import LOADER, NO_BREAK_SPACE, RETYPE_SPACES


def locate(problems: Iterable[Problem]) -> list[Problem]:
    """The problems, each with its line where it names a recipe or a site that has been read."""
    sources: dict[str, tuple[Any, list[bytes]]] = {}
    located = []
    for problem in problems:
        if problem.file and not problem.line and problem.file.endswith((".yaml", ".yml")):
            if problem.file not in sources:
                sources[problem.file] = _compose(Path(problem.file))
            problem = _with_line(problem, *sources[problem.file])
        located.append(problem)
    return located


def error_in(content: bytes, file: str, problems: Iterable[Problem]) -> InputError:
    """An error with the problems of one document that is at hand, in the order of its lines."""
    root, lines = next(yaml.compose_all(content, LOADER), None), content.splitlines()
    located = (_with_line(replace(each, file=file), root, lines) for each in problems)
    return InputError(*sorted(located, key=lambda problem: problem.line))


def _compose(path: Path) -> tuple[Any, list[bytes]]:
    try:
        content = path.read_bytes()
        return next(yaml.compose_all(content, LOADER), None), content.splitlines()
    except (OSError, yaml.YAMLError):
        return None, []


def _with_line(problem: Problem, node: Any, lines: list[bytes]) -> Problem:
    if node is None or not problem.path:
        return replace(problem, line=1)
    row = node.start_mark.line
    typed: list[str | int] = []
    for key in problem.path:
        # A shorthand leaves levels out, so a step that the file does not have is passed over.
        if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            row = node.start_mark.line
        elif isinstance(node, yaml.MappingNode) and isinstance(key, str):
            found = [pair for pair in node.value if str(pair[0].value).lower() == key.lower()]
            if not found:
                continue
            name, node = min(found, key=lambda pair: pair[0].value != key)
            row = name.start_mark.line
        else:
            continue
        typed.append(key)
    line = lines[row].decode(errors="replace") if row < len(lines) else ""
    if NO_BREAK_SPACE in line.partition(" #")[0]:
        problem = replace(problem, remedy=RETYPE_SPACES)
    excerpt = line.strip()[:200]
    printable = excerpt if excerpt.isprintable() else ""
    return replace(problem, path=tuple(typed), line=row + 1, excerpt=printable)
