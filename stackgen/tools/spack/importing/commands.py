"""Spells what a package's methods do as shell commands."""

import posixpath
import re
from dataclasses import dataclass
from typing import Any

from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.spack.importing.actions import (
    COPY,
    COPY_TREE,
    LINK,
    FileChange,
    ProgramArgument,
    ProgramRun,
)
from stackgen.tools.spack.importing.branching import Guard
from stackgen.tools.spack.importing.symbols import MARK, TOP, marked, string_of
from stackgen.tools.spack.importing.tracing import Trace

_BARE = re.compile(rf"[\w@%+=:,./{MARK}-]+", re.ASCII)
_GLOB = re.compile(rf"[\w@%+=:,./{MARK}*?\[\]-]+", re.ASCII)


@dataclass(frozen=True)
class ProgramCall:
    """A program with its words, each with what its guard adds to the call's."""

    program: str
    folder: str
    words: list[tuple[Any, Guard]]

    @property
    def certain_words(self) -> list[Any]:
        return [word for word, guard in self.words if not guard]


def with_calls(trace: Trace) -> Trace:
    """`trace`, with each program and its words as one `ProgramCall`."""
    joined: Trace = []
    for effect, guard in trace:
        if isinstance(effect, ProgramRun):
            joined.append((ProgramCall(effect.program, effect.folder, []), guard))
        elif not isinstance(effect, ProgramArgument):
            joined.append((effect, guard))
        elif joined and isinstance(joined[-1][0], ProgramCall) and set(joined[-1][1]) <= set(guard):
            call, shared = joined[-1]
            call.words.append((effect.value, tuple(each for each in guard if each not in shared)))
        else:
            raise UnknownError("its branches run different programs")
    return joined


def quoted(text: str) -> str:
    """One word for the shell, in which placeholders are still filled."""
    if _BARE.fullmatch(text):
        return text
    return '"' + re.sub(r'(["$`\\])', r"\\\1", text) + '"'


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def relative(path: str, source: str) -> str:
    """`path` for a command that starts in `source`."""
    if not is_below(path, TOP):
        return path
    near = posixpath.relpath(f"/{path}", f"/{source}")
    return f"./{near}" if near.startswith("-") else near


def command_of(effect: ProgramCall | FileChange, source: str) -> str:
    if isinstance(effect, FileChange):
        return _file_change(effect, source)
    if len(effect.certain_words) < len(effect.words):
        raise UnknownError("a command's words depend on the spec")
    words = [quoted(string_of(each)) for each in (effect.program, *effect.certain_words)]
    if effect.program == "make" and "-j1" not in words:
        words.insert(1, f"-j{marked('jobs')}")
    move = "" if effect.folder == source else f"cd {quoted(relative(effect.folder, source))} && "
    return move + " ".join(words)


def _file_change(change: FileChange, source: str) -> str:
    paths = [relative(each, source) for each in change.paths]
    if change.command == LINK:
        paths[0] = change.paths[0]
    words = list(map(quoted, paths))
    if change.command in (COPY, COPY_TREE) and re.search(r"[*?\[]", paths[0]):
        if change.command == COPY_TREE or not _GLOB.fullmatch(paths[0]):
            raise UnknownError("the shell would read this pattern otherwise")
        words[0] = paths[0]
    if change.command == COPY_TREE:
        return f"mkdir -p {words[1]} && {COPY_TREE} {quoted(paths[0] + '/.')} {words[1]}"
    return " ".join((change.command, *words))
