"""A generation as the module tool sees it."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stackgen.deploy.modulefiles.generation import PATH_FILE
from stackgen.deploy.modulefiles.placement import placement_of
from stackgen.errors import InputError
from stackgen.install.smoke import SmokeCase
from stackgen.install.store import Store
from stackgen.model.site import Site
from stackgen.runtimes import Host, Runtime, shell
from stackgen.runtimes.command import Command
from stackgen.support.files import ensure_dir, remove_dir, replace_file

if TYPE_CHECKING:
    from stackgen.deploy.manifest import Entry

SPIDER_CACHE = ".spider~"
"""Both module tools pass over a folder whose name ends in a tilde."""
_LINES_SHOWN = 12


def module_root(modules: Path) -> Path:
    """The folder to `module use`: `modules` itself, or the top of its hierarchy."""
    file = modules / PATH_FILE
    return modules / file.read_text(encoding="utf-8").splitlines()[0] if file.exists() else modules


def load_fault(load: Sequence[str], path: Sequence[Path], runtime: Runtime, store: Store) -> str:
    """Why a user cannot load these modules in order; nothing if they can.

    `path` is a generation's modules, and then the site's own module folders.
    """
    lines = shell.only_modules(load)
    command = Command(
        shell.script(lines, module_path=[module_root(path[0]), *path[1:]]),
        mounts=[store.mount(store.installations), store.mount(path[0])],
    )
    code, output = runtime.capture(command)
    shown = [f"  {line}" for line in output.splitlines() if line.strip()][:_LINES_SHOWN]
    return "\n".join(["its module does not load:", *shown]) if code else ""


def published_case(case: SmokeCase, entry: "Entry") -> SmokeCase:
    """A smoke test that loads the published modules, in place of the staged ones."""
    placement = placement_of(entry)
    modules = (*placement.load[:-1], *(placement.names.get(each, each) for each in case.modules))
    return case.model_copy(update={"modules": modules})


def check_module_tool(site: Site, runtime: Runtime) -> None:
    """Refuse Lua modules where the module tool would ignore them."""
    has_no_lmod = shell.script(f'{shell.HAS_MODULES} && [ -z "$LMOD_CMD" ]')
    if site.modules.syntax == "lua" and runtime.capture(Command(has_no_lmod))[0] == 0:
        raise InputError(
            "the site has `modules: {syntax: lua}`, and the module command here is Environment "
            "Modules, which ignores Lua files; use Lmod, or set the syntax to tcl"
        )


def write_spider_cache(draft: Path, link: Path) -> None:
    """Put Lmod's cache into a generation that users will reach through `link`.

    The two are then switched together. Without a cache, Lmod reads the modules themselves.
    """
    cache, root = draft / SPIDER_CACHE, shlex.quote(str(module_root(draft)))
    remove_dir(cache)
    table = ensure_dir(cache) / "spiderT.lua"
    line = f'"${{LMOD_DIR:?}}/spider" -o spiderT {root} > {shlex.quote(str(table))}'
    if Host().capture(Command(shell.script(line)))[0]:
        remove_dir(cache)
        return
    # Lmod looks a cache up by the literal path.
    replace_file(table, table.read_bytes().replace(bytes(draft), bytes(link)), durable=True)
    folder = link / SPIDER_CACHE
    settings = f'scDescriptT = {{{{dir = "{folder}", timestamp = "{folder}/spiderT.lua"}}}}\n'
    replace_file(cache / "lmodrc.lua", settings, durable=True)
