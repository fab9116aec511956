"""Splits CMake's language into commands, and reads the simplest of its conditions."""

import re
from collections.abc import Iterator, Mapping

Switches = dict[str, bool]
"""Options, each with the setting that a condition needs."""

_TOKEN = re.compile(
    r"""\#\[(=*)\[.*?(?:\]\1\]|\Z) | \#[^\n]*
      | \[(=*)\[(?P<bracket>.*?)(?:\]\2\]|\Z)
      | "(?P<quoted>(?:[^"\\]++|\\.?)*+)"?
      | (?P<word>[()] | (?:[^\s()\#"\\]++|\\.?)++)""",
    re.VERBOSE | re.DOTALL,
)
_TRUE = ("ON", "TRUE", "YES", "Y", "1", "UNIX", "LINUX", "PROJECT_IS_TOP_LEVEL")
_FALSE = ("OFF", "FALSE", "NO", "N", "0", "", "WIN32", "MSVC", "APPLE", "ANDROID", "MINGW", "IOS")


def commands(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each command's name in lower case, and its arguments. No variable is expanded."""
    name, depth = "", 0
    arguments: list[str] = []
    for token in _TOKEN.finditer(text):
        word = token["word"]
        depth += (word == "(") - (word == ")" and depth > 0)
        if word == "(" and depth == 1:
            arguments = []
        elif word == ")" and not depth:
            yield name, arguments
            name = ""
        elif not depth:
            name = word.lower() if word else name
        elif token["quoted"] is not None:
            arguments.append(re.sub(r"(?s)\\(.)", _unescaped, token["quoted"]))
        elif word or token["bracket"] is not None:
            arguments.append(word or token["bracket"])


def _unescaped(match: re.Match[str]) -> str:
    return " " if match[1] in "nrt" else match[1].strip("\n")


def truth(word: str) -> bool | None:
    """What a constant means on Linux, in a top-level project; nothing for any other word."""
    word = word.upper().removeprefix("${").removesuffix("}")
    return True if word in _TRUE else False if word in _FALSE else None


def demands(words: list[str], options: Mapping[str, str], holds: bool = True) -> Switches | None:
    """What must be so for a condition to hold, or to fail; nothing where it never does.

    `options` has the option that each variable stands for. What is not understood allows it.
    """
    splitter, other = ("AND", "OR") if holds else ("OR", "AND")
    if "(" in words or other in words:
        return {}
    switches: Switches = {}
    for term in " ".join(words).split(f" {splitter} "):
        name = term.removeprefix("NOT ")
        wanted = holds == (name == term)
        name = name.removeprefix("${").removesuffix("}")
        if name in options:
            switches[options[name]] = wanted
        elif truth(name) not in (None, wanted):
            return None
    return switches
