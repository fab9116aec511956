"""The files that say something about a folder's modules together."""

import posixpath

from stackgen.generations.records import ModulePlacement, ModuleSet
from stackgen.generations.user_builds import user_files

PATH_FILE = ".modulepath"
"""What users need on their module path, a folder a line, if not just the modules' own folder."""
# Lmod 8.6 fails on the one command, and Environment Modules on the other.
_HIDE = "if {{[llength [info commands module-hide]]}} {{module-hide {0}}} else {{hide-version {0}}}"


def index_files(modules: ModuleSet) -> dict[str, bytes]:
    """The files that set defaults, hide modules, give the module path and serve users' builds.

    `.modulerc` is left to the admin.
    """
    entries, defaults = modules.entries.values(), {each.file for each in _defaults(modules)}
    lines: dict[str, list[str]] = {}
    for placement in sorted((each.placement for each in entries), key=lambda each: each.file):
        own = [_HIDE.format(placement.name)] if placement.hidden else []
        if placement.file in defaults:
            own.append(f'set ModulesVersion "{posixpath.basename(placement.name)}"')
        if own:
            file = f"{posixpath.dirname(placement.file)}/.version"
            lines.setdefault(file, ["#%Module"]).extend(own)
    root = next((entry.placement.root for entry in entries), "")
    others = dict.fromkeys(str(folder) for entry in entries for folder in entry.site_modules)
    if root or others:
        lines[PATH_FILE] = [root or ".", *others]
    files = {file: "\n".join([*each, ""]).encode() for file, each in lines.items()}
    return files | user_files(modules)


def index_links(modules: ModuleSet) -> dict[str, str]:
    """Each `default` link with its target. Beside a `.modulerc`, Lmod takes no other default."""
    files = (posixpath.split(placement.file) for placement in _defaults(modules))
    return {f"{folder}/default": name for folder, name in files}


def _defaults(modules: ModuleSet) -> list[ModulePlacement]:
    """In a hierarchy, a default holds on every level that has its name."""
    names = {modules.entries[module].placement.name for module in modules.defaults.values()}
    placements = (entry.placement for entry in modules.entries.values())
    return [each for each in placements if each.name in names and "/" in each.name]
