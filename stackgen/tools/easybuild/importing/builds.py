"""The site's entry for one easyconfig: its toolchain, suffix and exact dependencies."""

import re
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from stackgen.errors import InputError, Problem
from stackgen.model.site import BuildRequest
from stackgen.model.tools import EasyBuildDependency
from stackgen.tools.easybuild.importing import dependencies
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.rebasing import suffix_of
from stackgen.tools.importing.drafts import validated


def module_of(config: Easyconfig, rebase: bool = False) -> tuple[str, str | None, str]:
    """What tells the module of one of a package's easyconfigs from the others'."""
    # A suffix that a site cannot hold is also kept as a parameter, and so is a prefix.
    suffix = suffix_of(config) if rebase else config.get("versionsuffix", "")
    toolchain = None if rebase else dependencies.toolchain_name(config.get("toolchain"))
    return config.version, toolchain, re.sub(r"[^\w.,+~@#=:-]", "_", suffix, flags=re.ASCII)


def entry_of(config: Easyconfig, spec: str) -> dict[str, Any]:
    """Raises `InputError` for a file whose module a site cannot name."""
    _, toolchain, suffix = module_of(config)
    entry: dict[str, Any] = {"spec": spec, "toolchain": toolchain, "suffix": suffix}
    pins = {
        key: [dependencies.exact(each) for each in as_list(config.get(parameter))]
        for parameter, key in dependencies.KEYS.items()
    }
    # Dependencies that cannot be pinned are kept as parameters.
    section = {key: listed for key, listed in pins.items() if listed and all(map(_is_pin, listed))}
    if problem := _fault(str(toolchain), suffix):
        note = config.note(str(problem.path[0]), problem.message)
        raise InputError(Problem(note.reason, line=note.line, excerpt=note.text))
    return entry | {"easybuild": section or {"dependencies": []}}


@lru_cache(maxsize=1024)
def _fault(toolchain: str, suffix: str) -> Problem | None:
    try:
        validated(BuildRequest, {"spec": "any", "toolchain": toolchain, "suffix": suffix})
    except InputError as error:
        return error.problems[0]
    return None


def _is_pin(pin: str | dict[str, str] | None) -> bool:
    return pin is not None and _fits(pin if isinstance(pin, str) else tuple(pin.items()))


@lru_cache(maxsize=2**14)
def _fits(pin: str | tuple[tuple[str, str], ...]) -> bool:
    try:
        EasyBuildDependency.model_validate(pin if isinstance(pin, str) else dict(pin))
    except ValidationError:
        return False
    return True
