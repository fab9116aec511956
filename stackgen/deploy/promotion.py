"""Giving all users what was tried in a channel."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from stackgen.deploy.channels import changed_defaults, is_alike, stamp_in, with_changes
from stackgen.deploy.consistency import held_back_for_layout, unmet_needs
from stackgen.deploy.differences import ModuleDifference, differences
from stackgen.deploy.health import health_of
from stackgen.deploy.licensing import close_installations
from stackgen.deploy.selection import dependents, select, with_needs
from stackgen.deploy.snapshot import Snapshot, narrowed
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, StackgenError, truncate_list
from stackgen.generations.records import (
    GenerationChange,
    GenerationManifest,
    LoginSettings,
    ModuleSet,
    PublishedModule,
    Slot,
)
from stackgen.model import Tool
from stackgen.store.health import HealthChecker


def promote(
    tree: Tree,
    channel: str,
    names: Iterable[str] = (),
    tool: Tool | None = None,
    *,
    partitions: Iterable[str] = (),
    message: str = "",
    dry_run: bool = False,
) -> list[ModuleDifference]:
    """Give all users the installations of a channel, or those of `names` and what goes with them.

    Nothing is built. If any of it cannot be promoted, none is.
    """
    if not channel:
        raise InputError("name the channel to promote")
    names, partitions, live = list(names), list(partitions), tree.live
    with live.changing(dry_run):
        source = live.checked(channel, partitions)
        snapshot, judge = source.snapshot(), HealthChecker(tree.store)
        assert snapshot.overlay
        slots, named = narrowed(snapshot.overlay.slots, tool, partitions), None
        if names:
            sets = (each.modules(slot) for slot in slots for each in (snapshot, snapshot.live))
            named = select([entry for each in sets for entry in each.entries.values()], names)
        steps = [_Promotion.plan(snapshot, slot, named) for slot in slots]
        if faults := [fault for step in steps for fault in step.faults(judge, source)]:
            remedy = f"nothing was promoted; run `stackgen deploy --channel {channel}` again first"
            raise StackgenError("\n".join([*faults, remedy]))
        steps = [step for step in steps if step.new != step.old]
        if not dry_run:
            commit = snapshot.overlay.change.commit
            change = GenerationChange(
                action="promote", origin=channel, message=message, commit=commit
            )
            with live.draft() as draft:
                for step in steps:
                    draft.write(step.slot, step.new, snapshot.texts(step.arriving))
                only = {step.slot.partition for step in steps} if names or partitions else None
                draft.login = _login(draft.login, snapshot.overlay.manifest, only)
                if draft.has_changes:
                    draft.publish(change)
            _close_superseded(live, [entry for step in steps for entry in step.arriving])
    return [each for step in steps for each in differences(step.old, step.new)]


@dataclass(frozen=True)
class _Promotion:
    """One slot's part of a promotion."""

    snapshot: Snapshot
    slot: Slot
    modules: Sequence[str]
    defaults: Mapping[str, str | None]
    own: ModuleSet
    """The channel's."""
    old: ModuleSet
    new: ModuleSet

    @classmethod
    def plan(
        cls, snapshot: Snapshot, slot: Slot, named: Sequence[PublishedModule] | None
    ) -> "_Promotion":
        channel, live = snapshot.modules(slot), snapshot.live.modules(slot)
        modules = [m for m in channel.replaces if not is_alike(m, channel, live)]
        defaults = changed_defaults(channel)
        if named is not None:
            named = [entry for entry in named if entry.slot == slot]
            modules = _with_companions({entry.module for entry in named}, modules, channel, live)
            packages = {entry.name for entry in named}
            defaults = {name: module for name, module in defaults.items() if name in packages}
        entries = with_changes(live.entries, {m: channel.entries.get(m) for m in modules})
        defaults = {name: m for name, m in defaults.items() if not m or m in entries}
        new = live.with_entries(entries, with_changes(live.defaults, defaults))
        if new != live:
            of_site = {key: getattr(channel, key) for key in ("site", "target", "site_facts")}
            new = new.model_copy(update=of_site)
        return cls(snapshot, slot, modules, defaults, channel, live, new)

    @property
    def arriving(self) -> list[PublishedModule]:
        return [self.new.entries[module] for module in self.modules if module in self.new.entries]

    def faults(self, judge: HealthChecker, tree: Tree) -> Iterator[str]:
        channel = self.own
        for module in self.modules:
            if stamp_in(self.old, module) not in (
                channel.replaces[module],
                stamp_in(channel, module),
            ):
                entry = channel.entries.get(module) or self.old.entries[module]
                yield f"{entry.label}: the live module has changed since the channel was made"
        for package, default in self.defaults.items():
            if self.old.defaults.get(package) not in (default, channel.live_defaults.get(package)):
                yield f"{package}: the live default has changed since the channel was made"
        for entry in self.arriving:
            if (health := health_of(judge, tree, entry, self.snapshot.folder(entry))).is_broken:
                yield f"{entry.label}: {health.reason}"
        unmet: dict[str, list[str]] = {}
        for module, needed in unmet_needs(self.new.entries):
            if module in self.modules or needed in self.modules:
                unmet.setdefault(module, []).append(needed)
        arriving = {entry.module: entry for entry in self.arriving}
        staying = {m: e for m, e in self.new.entries.items() if m not in arriving}
        for module, why in held_back_for_layout(staying, arriving).items():
            yield f"{arriving[module].label}: {why}"
        for module, needs in unmet.items():
            label = self.new.entries[module].label
            yield f"{label} would not get the {truncate_list(needs)} that it was tested with"


def _with_companions(
    named: set[str], changed: Sequence[str], channel: ModuleSet, live: ModuleSet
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


def _login(
    live: LoginSettings, channel: GenerationManifest, only: set[str] | None
) -> LoginSettings:
    """The live one with the channel's changes: all, or those to some partitions."""
    own, was = channel.login, channel.live_login
    changes = {
        name: own.partitions.get(name)
        for name in own.partitions | was.partitions
        if own.partitions.get(name) != was.partitions.get(name) and (only is None or name in only)
    }
    tools = own.tools if only is None and own.tools != was.tools else live.tools
    merged = {**live.partitions, **changes}
    return LoginSettings(
        tools=tools, partitions={name: kind for name, kind in merged.items() if kind}
    )


def _close_superseded(live: Tree, arrived: Sequence[PublishedModule]) -> None:
    installations = (entry.installation for entry in arrived)
    if groups := {(each.package, each.version): each.group for each in installations if each.group}:
        in_use = {entry.key for entry in live.entries()}
        close_installations(live.store, groups, lambda old: old.key in in_use)
