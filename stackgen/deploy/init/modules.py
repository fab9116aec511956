"""The modules that this machine already has."""

import re
import shlex

from stackgen.runtimes import shell
from stackgen.support.processes import ask

_LMODS_OWN = {"Core/lmod", "Core/settarg"}
_PREFIX_VARIABLES = re.compile(
    r"\b(CUDA_HOME|CUDA_PATH|CUDA_ROOT|ROCM_PATH|CMAKE_ROOT_DIR|EBROOT[A-Z]+)\b"
)


def available_modules() -> list[str]:
    """Each NAME/VERSION that can be loaded now."""
    lines = _module("--terse avail").splitlines()
    names = (re.sub(r"\s*[(<].*", "", line) for line in lines)
    found = {name for name in names if re.fullmatch(r"\w[\w.+/-]*/[\w.+-]+", name)}
    return sorted(found - _LMODS_OWN)


def prefix_variable(module: str) -> dict[str, str]:
    """A site's `prefix_env` for the module, if it sets one of the usual variables."""
    settings = [
        line for line in _module(f"show {shlex.quote(module)}").splitlines() if "setenv" in line
    ]
    found = _PREFIX_VARIABLES.search("\n".join(settings))
    return {"prefix_env": found[1]} if found else {}


def _module(arguments: str) -> str:
    works, output = ask(*shell.script(f"{shell.HAS_MODULES} && module {arguments} 2>&1"))
    return output if works else ""
