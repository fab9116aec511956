"""Gives the bare names among a build's EasyBuild dependencies their versions, from `pins`."""

from typing import Any

from stackgen.errors import FieldPath, InputError, Problem

_LISTS = ("dependencies", "build_dependencies")


def expand_pins(document: Any, file: str) -> Any:
    """A site's document with every pin written out. What is malformed is left to validation."""
    pins, builds = _get(document, "pins"), _get(document, "builds")
    if not (isinstance(pins, dict) and isinstance(builds, list)):
        return document
    tables = {_normal(name): table for name, table in pins.items()}
    default = _get(_get(document, "easybuild"), "toolchain") or "system"
    problems: list[Problem] = []

    def pinned(entry: Any, toolchain: str, path: FieldPath) -> Any:
        if not isinstance(entry, str) or "/" in entry:
            return entry
        pin = _get(tables.get(_normal(toolchain)), entry)
        if pin is None:
            message = f'"{entry}" has no version here, and none under pins for {toolchain}'
            remedy = f"write {entry}/VERSION, or add it under `pins`"
            problems.append(Problem(message, file, path, remedy, culprit=entry))
        return {"name": entry, **(pin if isinstance(pin, dict) else {"version": pin})}

    expanded = list(builds)
    for index, build in enumerate(builds):
        section, toolchain = _get(build, "easybuild"), str(_get(build, "toolchain") or default)
        for key in _LISTS:
            if listed := _get(section, key):
                entries = enumerate(listed if isinstance(listed, list) else [listed])
                path = ("builds", index, "easybuild", key)
                section = section | {key: [pinned(e, toolchain, (*path, n)) for n, e in entries]}
                expanded[index] = build | {"easybuild": section}
    if problems:
        raise InputError(*problems)
    return document | {"builds": expanded}


def _normal(toolchain: str) -> str:
    return "system" if toolchain == "SYSTEM" else toolchain


def _get(mapping: Any, key: str) -> Any:
    return mapping.get(key) if isinstance(mapping, dict) else None
