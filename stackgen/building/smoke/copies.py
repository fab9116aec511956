"""Finding out that a test used another copy of the software, such as an older one in /usr.

The test's shell lists the headers, libraries, programs and Python modules that it used. One of them
is another copy if it lies outside the store and stands in for a file of the installation.
"""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

WATCH_COMPILERS = (
    'SUNPRO_DEPENDENCIES="$up/headers" CC_PRINT_HEADERS=1 CC_PRINT_HEADERS_FILE="$up/headers"'
)
"""Variables that make GCC and Clang list the headers that they read."""

_SURVEY = """\
cat ../headers; find . -name '*.d' -not -path '*/CMakeFiles/[0-9]*' -exec cat {} +
find . -name link.txt -exec cat {} +
sed -n 's|^\\([^:]*\\)_DIR:PATH=\\(/.*\\)|\\2/\\1Config.cmake|p' CMakeCache.txt
find . -type f -perm -u+x -not -path '*/CMakeFiles/*' -exec ldd {} +"""
_FIND_MODULE = "import importlib.util as u, sys; print(u.find_spec(sys.argv[1]).origin)"
_COMMAND = re.compile(r"(?:^|[;&|(`\n]|\b(?:exec|then|do) )\s*(?:\w+=\S* +)*([\w.+-]+)(?![\w=])")
_PYTHON = re.compile(r"[\w./+-]*\bpython[\d.]*\b")
_IMPORT = re.compile(r"(?:\bimport|\bfrom|-m) +(\w+)")
_PATH = re.compile(r"(?<![\w.@+-])/[^\s:\\\"']+")
_LIBRARY = re.compile(r"(lib.+?)\.(a|so(\.[\d.]+)?)")
_CMAKE_PACKAGE = re.compile(r"(.+?)-?config\.cmake", re.IGNORECASE)
_HEADER = re.compile(r".+\.(h|hh|hpp|hxx|cuh|mod)")
# Many packages have a header of one of these names in a folder of their own.
_COMMON_HEADERS = re.compile(
    r"(assert|complex|config|ctype|endian|errno|error|features|float|limits|locale|math|memory"
    r"|select|signal|std\w+|strings?|time|types|unistd|version|wchar)\.h"
)


def survey_lines(run: str, package: str, files: Collection[str]) -> str:
    """Shell lines that print the paths of what a test used, when it has ended."""
    names = {package, *(name.rpartition("/")[2] for name in files)}
    lines = [_SURVEY]
    for program in sorted(names.intersection(_COMMAND.findall(run))):
        lines.append(f'found=$(type -P {program}) && echo "$found" && ldd "$found"')
    if python := _PYTHON.search(run):
        ours = {_python_module(name) for name in files} | {package.removeprefix("py-")}
        for module in sorted(ours.intersection(_IMPORT.findall(run))):
            lines.append(shlex.join([python[0], "-c", _FIND_MODULE, module]))
    return "\n".join(lines)


def other_copies(
    survey: str, package: str, files: Collection[str], prefix: Path, allowed: Iterable[Path]
) -> list[str]:
    """The paths in `survey` that took the place of the installation's `files`.

    What lies under `allowed` is no other copy: the dependencies, and the test's own folder.
    """
    used = list(dict.fromkeys(map(os.path.normpath, _PATH.findall(survey))))
    inside = _starts([prefix])
    own = {mark for path in used if path.startswith(inside) for mark in _marks(path)}
    offered = {mark for name in files for mark in _marks(f"/{name}")}
    offered |= {("program", name.rpartition("/")[2]) for name in files}
    stem = package.lower().removeprefix("lib").removeprefix("py-")
    # What the installation should have had, and may have left out altogether.
    offered |= {("header", f"{start}{stem}.h") for start in ("", "lib")}
    offered |= {("program", package), ("cmake", package.lower()), ("python", stem)}
    offered.add(("library", f"lib{stem}"))
    if any(kind == "header" for kind, _ in own):
        # Its headers are in reach, so a name that it merely shares with the system says nothing.
        offered = {mark for mark in offered if mark[0] != "header"}
    missed, exempt = offered - own, _starts([prefix, *allowed])
    return [p for p in used if not p.startswith(exempt) and not missed.isdisjoint(_marks(p))]


def _marks(path: str) -> Iterator[tuple[str, str]]:
    """What a file is, and the name by which a user would ask for it."""
    name = path.rpartition("/")[2]
    if module := _python_module(path):
        yield "python", module.lower()
    elif library := _LIBRARY.fullmatch(name):
        yield "library", library[1].lower()
    elif cmake := _CMAKE_PACKAGE.fullmatch(name):
        yield "cmake", cmake[1].lower()
    elif _HEADER.fullmatch(name) or "/include/" in path:
        if "/include/" in path:
            yield "include", path.partition("/include/")[2]
        if _HEADER.fullmatch(name) and not _COMMON_HEADERS.fullmatch(name) and "/bits/" not in path:
            yield "header", name.lower()
    elif path.endswith(f"bin/{name}"):
        yield "program", name


def _python_module(path: str) -> str:
    found = re.search(r"(?:site|dist)-packages/(\w+)(/__init__\.py|\.py|\.[\w.-]*so)$", path)
    return found[1] if found else ""


def _starts(folders: Iterable[Path]) -> tuple[str, ...]:
    return tuple(f"{each}/" for folder in folders for each in (folder, folder.resolve()))
