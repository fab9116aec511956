"""A generation as the module tool sees it."""

from collections.abc import Sequence
from pathlib import Path

from stackgen.building.smoke import SmokeCase
from stackgen.errors import InputError
from stackgen.generations.folders import module_root
from stackgen.generations.records import ModulePlacement
from stackgen.model.site import Site
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import RuntimeCommand
from stackgen.store import Store

_LINES_SHOWN = 12


def load_fault(load: Sequence[str], path: Sequence[Path], runtime: Runtime, store: Store) -> str:
    """Why a user cannot load these modules in order; nothing if they can.

    `path` is a generation's modules, and then the site's own module folders.
    """
    lines = shell.only_modules(load)
    command = RuntimeCommand(
        shell.script(lines, module_path=[module_root(path[0]), *path[1:]]),
        mounts=[store.mount(store.installations), store.mount(path[0])],
    )
    code, output = runtime.capture(command)
    shown = [f"  {line}" for line in output.splitlines() if line.strip()][:_LINES_SHOWN]
    return "\n".join(["its module does not load:", *shown]) if code else ""


def published_case(case: SmokeCase, placement: ModulePlacement) -> SmokeCase:
    """A smoke test that loads the published modules, in place of the staged ones."""
    modules = (*placement.load[:-1], *(placement.names.get(each, each) for each in case.modules))
    return case.model_copy(update={"modules": modules})


def check_module_tool(site: Site, runtime: Runtime) -> None:
    """Refuse Lua modules where the module tool would ignore them."""
    has_no_lmod = shell.script(f'{shell.HAS_MODULES} && [ -z "$LMOD_CMD" ]')
    if site.modules.syntax == "lua" and runtime.capture(RuntimeCommand(has_no_lmod))[0] == 0:
        raise InputError(
            "the site has `modules: {syntax: lua}`, and the module command here is Environment "
            "Modules, which ignores Lua files; use Lmod, or set the syntax to tcl"
        )
