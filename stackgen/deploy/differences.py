"""How two states of the modules differ, in versions, variants, patches and options."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from stackgen.deploy.manifest import Entry, Manifest
from stackgen.deploy.modulefiles import placement_of
from stackgen.install.results import naming_fields
from stackgen.model import Origin, Spec, Version


@dataclass(frozen=True)
class Difference:
    """One module that was added, removed or changed."""

    kind: Literal["added", "removed", "changed"]
    entry: Entry
    """The module as it is afterwards, unless it was removed."""
    details: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        entry = self.entry
        names = naming_fields(entry, entry.tool, entry.module, entry.partition)
        return {**names, "change": self.kind, "details": list(self.details)}


def differences(old: Manifest, new: Manifest) -> list[Difference]:
    """A new module is compared with the last version of its package, if there was one."""
    modules = {entry.key: entry.module for each in (old, new) for entry in each.entries.values()}
    versions = defaultdict(list)
    for entry in old.entries.values():
        versions[entry.package, entry.toolchain_name].append(entry)
    found = []
    for module in sorted(old.entries.keys() | new.entries.keys()):
        before, after = old.entries.get(module), new.entries.get(module)
        if not after:
            found.append(Difference("removed", old.entries[module]))
            continue
        default = _default(after, old, new)
        if not before:
            others = versions[after.package, after.toolchain_name]
            nearest = max(others, key=lambda each: Version.parse(each.version), default=None)
            details = _build_details(nearest, after) if nearest else ()
            found.append(Difference("added", after, (*details, *default)))
        elif lines := (*_details(before, after, modules), *default):
            found.append(Difference("changed", after, lines))
    return found


def _default(entry: Entry, old: Manifest, new: Manifest) -> list[str]:
    was, now = old.defaults.get(entry.package), new.defaults.get(entry.package)
    if was != now == entry.module:
        return [f"now the default, in place of {was}" if was else "now the default"]
    return ["no longer the default"] if was == entry.module and not now else []


def _details(old: Entry, new: Entry, modules: Mapping[str, str]) -> list[str]:
    if old.key == new.key:
        was, now = placement_of(old), placement_of(new)
        lines = [f"module file {was.file} -> {now.file}"] if was.file != now.file else []
        if was.hidden != now.hidden:
            lines.append("now hidden" if now.hidden else "no longer hidden")
        if was.deprecated != now.deprecated:
            lines.append(f"deprecated: {now.deprecated or 'no longer'}")
        if old.stamp != new.stamp and not lines:
            lines.append("its module changed; the installation is the same")
        return [*lines, *(["its smoke tests changed"] if old.tests != new.tests else [])]
    lines = list(_build_details(old, new))
    if old.sources != new.sources:
        lines += _sets("source", map(_source, old.sources), map(_source, new.sources))
    before, after = (
        {modules.get(key) or key.rpartition("-")[0]: key for key in entry.dependencies}
        for entry in (old, new)
    )
    lines += _sets("dependency", before, after)
    rebuilt = (name for name in sorted(after) if before.get(name, after[name]) != after[name])
    lines += [f"dependency {name} was rebuilt" for name in rebuilt]
    if old.place.image != new.place.image:
        lines.append("built on another system")
    if not lines and old.recipe != new.recipe:
        lines.append("rebuilt from a changed recipe")
    return lines or ["rebuilt from the same recipe"]


def _build_details(old: Entry, new: Entry) -> Iterator[str]:
    if old.version != new.version:
        yield f"version {old.version} -> {new.version}"
    for name in sorted(old.variants | new.variants):
        if old.variants.get(name) != new.variants.get(name):
            yield f"variant {_variant(old, name)} -> {_variant(new, name)}"
    yield from _sets("patch", old.patches, new.patches)
    for name, checksum in new.patches.items():
        if old.patches.get(name, checksum) != checksum:
            yield f"patch {name} changed"
    settings = ["revision"]
    # The first release recorded none of these.
    if old.options is not None and new.options is not None:
        yield from _sets("option", old.options, new.options)
        settings += ["toolchain", "compiler", "target", "group"]
    for name in settings:
        if (was := getattr(old, name)) != (now := getattr(new, name)):
            yield f"{name} {was or 'none'} -> {now or 'none'}"


def _sets(noun: str, old: Iterable[str], new: Iterable[str]) -> list[str]:
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    removed = [f"{noun} {each} removed" for each in before if each not in after]
    return [*removed, *(f"{noun} {each} added" for each in after if each not in before)]


def _variant(entry: Entry, name: str) -> str:
    if name not in entry.variants:
        return f"no {name}"
    return str(Spec(variants=((name, entry.variants[name]),)))


def _source(origin: Origin) -> str:
    pin = origin.commit or origin.sha256
    address = origin.url or origin.git
    return f"{address} ({pin[:8]})" if pin else str(address)
