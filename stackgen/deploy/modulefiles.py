"""Tcl module files, which Lmod and Environment Modules both read."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from stackgen.install import Command, Runtime
from stackgen.install.store import Store
from stackgen.runtimes import shell

_LOAD = re.compile(rb"^\s*(?:depends-on|module load|module swap \S+) +([^\s$\[{]\S*)", re.MULTILINE)
_LINES_SHOWN = 12


def with_loaded(modules: Iterable[str], folders: Sequence[Path]) -> dict[str, Path]:
    """The file of each of `modules`, and of all that they load, as far as `folders` have them."""
    found: dict[str, Path] = {}
    pending = list(modules)
    while pending:
        name = pending.pop()
        files = (folder / name for folder in folders if (folder / name).is_file())
        if name not in found and (file := next(files, None)):
            found[name] = file
            pending += [each.decode() for each in _LOAD.findall(file.read_bytes())]
    return found


def default_files(modules: Iterable[str]) -> dict[str, bytes]:
    """The files that make each of `modules` a default. `.modulerc` is left to the admin."""
    parts = (module.rpartition("/") for module in modules)
    return {
        f"{name}/.version": f'#%Module\nset ModulesVersion "{version}"\n'.encode()
        for name, _, version in parts
    }


def load_fault(module: str, path: Sequence[Path], runtime: Runtime, store: Store) -> str:
    """Why a user with `path` as module path cannot load a module; nothing if they can."""
    command = Command(
        shell.script(shell.only_modules([module]), module_path=path),
        mounts=[store.mount(store.installations), store.mount(path[0])],
    )
    code, output = runtime.capture(command)
    lines = [f"  {line}" for line in output.splitlines() if line.strip()]
    return "\n".join(["its module does not load:", *lines[:_LINES_SHOWN]]) if code else ""
