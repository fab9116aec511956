"""Whether Python's metadata is true: its requirements, its modules and its versions."""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.python_imports import ImportSearch
from stackgen.building.inspection.subject import InspectionSubject

# Copies that a package keeps for itself, as pip does in `_vendor`, lie deeper.
_METADATA = re.compile(
    r"(?P<site>(?:.*/)?(?:site|dist)-packages)/"
    r"(?P<own>[^/]+\.(?:dist|egg)-info|[^/]+\.egg/EGG-INFO)(?:/METADATA|/PKG-INFO)?"
)
_LAYOUT = re.compile(r"(.*/)?lib(?:64)?/(python[\d.]*)")
_PLACEHOLDER = re.compile(r"(0(\.0)*|0\.1\.dev\d+)([.+-]?(dev|post|unknown|untagged).*|\+.*)?|")
_SCRIPT = Path(__file__).with_name("python_script.py")
_YEAR_2000 = 20000000
# Distributions that are named otherwise than the standard module that has replaced them.
_BACKPORTS = {"enum34": "enum", "futures": "concurrent", "ordereddict": "collections"}
_COMMAND_MODULE = re.compile(r"\s*(\w+(?:\.\w+)*)\s*:[^\[]*")


def check_python(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    sites: dict[str, dict[str, Distribution]] = {}
    for match in filter(None, map(_METADATA.fullmatch, subject.files.texts)):
        own = Distribution.at(subject.folder / match["site"] / match["own"])
        sites.setdefault(match["site"], {})[match[0]] = own
    is_alone = sum(map(len, sites.values())) == 1
    for site, distributions in sites.items():
        requirements = []
        commands: list[tuple[str, str]] = []
        for name, distribution in distributions.items():
            try:
                fault, stated = (
                    _wrong_version(subject, distribution, is_alone),
                    distribution.requires,
                )
            except ValueError as error:
                fault, stated = f"it cannot be read: {error}", None
            if fault:
                yield InspectionFinding("python-version", name, fault)
            for text in stated or ():
                with suppress(InvalidRequirement):  # pip passes over these too.
                    requirements.append((name, Requirement(text)))
            if not (fault or stated) and _is_empty(subject, site, distribution):
                yield InspectionFinding(
                    "python-import", name, "nothing but its metadata is installed"
                )
            commands += _commands(subject, distribution)
        if not (requirements or commands):
            continue
        said = _ask_python(subject, site).strip().rpartition("\n")[2]
        try:
            python = json.loads(said)
        except ValueError:
            detail = f"no Python starts with only its module loaded: {said or 'there is none'}"
            if requirements:
                yield InspectionFinding("python-requirement", site, detail)
            continue
        yield from _unmet(python, requirements)
        yield from _failing_imports(subject, site, commands, set(python["elsewhere"]))


def _is_empty(subject: InspectionSubject, site: str, distribution: Distribution) -> bool:
    """Whether pip was to install code, and found none. A backport may have none to install."""
    name = (distribution.metadata.get_all("Name") or [""])[0]
    build, record = subject.build, (distribution.read_text("RECORD") or "").splitlines()
    is_component = _plain(name) in map(_plain, build.steps.components)
    if not (is_component or build.recipe.build.system == "python"):
        return False
    module = _as_module(name)
    if module in sys.stdlib_module_names or (subject.folder / site / module).is_dir():
        return False
    return bool(record) and all(".dist-info/" in line for line in record if line)


def _as_module(distribution: str) -> str:
    name = canonicalize_name(distribution)
    return _BACKPORTS.get(name, name.replace("-", "_"))


def _commands(subject: InspectionSubject, distribution: Distribution) -> Iterator[tuple[str, str]]:
    """Each installed command that needs no extra, with its module."""
    with suppress(TypeError, ValueError, AssertionError):  # The list is garbled.
        for each in distribution.entry_points:
            name, module = f"bin/{each.name}", _COMMAND_MODULE.fullmatch(each.value)
            is_command = each.group in ("console_scripts", "gui_scripts")
            # A later step may have replaced the script.
            is_there = is_command and name in subject.files.scripts
            if is_there and module and f"from {module[1]} import" in subject.text(name):
                yield name, module[1]


def _failing_imports(
    subject: InspectionSubject, site: str, commands: list[tuple[str, str]], elsewhere: set[str]
) -> Iterator[InspectionFinding]:
    search = ImportSearch(subject.folder / site, elsewhere)
    for name, module in commands:
        if missing := search.missing(module):
            yield InspectionFinding(
                "python-import", name, f"it imports {missing}, which is not installed"
            )


def _wrong_version(subject: InspectionSubject, distribution: Distribution, is_alone: bool) -> str:
    build, metadata = subject.build, distribution.metadata
    name, stated = ((metadata.get_all(key) or [""])[0] for key in ("Name", "Version"))
    versions = {_plain(key): own.version for key, own in build.steps.components.items()}
    # Bindings that another build system installs may have versions of their own.
    is_only_python = build.recipe.build.system == "python" and not build.steps.components
    if build.recipe.build.system == "python" and build.steps.source:
        own = _plain(name if is_alone and is_only_python else build.name)
        versions.setdefault(own, str(build.version))
    wanted = versions.get(_plain(name), "")
    expected = wanted or str(build.version)
    is_unset = _PLACEHOLDER.fullmatch(stated) and not _PLACEHOLDER.fullmatch(expected)
    if is_unset or _differ(stated, wanted):
        return f"it says that {name} is {stated or 'of no version'}, and the recipe has {expected}"
    return ""


def _plain(name: str) -> str:
    return re.sub(r"^(py|python)-", "", canonicalize_name(name))


def _differ(stated: str, wanted: str) -> bool:
    """Whether they are different releases. A branch's name or a snapshot's date is none."""
    try:
        ours, theirs = (Version(Version(each).base_version) for each in (wanted, stated))
    except InvalidVersion:
        return False
    return ours != theirs and (ours.major < _YEAR_2000 or theirs.major >= _YEAR_2000)


def _unmet(python: Any, requirements: list[tuple[str, Requirement]]) -> Iterator[InspectionFinding]:
    markers, listed = python["markers"], python["distributions"]
    installed = {canonicalize_name(name): version for name, version in reversed(listed)}
    for name, requirement in requirements:
        with suppress(UndefinedComparison, UndefinedEnvironmentName, InvalidVersion):
            if requirement.marker and not requirement.marker.evaluate({**markers, "extra": ""}):
                continue
            wanted = f"{requirement.name}{requirement.specifier}"
            version = installed.get(canonicalize_name(requirement.name))
            if version is None and _as_module(requirement.name) in python["standard"]:
                continue
            if version is None:
                detail = f"it requires {wanted}, which is not found with only its module loaded"
                yield InspectionFinding("python-requirement", name, detail)
            elif requirement.specifier and not requirement.specifier.contains(version, True):
                yield InspectionFinding(
                    "python-requirement", name, f"it requires {wanted}, not {version}"
                )


def _ask_python(subject: InspectionSubject, site: str) -> str:
    """Run the script under the Python that `site` is for: its own, the site's, or the module's."""
    layout = _LAYOUT.match(site)
    root, program = (layout[1] or "", layout[2]) if layout else ("", "python3")
    provided = (link.provided for link in subject.build.links if link.name == "python")
    candidates = [
        subject.path(f"{root}bin/{program}"),
        subject.path(f"{root}bin/python"),
        *(f"{each.prefix}/bin/{program}" for each in provided if each and each.prefix),
        program,
        "python3",
    ]
    first = f"python=$(type -P {shlex.join(candidates)} | command -p head -n 1)"
    command = f'[ -z "$python" ] || "$python" -c {shlex.quote(_SCRIPT.read_text())} "$item"'
    return subject.session.ask(command, [subject.path(site)], first)[subject.path(site)]
