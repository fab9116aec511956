"""Look back at a tree's generations, compare two, and go back to one.

None of this needs a project, a network or a tool.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from stackgen.deploy.differences import ModuleDifference, differences
from stackgen.deploy.health import health_of
from stackgen.deploy.removal import forget_results
from stackgen.deploy.snapshot import Snapshot, narrowed
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, StackgenError
from stackgen.generations.draft import GenerationDraft, drafting
from stackgen.generations.generation import Generation
from stackgen.generations.records import GenerationChange, Slot, SlotChange
from stackgen.model import Tool
from stackgen.store.health import HealthChecker
from stackgen.store.records import DamagedRecordError

_LIVE = "live"


@dataclass(frozen=True)
class GenerationView:
    """One generation, as far as it is about some tools and partitions."""

    number: int
    change: GenerationChange
    is_current: bool

    def modules(self, kind: str) -> list[str]:
        """Those that were `added`, `changed` or `removed`."""
        return sorted({name for each in self.change.slots for name in getattr(each, kind)})

    @property
    def partitions(self) -> list[str]:
        return sorted({each.partition for each in self.change.slots} - {""})

    def as_json(self) -> dict[str, object]:
        return {
            "generation": self.number,
            **self.change.model_dump(mode="json", exclude={"format", "id", "slots"}),
            **{kind: self.modules(kind) for kind in ("added", "changed", "removed")},
            "tools": sorted({each.tool for each in self.change.slots}),
            "partitions": self.partitions,
            "current": self.is_current,
        }


def history(
    tree: Tree, tool: Tool | None = None, partitions: Iterable[str] = ()
) -> list[GenerationView]:
    """The generations that changed these modules, oldest first."""
    scope = _Scope(tree, tool, list(partitions))
    return [
        GenerationView(
            each.number,
            each.change.model_copy(update={"slots": scope.changes(each)}),
            each is scope.relevant[-1],
        )
        for each in scope.relevant
    ]


def compare_generations(
    tree: Tree,
    old: int | str | None = None,
    new: int | str | None = None,
    tool: Tool | None = None,
    partitions: Iterable[str] = (),
) -> list[ModuleDifference]:
    """What differs from `old` to `new`. Each is a generation's number, a channel or `live`.

    `new` is by default what is published now, and `old` what was there before the last command. A
    channel alone is compared with the live modules.
    """
    if isinstance(old, str) and new is None:
        old, new = _LIVE, old
    scope, now = _Scope(tree, tool, list(partitions)), tree.snapshot()

    def state(name: int | str) -> Snapshot:
        if isinstance(name, str):
            return tree.checked("" if name == _LIVE else name).snapshot()
        return _as_seen(_numbered(tree, name), now)

    before = _as_seen(scope.before_last_command(), now) if old is None else state(old)
    if old is None and tree.channel and not before.top:
        before = now.live
    after = now if new is None else state(new)
    slots = narrowed({*before.slots(), *after.slots()}, tool, scope.partitions)
    return [each for s in slots for each in differences(before.modules(s), after.modules(s))]


def rollback(
    tree: Tree,
    number: int | None = None,
    tool: Tool | None = None,
    *,
    partitions: Iterable[str] = (),
    message: str = "",
    deep: bool = False,
    dry_run: bool = False,
) -> tuple[int, list[ModuleDifference]]:
    """Publish generation `number` again, as a new one; by default, undo the last command.

    Returns that number and what changes. If anything that it needs is damaged, nothing does.
    """
    with tree.changing(dry_run) as was_mended:
        scope, head = _Scope(tree, tool, list(partitions)), tree.series.head(tree.channel)
        target = scope.before_last_command() if number is None else _numbered(tree, number)
        if not (head and (target := target or (head if was_mended else None))):
            raise InputError(f"{tree.root} has no earlier generation to go back to")
        if target.channel != tree.channel:
            where = f"--channel {target.channel}" if target.channel else "no --channel"
            raise InputError(f"generation {target.number} is another channel's; give {where}")
        moves = _moves(head, target, scope)
        if faults := list(_faults(tree, target, moves, deep)):
            summary = f"generation {target.number} cannot be restored, so nothing was changed:"
            raise StackgenError("\n    ".join([summary, *faults]))
        if (
            was_mended
            and not moves
            and (faults := list(_faults(tree, target, [*target.slots], deep)))
        ):
            summary = "the tree's links are restored, but these need `stackgen deploy`:"
            raise StackgenError("\n    ".join([summary, *faults]))
        pairs = ((head.readable_modules(slot), target.modules(slot)) for slot in moves)
        found = [each for pair in pairs for each in differences(*pair)]
        if not dry_run:
            how = {"origin": str(target.number), "message": message, "commit": target.change.commit}
            with drafting(tree.series, tree.channel) as draft:
                _restore(draft, target, moves, scope)
                if draft.has_changes:
                    draft.publish(GenerationChange(action="rollback").model_copy(update=how))
    if not (dry_run or tree.channel):
        forget_results(each.entry for each in found)
    return target.number, found


class _Scope:
    """The slots that a command is about, and their past."""

    def __init__(self, tree: Tree, tool: Tool | None, partitions: Sequence[str]) -> None:
        self.tool, self.partitions, self.is_whole = tool, partitions, not (tool or partitions)
        head = tree.series.head(tree.channel)
        self.line = [
            g for g in tree.series.history(tree.channel) if head and g.number <= head.number
        ]
        self.relevant = [each for each in self.line if self.is_whole or self.changes(each)]

    def slots(self, slots: Iterable[Slot]) -> list[Slot]:
        return narrowed(slots, self.tool, self.partitions)

    def changes(self, generation: Generation) -> tuple[SlotChange, ...]:
        return tuple(each for each in generation.change.slots if self.slots([each.slot]))

    def before_last_command(self) -> Generation | None:
        """Under Slurm, one command makes a generation for each partition."""
        if not self.relevant:
            return None
        last = self.relevant[-1]
        earlier = (each for each in reversed(self.line) if each.number < last.number)
        return next((each for each in earlier if each.change.id != last.change.id), None)


def _numbered(tree: Tree, number: int) -> Generation:
    series = tree.series
    everything = (each for name in ["", *series.channels] for each in series.history(name))
    if found := next((each for each in everything if each.number == number), None):
        return found
    raise InputError(f"there is no generation {number}; `stackgen history` lists them")


def _as_seen(generation: Generation | None, now: Snapshot) -> Snapshot:
    is_a_channels = generation and generation.channel
    return Snapshot(now.base, generation) if is_a_channels else Snapshot(generation)


def _moves(head: Generation, target: Generation, scope: _Scope) -> list[Slot]:
    """The slots that change. Each of the target's records must be whole, or none does."""
    slots = scope.slots({*head.folders(), *target.slots})
    for slot in slots:
        target.modules(slot)
    try:
        return [slot for slot in slots if _home(head, slot) != _home(target, slot)]
    except DamagedRecordError:
        if not scope.is_whole:
            raise
        return slots


def _home(generation: Generation, slot: Slot) -> int | None:
    return generation.slots[slot].home if slot in generation.slots else None


def _faults(tree: Tree, target: Generation, moves: Sequence[Slot], deep: bool) -> Iterator[str]:
    judge = HealthChecker(tree.store, deep=deep)
    for slot in (each for each in moves if each in target.slots):
        folder = target.folder(slot)
        for entry in target.modules(slot).entries.values():
            if (health := health_of(judge, tree, entry, folder)).is_damaged:
                yield f"{entry.label}: {health.reason}"


def _restore(
    draft: GenerationDraft, target: Generation, moves: Sequence[Slot], scope: _Scope
) -> None:
    with suppress(DamagedRecordError):  # Then every slot moves.
        draft.start_from_base()
    for slot in moves:
        draft.restore(slot, target)
    was = target.manifest
    if scope.is_whole:
        draft.login, draft.live_login = was.login, was.live_login
        return
    moved = {slot.partition for slot in moves}
    kinds = {name: kind for name, kind in was.login.partitions.items() if name in moved}
    draft.login = draft.login.model_copy(update={"partitions": draft.login.partitions | kinds})
