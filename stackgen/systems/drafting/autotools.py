"""Reads the switches of a `configure` script, what it looks for, and what Automake installs."""

import re
from collections.abc import Iterator

from stackgen.systems.drafting.findings import (
    DetectedDependency,
    DetectedOption,
    DetectedProject,
    SourceTree,
)

_SWITCH = re.compile(
    r"(?:^  |\[ *)--(enable|disable|with|without)-([a-z][a-z0-9-]*)(?=[\s\],])[\s\],\[]*([^\n\]]*)",
    re.MULTILINE,
)
_OF_AUTOTOOLS = re.compile(
    r"option-checking|silent-rules|dependency-tracking|libtool-lock|maintainer-mode|largefile|rpath"
    r"|gnu-ld|fast-install|year2038|lib\w+-prefix|shared|static|pic"
)
_IS_ON = re.compile(r"(?i)default\W*(is\W+)?(yes|on|auto|enabled|check)|enabled by default")
_PRIMARIES = {"bin_PROGRAMS": "bin/{}", "include_HEADERS": "include/{}"}


def read_autotools(tree: SourceTree, found: DetectedProject) -> None:
    source = re.sub(r"(?m)(^\s*#|\bdnl\b).*", "", "".join(tree.at_top(r"configure\.(ac|in)")))
    if "configure" not in tree.names:
        found.warnings.append("the archive has no configure script; a release archive would")
        found.needs += [
            DetectedDependency(x, for_building=True) for x in ("autoconf", "automake", "libtool")
        ]
    for verb, feature, about in _SWITCH.findall(source):
        name = f"{'enable' if verb.endswith('able') else 'with'}-{feature}"
        if not _OF_AUTOTOOLS.fullmatch(feature):
            is_on = verb in ("disable", "without") or bool(_IS_ON.search(about))
            # Many a script takes any mention of a switch for a yes.
            found.options.setdefault(
                name, DetectedOption(about.strip(), is_on, is_passed_always=False)
            )
    for is_certain, arguments in _calls(source, "PKG_CHECK_MODULES"):
        modules = re.findall(r"(?<![\w$.{-])[A-Za-z][\w+.-]*", "".join(arguments[1:2]))
        is_needed = is_certain and _stops("".join(arguments[3:]) or "AC_MSG_ERROR")
        found.needs += [DetectedDependency(each, is_needed) for each in modules]
        found.needs.append(DetectedDependency("pkgconfig", for_building=True))
    for is_certain, arguments in _calls(source, "AC_CHECK_LIB"):
        found.needs.append(
            DetectedDependency(
                arguments[0].strip("[] \n"), is_certain and _stops("".join(arguments[3:4]))
            )
        )
    for macro, tool in (("AC_PROG_YACC", "bison"), ("A[CM]_PROG_LEX", "flex")):
        found.needs += (
            [DetectedDependency(tool, required=False)] if re.search(macro, source) else []
        )
    found.installed += _installed(tree, "")


def _stops(action: str) -> bool:
    return action.strip("[] \n\t").startswith(("AC_MSG_ERROR", "AC_MSG_FAILURE"))


def _calls(source: str, macro: str) -> Iterator[tuple[bool, list[str]]]:
    """Whether each call starts its line, as one outside any `if` does; and its arguments."""
    end = 0
    for call in re.finditer(rf"(?m)(^)?\b{macro}\(", source):
        depth, start, arguments = 1, call.end(), []
        for sign in re.compile(r"[][(),]").finditer(source, start) if start > end else ():
            depth, end = depth + (sign[0] in "([") - (sign[0] in ")]"), sign.end()
            if not depth or (depth == 1 and sign[0] == ","):
                arguments.append(source[start : sign.start()])
                start = end
            if not depth:
                yield call[1] is not None, arguments
                break


def _installed(tree: SourceTree, folder: str, depth: int = 0) -> Iterator[str]:
    """The programs and headers that no condition decides."""
    text = tree.texts.get(f"{folder}Makefile.am", "").replace("\\\n", " ")
    certain = re.sub(r"(?ms)^if\b.*^endif", "", text)
    for name, words in re.findall(r"(?m)^(\w+)[ \t]*\+?=([^#\n]*)", certain):
        for word in (
            each for each in words.split() if re.fullmatch(r"\w[\w./+-]*", each, re.ASCII)
        ):
            if name in _PRIMARIES:
                yield _PRIMARIES[name].format(word.rpartition("/")[2])
            elif name == "SUBDIRS" and depth < 2:
                yield from _installed(tree, f"{folder}{word}/", depth + 1)
