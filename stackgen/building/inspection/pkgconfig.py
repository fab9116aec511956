"""Whether pkg-config's answers about the installation are true."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject

_FILE = re.compile(r"(lib(64)?(/[^/]+)?|share)/pkgconfig/[^/]+\.pc")
_LINE = re.compile(r"^[ \t]*([\w.]+)[ \t]*([=:])[ \t]*([^#\n]*)", re.MULTILINE)
_VARIABLE = re.compile(r"\$\{([\w.]+)\}")
_UNFILLED = re.compile(r"@\w+@")
_OF_CMAKE = re.compile(r"-l.*(\w::\w|\$<)")
_MAX_VALUE = 1 << 16
_PLACES = ("prefix", "exec_prefix", "libdir", "includedir")
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".mod")
_RESOLVE = """if type -P pkg-config >/dev/null; then
    said=$(pkg-config --print-errors --short-errors --cflags --libs "$item" 2>&1 >/dev/null) ||
        echo "${said:-it fails}"; fi"""


def check_pkg_config(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    names = filter(_FILE.fullmatch, subject.files.texts)
    files = {name: _parse(subject, name) for name in names}
    if not files:
        return
    flags = {name: _flags(fields) for name, (_, fields) in files.items()}
    included = (flag[2:] for own in flags.values() for flag in own if flag.startswith("-I/"))
    libraries = {name: _own_libraries(subject, own) for name, own in flags.items()}
    linked = (path for own in libraries.values() for paths in own.values() for path in paths)
    absent = subject.session.absent([*included, *linked])
    has_headers = any(name.endswith(_HEADERS) for name in subject.files.names)
    for name, (variables, _) in files.items():
        faults = [
            *_wrong_places(subject, variables),
            *(
                f"it looks for {flag} in {os.path.dirname(paths[0])}, which does not have it"
                for flag, paths in libraries[name].items()
                if absent.issuperset(paths)
            ),
            *(f"{flag} was never filled in" for flag in flags[name] if _UNFILLED.search(flag)),
            *(
                f"{flag} is CMake's, and no library"
                for flag in flags[name]
                if _OF_CMAKE.match(flag)
            ),
        ]
        folders = [flag[2:] for flag in flags[name] if flag.startswith("-I")]
        if has_headers and folders and absent.issuperset(folders):
            faults.append(f"its headers are not in {folders[0]}, which does not exist")
        # The first explains the others.
        yield from (InspectionFinding("pkg-config", name, fault) for fault in faults[:1])
    requiring = [
        name
        for name, (_, fields) in files.items()
        if fields.get("requires") or fields.get("requires.private")
    ]
    yield from _unmet_requirements(subject, requiring)


def _parse(subject: InspectionSubject, name: str) -> tuple[dict[str, str], dict[str, str]]:
    """Its variables and its fields. A build machine need not have pkg-config to ask."""
    variables, fields = {"pcfiledir": os.path.dirname(subject.path(name))}, {}
    for key, sign, text in _LINE.findall(subject.text(name).replace("\\\n", " ")):
        value = _VARIABLE.sub(lambda match: variables.get(match[1], ""), text[:_MAX_VALUE])
        if sign == "=":
            variables[key] = value.strip()[:_MAX_VALUE]
        else:
            fields[key.lower()] = value.strip()
    return variables, fields


def _flags(fields: dict[str, str]) -> list[str]:
    text = f"{fields.get('cflags', '')} {fields.get('libs', '')}"
    text = re.sub(r"(?<!\S)(-[IL])\s+(?!-)", r"\1", text)
    with suppress(ValueError):
        return shlex.split(text)
    return text.split()


def _wrong_places(subject: InspectionSubject, variables: dict[str, str]) -> Iterator[str]:
    for key in _PLACES:
        value = re.sub(r"""["'\\]""", "", variables.get(key, ""))
        if value.startswith("/") and not subject.holds(value):
            yield f"its {key} is {value}, which is outside the installation"


def _own_libraries(subject: InspectionSubject, flags: list[str]) -> dict[str, list[str]]:
    """For each `-l` that names a library of the installation, the paths where `-L` puts it."""
    folders = [flag[2:] for flag in flags if flag.startswith("-L")]
    found = {}
    for flag in (each for each in flags if each.startswith("-l")):
        files = [f"lib{flag[2:]}.so", f"lib{flag[2:]}.a"]
        if folders and any(file in subject.by_base_name for file in files):
            found[flag] = [f"{folder}/{file}" for folder in folders for file in files]
    return found


def _unmet_requirements(
    subject: InspectionSubject, names: list[str]
) -> Iterator[InspectionFinding]:
    # Software that the site provides without a module is not the recipe's to make known.
    roots = [str(subject.prefix), *subject.provided_prefixes]
    folders = (f"{root}/{each}/pkgconfig" for root in roots for each in ("lib", "lib64", "share"))
    setup = f'export PKG_CONFIG_PATH="$PKG_CONFIG_PATH":{shlex.quote(":".join(folders))}'
    answers = subject.session.ask(_RESOLVE, map(subject.path, names), setup)
    for name in names:
        if said := answers[subject.path(name)].strip():
            detail = f"with only its module loaded, pkg-config says: {said.splitlines()[-1]}"
            yield InspectionFinding("pkg-config", name, detail)
