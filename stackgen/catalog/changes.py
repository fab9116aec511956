"""What changed lately in a deployed tree, as far as its users can see it."""

from collections.abc import Mapping
from datetime import UTC

from stackgen.catalog.content import ChangeRow
from stackgen.deploy import Tree
from stackgen.model import Tool

MOST_GENERATIONS = 10


def recent_changes(tree: Tree, packages: Mapping[tuple[Tool, str], str]) -> list[ChangeRow]:
    """Newest first. `packages` has the package of each module that the catalogue shows.

    Who made a change, and their message, are for admins and stay out.
    """
    line = tree.series.history()
    found: dict[tuple[str, str, str], ChangeRow] = {}
    for before, generation in reversed(
        [*zip([None, *line], line, strict=False)][-MOST_GENERATIONS:]
    ):
        change = generation.change
        for part in reversed(change.slots):
            was = before.readable_modules(part.slot).entries if before and part.removed else {}
            were_shown = {module for module, entry in was.items() if not entry.placement.hidden}
            kinds = {"added": part.added, "changed": part.changed, "removed": part.removed}
            for kind, module in ((k, m) for k, modules in kinds.items() for m in modules):
                package = packages.get((part.tool, module))
                if package or (kind == "removed" and module in were_shown):
                    date = change.date.astimezone(UTC).isoformat(timespec="seconds")
                    new = ChangeRow(date, kind, module, package, [])
                    partitions = found.setdefault((change.id, kind, module), new).partitions
                    if part.partition and part.partition not in partitions:
                        partitions.insert(0, part.partition)
    return sorted(found.values(), key=lambda each: each.date, reverse=True)
