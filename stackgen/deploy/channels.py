"""Channels: modules that only those who ask for them get, until they are promoted.

A channel holds the live modules with its own changes laid over them. For each change it remembers
which live module that replaces, so that `promote` can tell when the live one has moved on.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

from stackgen.deploy.consistency import held_back, unmet_needs
from stackgen.deploy.differences import Difference, differences
from stackgen.deploy.health import some
from stackgen.deploy.manifest import Change, Entry, Manifest
from stackgen.deploy.modulefiles import held_for_layout
from stackgen.deploy.selection import dependents, label, select, with_needs
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, StackgenError, suggest
from stackgen.model import TOOLS, Tool

_Value = TypeVar("_Value")


def starting_point(tree: Tree, tool: Tool) -> Manifest:
    """What a deploy starts from. A channel first takes up what has gone live since it was made."""
    if not tree.channel:
        return tree.manifest(tool)
    live = tree.live.manifest(tool)
    old = tree.manifest(tool) if tree.series(tool).current else _forked(live)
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
    held = held_back(kept, newer, by_date=False)
    entries = kept | {module: entry for module, entry in newer.items() if module not in held}
    defaults = _with_changes(live.defaults, _changed_defaults(old))
    updates = {"replaces": replaces, "live_defaults": live.defaults}
    return old.with_entries(entries, defaults).model_copy(update=updates)


def successor(
    tree: Tree, tool: Tool, manifest: Manifest, modules: Iterable[str]
) -> tuple[Manifest, dict[str, bytes]]:
    """A manifest made from `starting_point`, ready for a draft, and the live files that it needs.

    `modules` are those that the command has settled: in a channel, they now replace the live ones.
    """
    if not tree.channel:
        return manifest, {}
    live, own = tree.live.manifest(tool), tree.manifest(tool)
    replaces = dict(manifest.replaces)
    for module in modules:
        replaces[module] = _stamp(live, module)
        if _is_alike(module, manifest, live):
            del replaces[module]
    taken_up = [
        entry
        for module, entry in manifest.entries.items()
        if entry.stamp == _stamp(live, module) != _stamp(own, module)
    ]
    return manifest.model_copy(update={"replaces": replaces}), tree.live.module_files(taken_up)


def existing_channel(tree: Tree, name: str) -> Tree:
    view = tree.view(channel=name)
    if name and name not in tree.channels:
        remedy = suggest(name, tree.channels) or f"`stackgen deploy --channel {name}` starts it"
        raise InputError(f'{tree.root} has no channel named "{name}"; {remedy}')
    return view


def promote(
    tree: Tree,
    channel: str,
    names: Iterable[str] = (),
    tool: Tool | None = None,
    *,
    partitions: Iterable[str] = (),
    message: str = "",
    dry_run: bool = False,
) -> list[Difference]:
    """Give all users the installations of a channel, or those of `names` and what goes with them.

    Nothing is built. If any of it cannot be promoted, none is.
    """
    source, names, partitions = existing_channel(tree, channel), list(names), list(partitions)
    with ExitStack() as held:
        if not dry_run:
            held.enter_context(tree.in_use())
            held.enter_context(tree.locked())
        places = [
            (view, each)
            for view in source.views(partitions)
            for each in ([tool] if tool else TOOLS)
            if view.series(each).current
        ]
        known = [e for view, each in places for v in (view, view.live) for e in _entries(v, each)]
        named = select(known, names) if names else None
        steps = [_Promotion.plan(view, each, named) for view, each in places]
        if faults := [fault for step in steps for fault in step.faults()]:
            remedy = f"nothing was promoted; run `stackgen deploy --channel {channel}` again first"
            raise StackgenError("\n".join([*faults, remedy]))
        steps = [step for step in steps if step.new != step.old]
        if not dry_run:
            commits = (_commit(step.source, step.tool) for step in steps)
            change = Change(
                action="promote", origin=channel, message=message, commit=next(commits, "")
            )
            # All drafts come first, so that a full disk stops the whole promotion.
            drafts = [
                held.enter_context(step.source.live.draft(step.tool, step.new, step.files, change))
                for step in steps
            ]
            for step, draft in zip(steps, drafts, strict=True):
                step.source.live.switch(step.tool, draft)
    return [each for step in steps for each in differences(step.old, step.new)]


@dataclass(frozen=True)
class _Promotion:
    """One tool's part of a promotion on one partition."""

    source: Tree
    tool: Tool
    modules: Sequence[str]
    defaults: Mapping[str, str | None]
    old: Manifest
    new: Manifest

    @classmethod
    def plan(cls, source: Tree, tool: Tool, named: Sequence[Entry] | None) -> "_Promotion":
        channel, live = source.manifest(tool), source.live.manifest(tool)
        modules = [m for m in channel.replaces if not _is_alike(m, channel, live)]
        defaults = _changed_defaults(channel)
        if named is not None:
            named = [e for e in named if (e.partition, e.tool) == (source.partition, tool)]
            modules = _with_companions({entry.module for entry in named}, modules, channel, live)
            packages = {entry.package for entry in named}
            defaults = {name: module for name, module in defaults.items() if name in packages}
        entries = _with_changes(live.entries, {m: channel.entries.get(m) for m in modules})
        defaults = {name: m for name, m in defaults.items() if not m or m in entries}
        new = live.with_entries(entries, _with_changes(live.defaults, defaults))
        if new != live:
            new = new.model_copy(update={"site": channel.site, "target": channel.target})
        return cls(source, tool, modules, defaults, live, new)

    @property
    def arriving(self) -> list[Entry]:
        return [self.new.entries[module] for module in self.modules if module in self.new.entries]

    @property
    def files(self) -> dict[str, bytes]:
        return self.source.module_files(self.arriving)

    def faults(self) -> Iterator[str]:
        channel = self.source.manifest(self.tool)
        for module in self.modules:
            if _stamp(self.old, module) not in (channel.replaces[module], _stamp(channel, module)):
                entry = channel.entries.get(module) or self.old.entries[module]
                yield f"{label(entry)}: the live module has changed since the channel was made"
        for package, default in self.defaults.items():
            if self.old.defaults.get(package) not in (default, channel.live_defaults.get(package)):
                yield f"{package}: the live default has changed since the channel was made"
        for entry in self.arriving:
            if damage := self.source.damage(entry):
                yield f"{label(entry)}: {damage}"
            if (retest := self.source.last_test(entry)) and retest.error:
                yield f"{label(entry)}: {retest.complaint}"
        unmet: dict[str, list[str]] = {}
        for module, needed in unmet_needs(self.new.entries):
            if module in self.modules or needed in self.modules:
                unmet.setdefault(module, []).append(needed)
        arriving = {entry.module: entry for entry in self.arriving}
        staying = {m: e for m, e in self.new.entries.items() if m not in arriving}
        for module, why in held_for_layout(staying, arriving).items():
            yield f"{label(arriving[module])}: {why}"
        for module, needs in unmet.items():
            entry = self.new.entries[module]
            yield f"{label(entry)} would not get the {some(needs)} that it was tested with"


