"""Whether what `find_package` reads about the installation is true."""

import os
import re
from collections.abc import Iterator

from stackgen.building.inspection.findings import Finding
from stackgen.building.inspection.subject import Subject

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


def check_cmake(subject: Subject) -> Iterator[Finding]:
    exports, prefixes = {}, {}
    for name in (each for each in subject.files.texts if each.endswith(".cmake")):
        text = subject.text(name)
        if config := _CONFIG.search(name):
            yield from _default_prefixes(subject, name, config[1], text)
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
            yield Finding("cmake", name, f"its prefix is {prefix}, outside the installation")
            continue
        for item in (item for value in _PROPERTY.findall(text) for item in value.split(";")):
            path = item.replace("${_IMPORT_PREFIX}", prefix) if prefix else item
            if path.startswith("/") and not re.search(r"[$>]", path):
                named.append((name, path))
    absent = subject.session.absent(path for _, path in named)
    for name, path in named:
        if path in absent and not subject.build_paths.match(path):
            yield Finding("cmake", name, f"it names {path}, which does not exist")


def _import_prefix(path: str, text: str) -> str:
    """The prefix that CMake would compute in a file that it has exported."""
    if fixed := _FIXED_PREFIX.search(text):
        return fixed[1]
    if 'get_filename_component(_IMPORT_PREFIX "${CMAKE_CURRENT_LIST_FILE}" PATH)' not in text:
        return ""
    return os.path.normpath(os.path.dirname(path) + "/.." * text.count(_STEP_UP))


def _default_prefixes(subject: Subject, name: str, package: str, text: str) -> Iterator[Finding]:
    """The package's own variables that put under /usr/local what is in the installation."""
    for variable, path in _SETTING.findall(text):
        is_own = variable.lower().startswith(package.lower()) and not subject.holds(path)
        is_here = os.path.exists(f"{subject.folder}{path.removeprefix('/usr/local')}")
        if is_own and is_here and "/usr/local" not in subject.provided_prefixes:
            yield Finding("cmake", name, f"its {variable} is {path}, outside the installation")
