"""What changed lately in a deployed tree, as far as its users can see it."""

from collections.abc import Mapping

from stackgen.catalog.content import Change
from stackgen.deploy import Tree
from stackgen.deploy.history import events, generation_at, readable
from stackgen.deploy.modulefiles.placement import placement_of
from stackgen.model import TOOLS, Tool

MOST_GENERATIONS = 10


def recent_changes(tree: Tree, packages: Mapping[tuple[Tool, str], str]) -> list[Change]:
    """Newest first. `packages` has the package of each module that the catalogue shows.

    Who made a change, and their message, are for admins and stay out.
    """
    owners = {view.series(tool): (view.partition, tool) for view in tree.views() for tool in TOOLS}
    past = events(owners)
    oldest = past[-1].change.number - MOST_GENERATIONS if past else 0
    found: dict[tuple[int, str, str], Change] = {}
    for event in reversed(past):
        change, series = event.change, event.series
        partition, tool = owners[series]
        if change.number <= oldest:
            break
        before = generation_at(past, series, change.number - 1) if change.removed else None
        were_shown = {m for m, e in readable(before).entries.items() if not placement_of(e).hidden}
        kinds = {"added": change.added, "changed": change.changed, "removed": change.removed}
        for kind, modules in kinds.items():
            for module in modules:
                package = packages.get((tool, module))
                if package or (kind == "removed" and module in were_shown):
                    new = Change(
                        change.date.isoformat(timespec="seconds"), kind, module, package, []
                    )
                    partitions = found.setdefault((change.number, kind, module), new).partitions
                    if partition and partition not in partitions:
                        partitions.insert(0, partition)
    return list(found.values())
