"""What `sbom` and `audit` work on: a deployed tree, or else what the site would build."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from stackgen.audit.inventory import InventoryItem
    from stackgen.loading import Project

tree_option = click.option(
    "--prefix",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="A deployed tree. Without it, what the site would build.",
)


def chosen_items(
    project: "Project",
    names: Sequence[str],
    prefix: Path | None,
    partitions: Sequence[str],
    channel: str,
) -> "list[InventoryItem]":
    from stackgen.audit import items_of_builds, items_of_tree
    from stackgen.deploy import Tree
    from stackgen.deploy.selection import select, with_needs

    if not prefix:
        if channel:
            raise InputError("--channel needs --prefix")
        items = items_of_builds(project.matrix(names, partitions=partitions).builds)
    else:
        tree = Tree.existing(prefix).checked(channel, partitions)
        entries = tree.entries(partitions=partitions)
        if names:
            entries = with_needs(entries, select(entries, names))
        items = items_of_tree(tree, entries, project)
    if not items:
        what = f"{prefix} has no published module" if prefix else "the site has no builds"
        raise UnavailableError(f"{what}, so there is nothing to list")
    return items
