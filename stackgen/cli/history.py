"""`stackgen history`: the generations of a deployed tree."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import (
    channel_option,
    existing_tree,
    one_tool_option,
    prefix_option,
    print_columns,
)
from stackgen.cli.options import (
    format_option,
    partition_option,
    print_results,
    project_option,
    site_option,
)

if TYPE_CHECKING:
    from stackgen.model import Tool


@click.command("history")
@prefix_option
@one_tool_option
@partition_option
@channel_option
@format_option
@project_option
@site_option
def command(
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    channel: str,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """List the generations, with who made each, when and why.

    They come oldest first. `stackgen diff` compares two, and `stackgen rollback` goes back to one.
    """
    from stackgen.deploy.timeline import history

    tree = existing_tree(prefix, project, site).checked(channel, partitions)
    revisions = history(tree, tool, partitions)
    if output_format == "json":
        print_results(each.as_json() for each in revisions)
        return
    rows = []
    for each in revisions:
        change = each.change
        kinds = ("added", "changed", "removed")
        counts = (f"{len(found)} {kind}" for kind in kinds if (found := each.modules(kind)))
        origin = f"to {change.origin}" if change.action == "rollback" else change.origin
        commit, dash, state = change.commit.partition("-")
        rows.append(
            (
                f"{each.number} (current)" if each.is_current else str(each.number),
                f"{change.date.astimezone():%Y-%m-%d %H:%M}",
                change.user,
                f"{change.action} {origin}".rstrip(),
                ", ".join(each.partitions),
                ", ".join(counts) or "unchanged",
                commit[:10] + dash + state,
                " ".join(change.message.split()),
            )
        )
    headings = (
        "GENERATION",
        "DATE",
        "USER",
        "ACTION",
        "PARTITIONS",
        "MODULES",
        "COMMIT",
        "MESSAGE",
    )
    print_columns(rows, headings)
    if not rows:
        click.echo(f"Nothing has been published in {tree.root}.")
