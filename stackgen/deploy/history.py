"""The history of a tree, which is read from its generations and kept nowhere else.

All tools and partitions share one run of numbers, and what one command publishes for several of
them has one number. Generation N of the tree is, for each, its last generation up to N. A channel
has a run of numbers of its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stackgen.deploy.generations import Generation, Series
from stackgen.deploy.manifest import Change, DamagedError, Manifest


@dataclass(frozen=True)
class Event:
    """One generation of one series."""

    series: Series
    generation: Generation
    change: Change
    is_recorded: bool = True


def events(all_series: Iterable[Series]) -> list[Event]:
    """Every published generation, oldest first."""
    recorded, unrecorded = [], []
    for series in all_series:
        before = None
        for generation in series.published:
            if change := _recorded(generation):
                recorded.append(Event(series, generation, change))
            else:
                change = generation.guess_change().between(*map(readable, (before, generation)))
                unrecorded.append(Event(series, generation, change, is_recorded=False))
            before = generation
    # The first release counted for each tool apart, so its generations are numbered anew by date.
    taken, number = {event.change.number for event in recorded}, 0
    for event in sorted(unrecorded, key=lambda each: (each.change.date, each.change.number)):
        number = max(number + 1, event.change.number)
        while number in taken:
            number += 1
        change = event.change.model_copy(update={"number": number})
        recorded.append(Event(event.series, event.generation, change, is_recorded=False))
    return sorted(recorded, key=lambda event: event.change.number)


def next_change(all_series: Iterable[Series], series: Series, change: Change) -> Change:
    """`change` with the number that its generation of `series` gets. Hold the tree's lock."""
    past = events(all_series)
    for event in past:
        if not event.is_recorded:
            event.generation.record(event.change)
    last = past[-1].change.number if past else 0
    newest = [event for event in past if event.change.number == last]
    goes_on = newest and all(e.change.id == change.id and e.series != series for e in newest)
    # Generations outlive their link, where an admin has deleted that.
    own = (int(generation.folder.name) + 1 for generation in series.published)
    return change.model_copy(update={"number": max([last if goes_on else last + 1, *own])})


def generation_at(past: Sequence[Event], series: Series, number: int) -> Generation | None:
    """What a series was in the tree's generation `number`; nothing if it began later."""
    own = (event for event in reversed(past) if event.series == series)
    return next((event.generation for event in own if event.change.number <= number), None)


def readable(generation: Generation | None) -> Manifest:
    """A generation's manifest; an empty one where there is none, or it is damaged."""
    try:
        return generation.manifest if generation else Manifest()
    except DamagedError:
        return Manifest()


def _recorded(generation: Generation) -> Change | None:
    try:
        return generation.change
    except DamagedError:
        return None
