"""`stackgen diff`: what differs between two generations."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import (
    channel_option,
    existing_tree,
    one_tool_option,
    prefix_option,
    print_differences,
)
from stackgen.cli.options import (
    format_option,
    partition_option,
    project_option,
    site_option,
)

if TYPE_CHECKING:
    from stackgen.model import Tool


@click.command("diff")
@click.argument("old", required=False, metavar="[A")
@click.argument("new", required=False, metavar="[B]]")
@prefix_option
@one_tool_option
@partition_option
@channel_option
@format_option
@project_option
@site_option
def command(
    old: str | None,
    new: str | None,
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    channel: str,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """Show what differs between two generations.

    A and B are numbers from `stackgen history`, channels, or `live`. Without B, A is compared with
    what is published now; a channel alone shows what it would change. Without either, the last
    change is shown.
    """
    from stackgen.deploy.timeline import compare_generations

    tree = existing_tree(prefix, project, site).checked(channel, partitions)
    first, second = (
        int(each) if each and each.isdecimal() else each or None for each in (old, new)
    )
    found = compare_generations(tree, first, second, tool, partitions)
    print_differences(found, output_format, "They have the same modules.")
