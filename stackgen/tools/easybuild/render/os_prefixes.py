"""Fills in `$EBROOT…` in stated parameters, for dependencies that have no module to set it."""

import re
from collections.abc import Mapping
from typing import Any

from stackgen.model.build import Build
from stackgen.model.site import ProvidedSoftware
from stackgen.tools.easybuild.render.commands import software_variable

_VARIABLE = re.compile(r"\$(?:\{(EB(?:ROOT|VERSION)\w+)\}|(EB(?:ROOT|VERSION)\w+))")
_PLAIN = re.compile(r"[\w./+-]+")


def variables_of(name: str, provided: ProvidedSoftware) -> dict[str, str]:
    """What EasyBuild's module of that name would set, as far as the site says it."""
    values = {"EBROOT": provided.prefix, "EBVERSION": provided.version}
    return {
        software_variable(kind, name): str(value)
        for kind, value in values.items()
        if value and not provided.easybuild and _PLAIN.fullmatch(str(value))
    }


def with_prefixes(parameters: Mapping[str, Any], build: Build) -> Mapping[str, Any]:
    known: dict[str, str] = {}
    for link in build.links if parameters and not build.is_pinned else ():
        known |= variables_of(link.name, link.provided) if link.provided else {}
    return filled(parameters, known) if known else parameters


def filled(value: Any, known: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return _VARIABLE.sub(lambda use: known.get(use[1] or use[2], use[0]), value)
    if isinstance(value, Mapping):
        return {key: filled(item, known) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(filled(item, known) for item in value)
    return value
