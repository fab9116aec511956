"""EasyBuild's templates, such as `%(version)s`."""

import re
from collections.abc import Mapping
from typing import Any

from stackgen.tools.easybuild.importing.tables import tables

TEMPLATE = re.compile(r"(%+)\((\w+)\)s")
MAX_VALUE = 500
"""The longest value that a template stands for, which bounds what resolving can add."""

_VERSION_SPANS = {
    "version_major": (0, 1),
    "version_minor": (1, 2),
    "version_patch": (2, 3),
    "version_major_minor": (0, 2),
    "version_minor_patch": (1, 3),
    "version_major_minor_patch": (0, 3),
}


def resolve(value: Any, templates: Mapping[str, str]) -> Any:
    """`value` with the templates filled that are known; the rest get their usual names.

    `%%(name)s` is no template, and stays as it is.
    """
    if isinstance(value, str):
        return TEMPLATE.sub(lambda m: _filled(m, templates), value) if "%(" in value else value
    # Most values hold no template, and `repr` tells so faster than a walk does.
    if not value or "%(" not in repr(value):
        return value
    if isinstance(value, dict):
        return {resolve(key, templates): resolve(item, templates) for key, item in value.items()}
    return type(value)([resolve(item, templates) for item in value])


def _filled(match: re.Match[str], templates: Mapping[str, str]) -> str:
    if len(match[1]) % 2 == 0:
        return match[0]
    name = tables().template_aliases.get(match[2], match[2])
    return match[1][1:] + templates.get(name, f"%({name})s")


def unescaped(text: str) -> str:
    """What EasyBuild reads in text whose templates are filled: `%%(name)s` is `%(name)s`."""
    return TEMPLATE.sub(lambda match: match[0][len(match[1]) // 2 :], text)


def templates_of_package(name: str, version: str) -> dict[str, str]:
    """The templates that follow from the name and version of an easyconfig or an extension."""
    name, version = name[:MAX_VALUE], version[:MAX_VALUE]
    found = {
        "name": name,
        "namelower": name.lower(),
        "nameletter": name[:1],
        "nameletterlower": name[:1].lower(),
        "version": version,
    }
    parts = version.split(".")
    for template, (start, end) in _VERSION_SPANS.items():
        if len(parts) >= end:
            found[template] = ".".join(parts[start:end])
    return found


def templates_of(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The templates that follow from the parameters of an easyconfig."""
    found = templates_of_package(parameters["name"], parameters["version"])
    for key, value in parameters.get("toolchain", {}).items():
        found[f"toolchain_{key}"] = value
    for key in ("dependencies", "builddependencies"):
        found.update(_dependency_versions(parameters.get(key)))
    for key in ("versionsuffix", "versionprefix", "github_account", "bitbucket_account"):
        found[key] = parameters.get(key, tables().defaults[key])
    found = {key: value for key, value in found.items() if isinstance(value, str)}
    for _ in range(3):
        found = {key: value for key, value in found.items() if len(value) <= MAX_VALUE}
        found.update({key: resolve(value, found) for key, value in found.items() if "%" in value})
    return {key: value for key, value in found.items() if len(value) <= MAX_VALUE}


def _dependency_versions(dependencies: Any) -> dict[str, str]:
    found = {}
    for dependency in dependencies if isinstance(dependencies, list | tuple) else ():
        match dependency:
            case (str(name), str(version), *_) if name.lower() in tables().version_templates:
                start, parts = tables().version_templates[name.lower()], version.split(".")
                found[f"{start}ver"] = version
                found[f"{start}majver"] = parts[0]
                found[f"{start}shortver"] = ".".join(parts[:2])
                if len(parts) > 1:
                    found[f"{start}minver"] = parts[1]
    return found
