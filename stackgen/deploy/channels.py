"""Channels: modules that only those who ask for them get, until they are promoted.

A channel holds the live modules with its own changes laid over them. For each change it remembers
which live module that replaces, so that `promote` can tell when the live one has moved on.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from stackgen.deploy.consistency import held_back
from stackgen.deploy.snapshot import Snapshot
from stackgen.deploy.tree import Tree
from stackgen.generations.records import ModuleSet, Slot

_Value = TypeVar("_Value")


def starting_point(tree: Tree, snapshot: Snapshot, slot: Slot) -> ModuleSet:
    """What a deploy starts from. A channel first takes up what has gone live since it was made."""
    live = snapshot.live.modules(slot)
    if not tree.channel:
        return live
    has_own = snapshot.overlay and slot in snapshot.overlay.slots
    old = (
        snapshot.modules(slot)
        if has_own
        else live.model_copy(update={"live_defaults": live.defaults})
    )
    replaces = {m: was for m, was in old.replaces.items() if not _is_overtaken(m, old, live)}
    newer = {
        module: entry
        for module, entry in live.entries.items()
        if module not in replaces and entry != old.entries.get(module)
    }
    # The channel's own modules keep what they were tested with.
    needed = {module for own in replaces if own in old.entries for module in old.entries[own].needs}
    kept = {
        m: e for m, e in old.entries.items() if m in replaces or m in live.entries or m in needed
    }
    held = held_back(kept, newer, in_turn=False)
    entries = kept | {module: entry for module, entry in newer.items() if module not in held}
    defaults = with_changes(live.defaults, changed_defaults(old))
    updates = {"replaces": replaces, "live_defaults": live.defaults}
    return old.with_entries(entries, defaults).model_copy(update=updates)


def successor(
    tree: Tree, snapshot: Snapshot, slot: Slot, modules: ModuleSet, settled: Iterable[str]
) -> tuple[ModuleSet, dict[str, bytes]]:
    """A set made from `starting_point`, ready for a draft, and the live files that it needs.

    `settled` are the modules that the command is about: in a channel, they replace the live ones.
    """
    if not tree.channel:
        return modules, {}
    live, own = snapshot.live.modules(slot), snapshot.modules(slot)
    replaces = dict(modules.replaces)
    for module in settled:
        replaces[module] = stamp_in(live, module)
        if is_alike(module, modules, live):
            del replaces[module]
    taken_up = [
        entry
        for module, entry in modules.entries.items()
        if entry.stamp == stamp_in(live, module) != stamp_in(own, module)
    ]
    return modules.model_copy(update={"replaces": replaces}), snapshot.live.texts(taken_up)


def is_alike(module: str, one: ModuleSet, other: ModuleSet) -> bool:
    """Whether both have the same installation, module and tests under that name, or nothing."""
    entries = (each.entries.get(module) for each in (one, other))
    first, second = (e and (e.stamp, e.tests, e.installation.ingredients) for e in entries)
    return first == second


def changed_defaults(channel: ModuleSet) -> dict[str, str | None]:
    own, live = channel.defaults, channel.live_defaults
    return {name: own.get(name) for name in own | live if own.get(name) != live.get(name)}


def with_changes(
    values: Mapping[str, _Value], changes: Mapping[str, _Value | None]
) -> dict[str, _Value]:
    """`None` among the changes takes a key out."""
    merged = {**values, **changes}
    return {key: value for key, value in sorted(merged.items()) if value is not None}


def stamp_in(modules: ModuleSet, module: str) -> str:
    entry = modules.entries.get(module)
    return entry.stamp if entry else ""


def _is_overtaken(module: str, channel: ModuleSet, live: ModuleSet) -> bool:
    """Whether a channel's change has gone live, or a later deploy has."""
    own, theirs = channel.entries.get(module), live.entries.get(module)
    return bool(own and theirs and theirs.ticket > own.ticket) or is_alike(module, channel, live)
