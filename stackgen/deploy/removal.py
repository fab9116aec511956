"""Take modules out, and delete what no module uses. Nothing else removes anything."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from stackgen.deploy.manifest import Entry, Manifest
from stackgen.deploy.selection import select
from stackgen.deploy.slurm import active_runs
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.model import TOOLS, Tool
from stackgen.records import Records
from stackgen.support.files import remove_dir
from stackgen.tools import BACKENDS

# Each tool's own tree, which holds what it built from its own collection, is no installation.
_INSTALLATION = re.compile(r"\w.*-.+-[0-9a-f]{16}")


def remove_modules(
    tree: Tree, names: Iterable[str], tool: Tool | None = None, *, dry_run: bool = False
) -> list[Entry]:
    """Unpublish the modules that `names` mean. Their installations stay, for running jobs."""
    with tree.in_use(), tree.locked():
        entries = tree.entries(tool)
        leaving = select(entries, names)
        gone = {(entry.tool, entry.module) for entry in leaving}
        staying = [entry for entry in entries if (entry.tool, entry.module) not in gone]
        if problems := [each for entry in leaving for each in _still_needed(entry, staying)]:
            raise InputError(*problems)
        for each in () if dry_run else dict.fromkeys(entry.tool for entry in leaving):
            kept = {entry.module: entry for entry in staying if entry.tool == each}
            old = tree.manifest(each).defaults
            defaults = {package: module for package, module in old.items() if module in kept}
            with tree.draft(each, Manifest(entries=kept, defaults=defaults), {}) as draft:
                tree.switch(each, draft)
    for entry in () if dry_run else leaving:
        Records().forget("deploy", entry.package, tool=entry.tool, module=entry.module)
    return leaving


def remove_unused(tree: Tree, *, dry_run: bool = False) -> list[str]:
    """Delete the installations that nothing published was built with; return their keys.

    Old generations, what failed builds left, and the folders of ended Slurm runs go with them.
    """
    store = tree.store
    with tree.in_use(alone=True):
        if active_runs(tree):
            raise UnavailableError(f"Slurm has jobs that deploy into {tree.root}; let them end")
        used = {key for entry in tree.entries() for key in (entry.key, *entry.dependencies)}
        keys = sorted(each.name for each in store.installations.glob("*"))
        unused = [key for key in keys if _INSTALLATION.fullmatch(key) and key not in used]
        if dry_run:
            return unused
        leftovers = [*store.work.glob("*"), *store.installations.glob(".*"), *tree.runs.glob("*")]
        leftovers += [each for tool in TOOLS for each in tree.old_generations(tool)]
        for folder in leftovers:
            if folder.is_dir() and _is_ours(tree, folder):
                remove_dir(folder)
        old, kept = ([*filter(None, map(store.read, keys))] for keys in (unused, used))
        for tool in BACKENDS:
            tool.uninstall(old, kept)
        store.work.mkdir(exist_ok=True)
        for key in unused:
            # Renamed first, so that a part of an installation is never taken for the whole.
            remove_dir(store.folder(key).rename(store.work / f"{key}.unused"))
    return unused


def _is_ours(tree: Tree, folder: Path) -> bool:
    """A killed build leaves private folders, which only the admin who ran it can delete."""
    is_private = folder.parent in (tree.store.work, tree.store.installations)
    return not is_private or os.geteuid() in (0, folder.stat().st_uid)


def _still_needed(entry: Entry, staying: Sequence[Entry]) -> list[Problem]:
    users = [each.module for each in staying if each.needs.get(entry.module) == entry.key]
    if not users:
        return []
    message = f"{entry.module} ({entry.tool}) is needed by {', '.join(users)}; nothing was removed"
    return [Problem(message, remedy="name them too, to remove them together")]
