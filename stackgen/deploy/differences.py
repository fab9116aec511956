"""How two states of the modules differ, in versions, variants, patches and options."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from stackgen.generations.records import ModuleSet, PublishedModule
from stackgen.install.results import naming_fields
from stackgen.model import Version
from stackgen.store.changes import input_changes


@dataclass(frozen=True)
class ModuleDifference:
    """One module that was added, removed or changed."""

    kind: Literal["added", "removed", "changed"]
    entry: PublishedModule
    """The module as it is afterwards, unless it was removed."""
    details: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        entry = self.entry
        names = naming_fields(entry, entry.tool, entry.module, entry.partition)
        return {**names, "change": self.kind, "details": list(self.details)}


def differences(old: ModuleSet, new: ModuleSet) -> list[ModuleDifference]:
    """A new module is compared with the last version of its package, if there was one."""
    versions = defaultdict(list)
    for entry in old.entries.values():
        versions[entry.name, entry.toolchain_name].append(entry)
    found = []
    for module in sorted(old.entries.keys() | new.entries.keys()):
        before, after = old.entries.get(module), new.entries.get(module)
        if not after:
            found.append(ModuleDifference("removed", old.entries[module]))
            continue
        default = _default(after, old, new)
        if not before:
            others = versions[after.name, after.toolchain_name]
            nearest = max(others, key=lambda each: Version.parse(each.version), default=None)
            details = _inputs(nearest, after) if nearest else ()
            found.append(ModuleDifference("added", after, (*details, *default)))
        elif lines := (*_details(before, after), *default):
            found.append(ModuleDifference("changed", after, lines))
    return found


def _default(entry: PublishedModule, old: ModuleSet, new: ModuleSet) -> list[str]:
    was, now = old.defaults.get(entry.name), new.defaults.get(entry.name)
    if was != now == entry.module:
        return [f"now the default, in place of {was}" if was else "now the default"]
    return ["no longer the default"] if was == entry.module and not now else []


def _details(old: PublishedModule, new: PublishedModule) -> list[str]:
    if old.key != new.key:
        return _inputs(old, new) or ["rebuilt from the same inputs"]
    was, now = old.placement, new.placement
    lines = [f"module file {was.file} -> {now.file}"] if was.file != now.file else []
    if was.hidden != now.hidden:
        lines.append("now hidden" if now.hidden else "no longer hidden")
    if was.deprecated != now.deprecated:
        lines.append(f"deprecated: {now.deprecated or 'no longer'}")
    if not lines and (was, old.checksum) != (now, new.checksum):
        lines.append("its module changed; the installation is the same")
    return [*lines, *(["its smoke tests changed"] if old.tests != new.tests else [])]


def _inputs(old: PublishedModule, new: PublishedModule) -> list[str]:
    changes = input_changes(old.installation, new.installation)
    return [line for change in changes for line in change.details]
