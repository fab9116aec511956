"""Whether what `find_package` reads about the installation is true."""

import os
import re
from collections.abc import Iterator

from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject

_EXPORT = re.compile(r"# Generated CMake target import file")
_CONFIG = re.compile(r"([^/]+?)(Config|-config)\.cmake$")
_STEP_UP = 'get_filename_component(_IMPORT_PREFIX "${_IMPORT_PREFIX}" PATH)'
_FIXED_PREFIX = re.compile(r'^set\(_IMPORT_PREFIX "(/[^"]*)"\)', re.MULTILINE)
_PROPERTY = re.compile(
    r'^ +(?:IMPORTED_LOCATION\w*|INTERFACE_INCLUDE_DIRECTORIES|INTERFACE_LINK_LIBRARIES) "(.*)"',
    re.MULTILINE,
)
_SETTING = re.compile(
    r'^[ \t]*set(?:_and_check)?[ \t]*\([ \t]*(\w+_(?:DIRS?|LIBRARY|LIBRARIES|PREFIX))\s+"?'
    r'(/usr/local(?:/[^\s";)]*)?)[\s";)]',
    re.MULTILINE | re.IGNORECASE,
)
_FOUND_BY_NAME = re.compile(
    r"(lib(64)?|share)/(cmake/)?(?P<folder>[^/]+)/(cmake/)?(?P<name>[^/]+?)(Config|-config)\.cmake"
)
_NO_CODE = re.compile(r'#\[(=*)\[.*?(?:\]\1\]|\Z)|#[^\n]*|("(?:[^"\\]|\\.)*")', re.DOTALL)
_COMMAND = re.compile(r"\b(\w+)[ \t]*\(([^()]*)")
_BLOCKS = ("if", "foreach", "while", "function", "macro")
_BESIDE = re.compile(r'\s*"?\$\{CMAKE_CURRENT_LIST_DIR\}/([\w./+-]+)"?\s*')
_FIRST_TIME = re.compile(r"\s*NOT\s+TARGET\s+\S+\s*")


def check_cmake(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    exports, prefixes = {}, {}
    for name in (each for each in subject.files.texts if each.endswith(".cmake")):
        text = subject.text(name)
        if config := _CONFIG.search(name):
            yield from _default_prefixes(subject, name, config[1], text)
            yield from _absent_includes(subject, name, text)
        if _EXPORT.search(text):
            exports[name] = text
            if prefix := _import_prefix(subject.path(name), text):
                prefixes[name.removesuffix(".cmake")] = prefix
    named = []
    for name, text in exports.items():
        # The file for one configuration, NAME-release.cmake, is included by NAME.cmake.
        prefix = prefixes.get(
            name.removesuffix(".cmake"), prefixes.get(name.rpartition("-")[0], "")
        )
        if prefix and not subject.holds(prefix):
            yield InspectionFinding(
                "cmake", name, f"its prefix is {prefix}, outside the installation"
            )
            continue
        for item in (item for value in _PROPERTY.findall(text) for item in value.split(";")):
            path = item.replace("${_IMPORT_PREFIX}", prefix) if prefix else item
            if path.startswith("/") and not re.search(r"[$>]", path):
                named.append((name, path))
    absent = subject.session.absent(path for _, path in named)
    for name, path in named:
        if path in absent and not subject.build_paths.match(path):
            yield InspectionFinding("cmake", name, f"it names {path}, which does not exist")


def _absent_includes(
    subject: InspectionSubject, name: str, text: str
) -> Iterator[InspectionFinding]:
    place = _FOUND_BY_NAME.fullmatch(name)
    if place and place["folder"].lower().startswith(place["name"].lower()):
        folder = os.path.dirname(subject.path(name))
        for path in subject.session.absent(f"{folder}/{each}" for each in _always_included(text)):
            yield InspectionFinding("cmake", name, f"it includes {path}, which does not exist")


def _always_included(text: str) -> Iterator[str]:
    """The files beside a package file that a project's first `find_package` is sure to read."""
    # A message may hold what looks like a command.
    code = _NO_CODE.sub(lambda match: re.sub(r"[()]", "", match[2] or ""), text)
    is_entered: list[bool] = []
    for word, arguments in _COMMAND.findall(code):
        command = word.lower()
        if command in ("return", "file", "configure_file", "execute_process"):
            return
        if command in _BLOCKS:
            is_entered.append(command == "if" and bool(_FIRST_TIME.fullmatch(arguments)))
        elif command in ("else", "elseif"):
            is_entered[-1:] = [False]
        elif command.removeprefix("end") in _BLOCKS:
            del is_entered[-1:]
        elif command == "include" and all(is_entered) and (own := _BESIDE.fullmatch(arguments)):
            yield own[1]


def _import_prefix(path: str, text: str) -> str:
    """The prefix that CMake would compute in a file that it has exported."""
    if fixed := _FIXED_PREFIX.search(text):
        return fixed[1]
    if 'get_filename_component(_IMPORT_PREFIX "${CMAKE_CURRENT_LIST_FILE}" PATH)' not in text:
        return ""
    return os.path.normpath(os.path.dirname(path) + "/.." * text.count(_STEP_UP))


def _default_prefixes(
    subject: InspectionSubject, name: str, package: str, text: str
) -> Iterator[InspectionFinding]:
    """The package's own variables that put under /usr/local what is in the installation."""
    for variable, path in _SETTING.findall(text):
        is_own = variable.lower().startswith(package.lower()) and not subject.holds(path)
        is_here = os.path.exists(f"{subject.folder}{path.removeprefix('/usr/local')}")
        if is_own and is_here and "/usr/local" not in subject.provided_prefixes:
            yield InspectionFinding(
                "cmake", name, f"its {variable} is {path}, outside the installation"
            )
