"""The site's entry for one easyconfig: its toolchain, suffix and exact dependencies."""

import re
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.model.site import BuildRequest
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
    while True:
        # Dependencies that cannot be pinned are kept as parameters.
        section = {key: listed for key, listed in pins.items() if listed and all(listed)}
        entry["easybuild"] = section or {"dependencies": []}
        try:
            validated(BuildRequest, entry)
        except InputError as error:
            problem = error.problems[0]
            if problem.path[0] != "easybuild":
                note = config.note(str(problem.path[0]), problem.message)
                raise InputError(Problem(note.reason, line=note.line, excerpt=note.text)) from None
            del pins[str(problem.path[1])]
        else:
            return entry
