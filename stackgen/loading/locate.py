"""Finds the line that a problem is on. Lines are looked up only when something is wrong."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml

from stackgen.errors import InputError, Problem
from stackgen.loading.document import LOADER, NO_BREAK_SPACE, RETYPE_SPACES, parse_document
from stackgen.loading.layers import SiteLayers


def locate(problems: Iterable[Problem], texts: Mapping[str, bytes] | None = None) -> list[Problem]:
    """The problems, each with its line where it names a recipe or a site that has been read.

    One in a key that a site has from a file that it extends moves to that file. `texts` holds the
    content of files that are not to be read from disk.
    """
    given = texts or {}

    @cache
    def content(file: str) -> bytes:
        try:
            return given[file] if file in given else Path(file).read_bytes()
        except OSError:
            return b""

    layers_of = cache(lambda file: _layers(content(file), file))
    source_of = cache(lambda file: _compose(content(file)))
    located = []
    for problem in problems:
        is_ours = problem.file in given or problem.file.endswith((".yaml", ".yml"))
        if is_ours and not problem.line:
            if layers := layers_of(problem.file):
                file, path = layers.origin(problem.path)
                problem = replace(problem, file=file, path=path)
            problem = _with_line(problem, *source_of(problem.file))
        located.append(problem)
    return located


def error_in(content: bytes, file: str, problems: Iterable[Problem]) -> InputError:
    """An error with the problems of one document that is at hand, in the order of its lines."""
    root, lines = _compose(content)
    located = (_with_line(replace(each, file=file), root, lines) for each in problems)
    return InputError(*sorted(located, key=lambda problem: problem.line))


def _layers(content: bytes, file: str) -> SiteLayers | None:
    if re.search(rb"\b(extends|include)\W*:", content):
        with suppress(InputError):
            return SiteLayers.of(parse_document(content, file), file)
    return None


def _compose(content: bytes) -> tuple[Any, list[bytes]]:
    try:
        return next(yaml.compose_all(content, LOADER), None), content.splitlines()
    except yaml.YAMLError:
        return None, []


@lru_cache(maxsize=64)
def _pairs(mapping: yaml.MappingNode) -> dict[str, list[Any]]:
    """A mapping's keys and values by the key in lower case, since many problems may be in it."""
    pairs: dict[str, list[Any]] = {}
    for pair in mapping.value:
        pairs.setdefault(str(pair[0].value).lower(), []).append(pair)
    return pairs


def _entry_with(entries: Any, dependency: int) -> int:
    """One entry of `dependencies` can list several specs, which the model counts singly."""
    for index, entry in enumerate(entries.value if isinstance(entries, yaml.SequenceNode) else ()):
        specs = _pairs(entry).get("spec") if isinstance(entry, yaml.MappingNode) else None
        is_group = specs and isinstance(specs[0][1], yaml.SequenceNode)
        dependency -= len(specs[0][1].value) or 1 if specs and is_group else 1
        if dependency < 0:
            return index
    return dependency


def _with_line(problem: Problem, node: Any, lines: list[bytes]) -> Problem:
    if node is None or not problem.path:
        return replace(problem, line=1)
    row = node.start_mark.line
    typed: list[str | int] = []
    for key in problem.path:
        if typed == ["dependencies"] and isinstance(key, int):
            key = _entry_with(node, key)
        # A shorthand leaves levels out, so a step that the file does not have is passed over.
        if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            row = node.start_mark.line
        elif isinstance(node, yaml.MappingNode) and isinstance(key, str):
            if not (found := _pairs(node).get(key.lower())):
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
