"""What holds for a generation's modules together. None of it needs a project or a tool."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from stackgen.deploy.modulefiles.placement import placement_of

if TYPE_CHECKING:
    from stackgen.deploy.manifest import Entry

PATH_FILE = ".modulepath"
"""What users need on their module path, a folder a line, if not just the modules' own folder."""
# Lmod 8.6 fails on the one command, and Environment Modules on the other.
_HIDE = "if {{[llength [info commands module-hide]]}} {{module-hide {0}}} else {{hide-version {0}}}"


def index_files(entries: Iterable["Entry"], defaults: Iterable[str]) -> dict[str, bytes]:
    """The files that set defaults, hide modules and give the module path.

    `defaults` are flat names. In a hierarchy, a default holds on every level that has its name.
    `.modulerc` is left to the admin.
    """
    entries, defaults = list(entries), set(defaults)
    chosen = {placement_of(entry).name for entry in entries if entry.module in defaults}
    lines: dict[str, list[str]] = {}
    for placement in sorted(map(placement_of, entries), key=lambda each: each.file):
        folder, version = posixpath.dirname(placement.file), posixpath.basename(placement.name)
        own = [_HIDE.format(placement.name)] if placement.hidden else []
        if placement.name in chosen and "/" in placement.name:
            own.append(f'set ModulesVersion "{version}"')
        if own:
            lines.setdefault(f"{folder}/.version", ["#%Module"]).extend(own)
    root = next((placement_of(entry).root for entry in entries), "")
    others = dict.fromkeys(str(folder) for entry in entries for folder in entry.site_modules)
    if root or others:
        lines[PATH_FILE] = [root or ".", *others]
    return {file: "\n".join([*each, ""]).encode() for file, each in lines.items()}


def held_for_layout(
    published: Mapping[str, "Entry"], offered: Mapping[str, "Entry"]
) -> dict[str, str]:
    """The offered modules that must wait, because they or others could then not be loaded."""
    held: dict[str, str] = {}
    while True:
        taken = {module: entry for module, entry in offered.items() if module not in held}
        clashes = _clashes({**published, **taken}, taken)
        if not (more := {module: why for module, why in clashes if module in taken}):
            return held
        held |= more


def _clashes(result: Mapping[str, "Entry"], taken: Iterable[str]) -> Iterator[tuple[str, str]]:
    placements = {module: placement_of(entry) for module, entry in result.items()}
    roots = {placement.root: module for module, placement in placements.items()}
    for module in taken if len(roots) > 1 else ():
        other = next(each for root, each in roots.items() if root != placements[module].root)
        why = f"{other} has another layout, and all must change together"
        yield module, f"{why}; deploy that too, or remove it"
    owners: dict[str, str] = {}
    for module, placement in placements.items():
        file = placement.file.removesuffix(".lua")
        if (other := owners.setdefault(file, module)) != module:
            why = f"{module} and {other} would both be {file}; remove one, or give it a suffix"
            yield from ((module, why), (other, why))
        for needed in result[module].needs.keys() & placements.keys():
            if (name := placement.names.get(needed, needed)) != placements[needed].name:
                why = f"{module} loads {name}, which would be {placements[needed].name}"
                yield from ((each, f"{why}; deploy both together") for each in (module, needed))
