"""Bash scripts that have a working `module` command."""

import shlex
from collections.abc import Iterable
from pathlib import Path

# A container has no login shell, and neither has cron or `sudo`.
_FIND_MODULES = """\
if ! type module >/dev/null 2>&1; then
    for init in "$MODULESHOME/init/bash" /etc/profile.d/{*lmod,modules}.sh \\
        /usr/share/{lmod/lmod,[Mm]odules}/init/bash; do
        if [ -r "$init" ]; then . "$init" >/dev/null 2>&1; fi
        if type module >/dev/null 2>&1; then break; fi
    done
fi
"""
HAS_MODULES = "type module >/dev/null 2>&1"


def script(*lines: str, module_path: Iterable[Path] = ()) -> list[str]:
    """The arguments that run `lines`, with `module_path` searched first."""
    first = ":".join(map(str, module_path))
    use = (
        f'export MODULEPATH={shlex.quote(first)}"${{MODULEPATH:+:$MODULEPATH}}"\n' if first else ""
    )
    return ["bash", "-c", _FIND_MODULES + use + "\n".join(lines), "stackgen"]


def program_folders(prefixes: Iterable[Path]) -> list[Path]:
    """What PATH needs for these prefixes. `/usr` is on it already, behind what should win."""
    return [prefix / "bin" for prefix in dict.fromkeys(prefixes) if prefix != Path("/usr")]


def first_on_path(folder: Path) -> str:
    return prepend("PATH", folder)


def prepend(variable: str, folder: Path) -> str:
    return f'export {variable}={shlex.quote(str(folder))}"${{{variable}:+:${variable}}}"'


def append(variable: str, folder: Path) -> str:
    return f'export {variable}="${{{variable}:+${variable}:}}"{shlex.quote(str(folder))}'


def only_modules(names: Iterable[str]) -> str:
    """Lines that unload everything and load `names`, or else exit."""
    # Unloading a site's own modules can take folders off the path that ours need.
    purge = 'kept=$MODULEPATH; module purge >/dev/null 2>&1; export MODULEPATH="$kept"'
    lines = [f'if [ -n "$LOADEDMODULES" ]; then {purge}; fi']
    lines += [f"module load {shlex.quote(name)} || exit" for name in names]
    return "\n".join(lines)
