"""The lines of a long log that say why a build failed, and what to do about it."""

import os
import re
from itertools import takewhile
from pathlib import Path

from stackgen.errors import StackgenError
from stackgen.systems import patching

_MAX_LINES = 14
_CONTEXT_LINES = 5
_MAX_WIDTH = 400
_TAIL_BYTES = 4 << 20
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

# Causes come before the tools' own summaries, which only say that a command failed.
_CAUSE = re.compile(
    r"^CMake Error|: (fatal )?error( \w+)?: |undefined reference to|^\S*ld: cannot find"
    r"|^nvcc fatal|meson\.build:\S+ ERROR|Hunk #\d+ FAILED|: command not found$"
    r"|Couldn't apply patch file"
)
# This may be harmless, as with `ldconfig`, so it counts only where there is no other cause.
_READ_ONLY = re.compile(r"Read-only file system")
# Spack 1.2 ends with a bare list of what failed; the lines before it say more.
_SUMMARY = re.compile(
    r"^(ERROR\b|==> Error(?!: The following packages failed)|Lmod has detected|make.*\*\*\*"
    r"|(spack\.[\w.]+|\w+)Error: )"
)
_TRACEBACK = "Traceback (most recent call last):"
_EXCEPTION = re.compile(r"[\s>]*(\w+\.)*[A-Z]\w+(: |$)")
_CHAINED = ("During handling of", "The above exception")
_NEXT_MESSAGE = re.compile(
    r"^(-- |==|g?make|ninja:|\[(\s*\d|x\])|CMake (Warning|Error)|compilation term)"
)

_HINTS = {
    r"Compatibility with CMake < 3\.5 has been removed": (
        "CMake 4 refuses this old cmake_minimum_required; add "
        "`CMAKE_POLICY_VERSION_MINIMUM: 3.5` to the recipe's build.options"
    ),
    r"(?i)(could not|couldn't|failed to|unable to) (resolve host|connect to|clone)"
    r"|each download failed|network is unreachable|failure in name resolution"
    r"|connection refused": (
        "the build tried to download something, which points to an undeclared dependency; "
        "add it to the recipe's dependencies or extra_sources (for a licence server, name the "
        "package in the site's deploy.network)"
    ),
    r"(autoreconf|aclocal|libtool|libtoolize|gfortran): ((command )?not found|No such file)": (
        "a build sees only /usr/bin and what the site provides; install the program, or add it to "
        "the site's `provided` or `container.packages`"
    ),
    r"all warnings being treated as errors": (
        "the package builds with -Werror, which Spack drops and EasyBuild keeps; add `-w` to the "
        "recipe's build.flags for its language, or remove -Werror with an edit"
    ),
    r"Couldn't apply patch file": f"the patch does not fit the source; {patching.REMEDY}",
    r"ERROR: Unknown options?:": (
        "the project does not have that option; correct its name in the recipe, or give it a `when`"
    ),
    r"is not a valid value for '.*' variant": (
        "one of Spack's own packages may need a value that the recipe of that name lacks; "
        "add it to the recipe, or keep the two apart with the recipe's `spack.name`"
    ),
    r"Killed signal terminated program|out of memory": "out of memory; lower --cores",
    r"No space left on device|Disk quota exceeded": "the disk is full",
}
# CMake says the same of optional packages, so this counts only in the error itself.
_NO_PACKAGE = re.compile(r"Could not find a package configuration file|Could NOT find \w+")


class BuildError(StackgenError):
    """A tool failed, or made an installation that cannot be used."""

    def __init__(self, summary: str, excerpt: str = "", hint: str = "", log: Path | None = None):
        super().__init__(summary)
        self.summary, self.excerpt, self.hint, self.log = summary, excerpt, hint, log

    @classmethod
    def from_output(cls, summary: str, output: str, log: Path) -> "BuildError":
        cause = excerpt(output)
        return cls(summary, cause, hint(output, cause), log)

    def __str__(self) -> str:
        lines = [self.summary, *(f"  | {line}".rstrip() for line in self.excerpt.splitlines())]
        return "\n".join([*lines, f"hint: {self.hint}"] if self.hint else lines)


def read_log(log: Path, limit: int = _TAIL_BYTES) -> str:
    """The end of a log, as plain text."""
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - limit))
        return _COLOURS.sub("", file.read().decode(errors="replace"))


def excerpt(output: str) -> str:
    """The first real error with the lines that belong to it; failing that, the last lines."""
    lines = [line.rstrip()[:_MAX_WIDTH] for line in output.splitlines() if line.strip()]
    for pattern in (_CAUSE, _READ_ONLY, _SUMMARY):
        if pattern is _SUMMARY and (ending := _end_of_traceback(lines)):
            return ending
        for start, line in enumerate(lines):
            if pattern.search(line):
                rest = lines[start + 1 : start + _MAX_LINES]
                ends = (index for index, each in enumerate(rest) if _NEXT_MESSAGE.match(each))
                shown = [line, *rest[: next(ends, None)]]
                if len(shown) == _MAX_LINES and line.startswith("CMake Error"):
                    shown = _with_the_compilers_error(shown, lines[start + _MAX_LINES :])
                return "\n".join(shown)
    return "\n".join(lines[-_MAX_LINES:])


def _end_of_traceback(lines: list[str]) -> str:
    """Python names the cause last, as where pip fails. The tools' own come after the build's."""
    starts = (n for n, line in enumerate(lines) if line.endswith(_TRACEBACK))
    if (start := next(starts, None)) is None:
        return ""
    for index in range(start + 1, len(lines)):
        is_chained = "".join(lines[index + 1 : index + 2]).lstrip().startswith(_CHAINED)
        if _EXCEPTION.match(lines[index]) and not is_chained:
            return "\n".join(lines[max(start + 1, index - _CONTEXT_LINES) : index + 1])
    return ""


def _with_the_compilers_error(shown: list[str], later: list[str]) -> list[str]:
    """CMake quotes the whole log of a failed trial, in which the error comes last."""
    quoted = takewhile(lambda line: line.startswith(" "), later)
    errors = [line for line in quoted if _CAUSE.search(line)]
    return [*shown[:_CONTEXT_LINES], "...", errors[0]] if errors else shown


def hint(output: str, cause: str) -> str:
    """The remedy for a failure that is a well-known one. `cause` is the output's excerpt."""
    if _NO_PACKAGE.search(cause):
        return "CMake lacks a package: check the recipe's dependencies and the container's packages"
    if _READ_ONLY.search(cause):
        return (
            "a build may write only its own folders; have it install under {prefix}, or list a "
            "cache of its own under the site's deploy.writable"
        )
    return next((text for pattern, text in _HINTS.items() if re.search(pattern, output)), "")