def _with_companions(
    named: set[str], changed: Sequence[str], channel: Manifest, live: Manifest
) -> list[str]:
    """The changes that are named, those that they load, and their rebuilt dependents."""
    own = [channel.entries[module] for module in changed if module in channel.entries]
    rebuilt = [entry for entry in own if entry.module in live.entries]
    chosen = named & set(changed)
    while True:
        entries = [entry for entry in own if entry.module in chosen]
        more = {each.module for each in (*with_needs(own, entries), *dependents(rebuilt, entries))}
        if more <= chosen:
            return [module for module in changed if module in chosen]
        chosen |= more


def _forked(live: Manifest) -> Manifest:
    return live.model_copy(update={"live_defaults": live.defaults})


def _is_overtaken(module: str, channel: Manifest, live: Manifest) -> bool:
    """Whether a channel's change has gone live, or a later deploy has."""
    own, theirs = channel.entries.get(module), live.entries.get(module)
    is_older = bool(own and theirs and theirs.planned > own.planned)
    return is_older or _is_alike(module, channel, live)


def _is_alike(module: str, one: Manifest, other: Manifest) -> bool:
    """Whether both have the same installation, module and tests under that name, or nothing."""
    entries = (manifest.entries.get(module) for manifest in (one, other))
    first, second = (
        entry and (entry.stamp, entry.tests, entry.provided, entry.ingredients) for entry in entries
    )
    return first == second


def _changed_defaults(channel: Manifest) -> dict[str, str | None]:
    own, live = channel.defaults, channel.live_defaults
    return {name: own.get(name) for name in own | live if own.get(name) != live.get(name)}


def _with_changes(
    values: Mapping[str, _Value], changes: Mapping[str, _Value | None]
) -> dict[str, _Value]:
    """`None` among the changes takes a key out."""
    merged = {**values, **changes}
    return {key: value for key, value in sorted(merged.items()) if value is not None}


def _stamp(manifest: Manifest, module: str) -> str:
    entry = manifest.entries.get(module)
    return entry.stamp if entry else ""


def _entries(view: Tree, tool: Tool) -> Iterable[Entry]:
    return view.manifest(tool).entries.values()


def _commit(view: Tree, tool: Tool) -> str:
    generation = view.generation(tool)
    change = generation and generation.change
    return change.commit if change else ""
