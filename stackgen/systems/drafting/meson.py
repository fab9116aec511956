"""Reads a Meson project's name, languages, options and dependencies."""

import re
from collections.abc import Iterator

from stackgen.systems.drafting.findings import (
    DetectedDependency,
    DetectedOption,
    DetectedProject,
    SourceTree,
)

_LANGUAGES = {"c": "c", "cpp": "cxx", "fortran": "fortran"}
_TOKEN = re.compile(r"'''.*?'''|'(?:[^'\\\n]|\\.)*'|#[^\n]*|[()]", re.DOTALL)
_FEATURE = ("auto", "enabled", "disabled")
_CONDITION = re.compile(r"(not )?get_option\('([\w-]+)'\)")


def read_meson(tree: SourceTree, found: DetectedProject) -> None:
    text = tree.texts.get("meson.build", "")
    for _, arguments in _calls(text, "project"):
        words = re.findall(r"'([^']*)'", re.split(r"\w+\s*:", arguments)[0])
        found.name = next(iter(words), "")
        found.languages = [_LANGUAGES[each] for each in words[1:] if each in _LANGUAGES]
        found.version, found.licence = (
            _keyword(arguments, "version"),
            _keyword(arguments, "license"),
        )
        if least := re.search(r"\d+(\.\d+)+", _keyword(arguments, "meson_version")):
            found.needs.append(DetectedDependency("meson", least=least[0], for_building=True))
    for file in ("meson.options", "meson_options.txt"):
        for _, arguments in _calls(tree.texts.get(file, ""), "option"):
            _option(arguments, found)
    for place, arguments in _calls(text, "dependency"):
        if name := re.match(r"\s*'([^']+)'", arguments):
            found.needs.append(_need(name[1], arguments, _open_conditions(text[:place])))


def _calls(text: str, function: str) -> Iterator[tuple[int, str]]:
    """The place and the arguments of each call."""
    text = _TOKEN.sub(lambda each: " " * len(each[0]) if each[0][0] == "#" else each[0], text)
    end = 0
    for call in re.finditer(rf"(?<![\w.]){function}\s*\(", text):
        depth = 1
        for token in _TOKEN.finditer(text, call.end()) if call.start() >= end else ():
            depth, end = depth + {"(": 1, ")": -1}.get(token[0], 0), token.end()
            if not depth:
                yield call.start(), text[call.end() : token.start()]
                break


def _keyword(arguments: str, name: str) -> str:
    """A text, the first of a list of texts, or a bare word."""
    value = re.search(rf"\b{name}\s*:\s*(?:\[?\s*'+([^']*)'|(true|false)\b)", arguments)
    return (value[1] or value[2] or "") if value else ""


def _option(arguments: str, found: DetectedProject) -> None:
    if not (name := re.match(r"\s*'([A-Za-z][\w-]{0,99})'", arguments, re.ASCII)):
        return
    kind, value, about = (_keyword(arguments, key) for key in ("type", "value", "description"))
    listed = re.search(r"\bchoices\s*:\s*\[([^]]*)\]", arguments)
    values = (
        _FEATURE
        if kind == "feature"
        else tuple(re.findall(r"'([^']*)'", listed[1] if listed else ""))
    )
    if kind == "boolean":
        found.options[name[1]] = DetectedOption(about, value != "false")
    elif kind in ("combo", "feature") and len(set(values)) == len(values) > 1:
        is_usable = all(re.fullmatch(r"[\w+.-]+", each, re.ASCII) for each in values)
        if is_usable and (value or values[0]) in values:
            found.options[name[1]] = DetectedOption(about, value or values[0], values)


def _open_conditions(before: str) -> list[str]:
    """Those of the `if` blocks that the text ends in; empty text for an `else`."""
    stack: list[str] = []
    for word, rest in re.findall(r"(?m)^[ \t]*(if|elif|else|endif)\b(.*)", before):
        if word != "if":
            del stack[-1:]
        if word != "endif":
            stack.append(rest.strip() if word == "if" else "")
    return stack


def _need(name: str, arguments: str, conditions: list[str]) -> DetectedDependency:
    if required := re.search(r"\brequired\s*:\s*([^,]+)", arguments):
        conditions += [] if required[1].strip() == "true" else [required[1].strip()]
    switches = [found for each in conditions if (found := _CONDITION.fullmatch(each))]
    pairs = tuple((each[2], not each[1]) for each in switches)
    return DetectedDependency(name, len(switches) == len(conditions), pairs)
