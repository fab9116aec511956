"""Take modules out of a tree. Their installations stay until clean-up."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from stackgen.deploy.channels import starting_point, successor
from stackgen.deploy.selection import select
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.generations.records import GenerationChange, PublishedModule
from stackgen.model import Tool
from stackgen.records import ResultStore


def remove_modules(
    tree: Tree,
    names: Iterable[str],
    tool: Tool | None = None,
    *,
    dry_run: bool = False,
    partitions: Iterable[str] = (),
    message: str = "",
) -> list[PublishedModule]:
    """Unpublish the modules that `names` mean. Their installations stay, for running jobs."""
    with tree.changing(dry_run):
        snapshot = tree.snapshot()
        sets = {s: starting_point(tree, snapshot, s) for s in snapshot.slots(tool, partitions)}
        leaving = select(
            [entry for each in sets.values() for entry in each.entries.values()], names
        )
        staying = {entry.slot: dict(sets[entry.slot].entries) for entry in leaving}
        for entry in leaving:
            del staying[entry.slot][entry.module]
        problems = [p for each in leaving for p in _still_needed(each, staying[each.slot].values())]
        if problems:
            raise InputError(*problems)
        if dry_run:
            return leaving
        with tree.draft() as draft:
            for slot, entries in staying.items():
                old = sets[slot]
                new = old.with_entries(entries, old.defaults)
                draft.write(
                    slot, *successor(tree, snapshot, slot, new, old.entries.keys() - entries)
                )
            draft.publish(GenerationChange(action="remove", message=message))
    if not tree.channel:
        forget_results(leaving)
    return leaving


def remove_channel(tree: Tree, channel: str, *, dry_run: bool = False) -> None:
    """End a channel. Those who ask for it get the live modules from now on."""
    # A run that was killed has ended it already, and left its folder.
    if not tree.in_channel(channel).series.top(channel).is_dir():
        tree.checked(channel)
    with tree.changing(dry_run):
        if not dry_run:
            tree.series.end(channel)


def forget_results(entries: Iterable[PublishedModule]) -> None:
    """Keep the catalogue from showing what was deployed under these modules' names."""
    # An admin with no home folder has no records either.
    with suppress(InputError):
        for entry in entries:
            where = {"partition": entry.partition} if entry.partition else {}
            ResultStore().forget(
                "deploy", entry.name, tool=entry.tool, module=entry.module, **where
            )


def _still_needed(entry: PublishedModule, staying: Iterable[PublishedModule]) -> Iterator[Problem]:
    if users := [each.module for each in staying if each.needs.get(entry.module) == entry.key]:
        message = f"{entry.label} is needed by {', '.join(users)}; nothing was removed"
        yield Problem(message, remedy="name them too, to remove them together")
