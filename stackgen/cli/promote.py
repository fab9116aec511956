"""`stackgen promote`: gives all users what was tried in a channel."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import (
    dry_run_option,
    existing_tree,
    message_option,
    one_tool_option,
    prefix_option,
    print_differences,
)
from stackgen.cli.options import (
    format_option,
    names_argument,
    partition_option,
    project_option,
    site_option,
)

if TYPE_CHECKING:
    from stackgen.model import Tool


@click.command("promote")
@click.argument("channel")
@names_argument
@prefix_option
@one_tool_option
@partition_option
@message_option
@dry_run_option
@format_option
@project_option
@site_option
def command(
    channel: str,
    names: tuple[str, ...],
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    message: str,
    dry_run: bool,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """Give all users the modules that were tried in a channel.

    They get the very installations that were tested; nothing is built. With NAME, only that
    package or module goes live, with what it loads and its rebuilt dependents. If the live modules
    have changed since, so that something newer would be undone, nothing is promoted.
    """
    from stackgen.deploy.promotion import promote

    tree = existing_tree(prefix, project, site)
    found = promote(
        tree, channel, names, tool, partitions=partitions, message=message, dry_run=dry_run
    )
    print_differences(found, output_format, f"There is nothing to promote from {channel}.")
    if found and not dry_run and output_format == "text":
        click.echo(f"\nTo undo this:\n\n    stackgen rollback --prefix {tree.root}")
