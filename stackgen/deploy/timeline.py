"""Look back at a tree's generations, compare two, and go back to one.

None of this needs a project, a network or a tool.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby

from stackgen.deploy.channels import existing_channel
from stackgen.deploy.differences import Difference, differences
from stackgen.deploy.generations import Generation, Series, fill, repeat
from stackgen.deploy.health import installation_damage, module_damage
from stackgen.deploy.history import Event, events, generation_at, next_change, readable
from stackgen.deploy.manifest import Change, Manifest
from stackgen.deploy.removal import forget_results
from stackgen.deploy.selection import label
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, StackgenError
from stackgen.model import TOOLS, Tool

_LIVE = "live"


@dataclass(frozen=True)
class Revision:
    """One generation of the whole tree: what one command changed, for any tool and partition."""

    change: Change
    tools: tuple[Tool, ...]
    partitions: tuple[str, ...]
    is_current: bool

    def as_json(self) -> dict[str, object]:
        row = self.change.model_dump(mode="json", exclude={"format", "id", "number"})
        where = {"tools": self.tools, "partitions": self.partitions, "current": self.is_current}
        return {"generation": self.change.number, **row, **where}


def history(tree: Tree, tool: Tool | None = None, partitions: Iterable[str] = ()) -> list[Revision]:
    """The generations that changed these modules, oldest first."""
    scope = _Scope(tree, tool, partitions)
    revisions = []
    for number, group in groupby(scope.past, key=lambda event: event.change.number):
        parts = list(group)
        modules = {
            kind: tuple(sorted({name for part in parts for name in getattr(part.change, kind)}))
            for kind in ("added", "changed", "removed")
        }
        places = [scope.places[part.series] for part in parts]
        tools = tuple(dict.fromkeys(tool for _, tool in places))
        names = tuple(dict.fromkeys(view.partition for view, _ in places if view.partition))
        change = parts[0].change.model_copy(update=modules)
        revisions.append(Revision(change, tools, names, number == scope.numbers[-1]))
    return revisions


def compare_generations(
    tree: Tree,
    old: int | str | None = None,
    new: int | str | None = None,
    tool: Tool | None = None,
    partitions: Iterable[str] = (),
) -> list[Difference]:
    """What differs from `old` to `new`. Each is a generation's number, a channel or `live`.

    `new` is by default what is published now, and `old` the generation before. A channel alone is
    compared with the live modules.
    """
    if isinstance(old, str) and new is None:
        old, new = _LIVE, old
    partitions = list(partitions)
    named = [_channel(tree, each) for each in (old, new) if isinstance(each, str)]
    names = partitions or [name for view in (tree, *named) for name in view.partitions]
    scope = _Scope(tree, tool, names)
    if old is None:
        old = scope.numbers[-2] if len(scope.numbers) > 1 else 0
    else:
        scope.check(old)
    scope.check(new)

    def manifest(view: Tree, tool: Tool, state: int | str | None) -> Manifest:
        if isinstance(state, int):
            generation = scope.generation(view.series(tool), state)
            return generation.manifest if generation else Manifest()
        return (view if state is None else _channel(view, state)).manifest(tool)

    pairs = ((manifest(*place, old), manifest(*place, new)) for place in scope.places.values())
    return [each for pair in pairs for each in differences(*pair)]


def rollback(
    tree: Tree,
    number: int | None = None,
    tool: Tool | None = None,
    *,
    partitions: Iterable[str] = (),
    message: str = "",
    deep: bool = False,
    dry_run: bool = False,
) -> tuple[int, list[Difference]]:
    """Publish generation `number` again, as a new one; by default the one before the current.

    Returns that number and what changes. If anything that it needs is damaged, nothing does.
    """
    with ExitStack() as held:
        if not dry_run:
            held.enter_context(tree.in_use())
            held.enter_context(tree.locked())
        scope = _Scope(tree, tool, partitions)
        if number is None and len(scope.numbers) < 2:
            raise InputError(f"{tree.root} has no earlier generation to go back to")
        number = scope.numbers[-2] if number is None else number
        scope.check(number)
        targets = {series: scope.generation(series, number) for series in scope.places}
        moves = {series: to for series, to in targets.items() if _differ(series.current, to)}
        if faults := [each for to in moves.values() if to for each in _faults(tree, to, deep)]:
            summary = f"generation {number} cannot be restored, so nothing was changed:"
            raise StackgenError("\n    ".join([summary, *faults]))
        found = [
            each
            for series, to in moves.items()
            for each in differences(readable(series.current), readable(to))
        ]
        if not dry_run:
            change = Change(action="rollback", origin=str(number), message=message)
            commits = (each.change.commit for each in scope.past if each.change.number == number)
            change = change.model_copy(update={"commit": next(commits, "")})
            drafts = {}
            for series, to in moves.items():
                numbered = next_change(tree.all_series(), series, change)
                numbered = numbered.between(readable(series.current), readable(to))
                drafts[series] = held.enter_context(series.draft(numbered))
                if to:
                    repeat(drafts[series], to)
                else:
                    fill(drafts[series], None, Manifest(), {})
            for series, draft in drafts.items():
                series.switch(draft)
    if not (dry_run or tree.channel):
        forget_results(each.entry for each in found)
    return number, found


class _Scope:
    """The folders of modules that a command is about, and their past."""

    def __init__(self, tree: Tree, tool: Tool | None, partitions: Iterable[str]) -> None:
        tools = [tool] if tool else TOOLS
        self.tree = tree
        self.places = {v.series(t): (v, t) for v in tree.views(partitions) for t in tools}
        self.everything: Sequence[Event] = events(tree.all_series())
        self.past = [event for event in self.everything if event.series in self.places]
        self.numbers = sorted({event.change.number for event in self.past})

    def check(self, state: int | str | None) -> None:
        known = {event.change.number for event in self.everything}
        if isinstance(state, int) and state not in known:
            raise InputError(f"there is no generation {state}; `stackgen history` lists them")

    def generation(self, series: Series, number: int) -> Generation | None:
        found = generation_at(self.past, series, number)
        if self.tree.channel and not found and series.current:
            raise InputError(f"{series.link} was not in the channel yet in generation {number}")
        return found


def _channel(tree: Tree, name: str) -> Tree:
    return tree.live if name == _LIVE else existing_channel(tree, name)


def _differ(current: Generation | None, target: Generation | None) -> bool:
    if current and target:
        return current.modules.resolve() != target.modules.resolve()
    return bool(target or readable(current).entries)


def _faults(tree: Tree, generation: Generation, deep: bool) -> Iterator[str]:
    entries, store = generation.manifest.entries.values(), tree.store
    faults = {label(entry): installation_damage(entry, store, deep) for entry in entries}
    if not any(faults.values()):
        faults = {label(entry): module_damage(entry, generation.modules) for entry in entries}
    yield from (f"{name}: {fault}" for name, fault in faults.items() if fault)
