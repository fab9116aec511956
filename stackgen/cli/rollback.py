"""`stackgen rollback`: publishes an earlier generation again."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import (
    channel_option,
    deep_option,
    dry_run_option,
    existing_tree,
    message_option,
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


@click.command("rollback")
@click.argument("generation", required=False, type=click.IntRange(min=1))
@prefix_option
@one_tool_option
@partition_option
@channel_option
@message_option
@deep_option
@dry_run_option
@format_option
@project_option
@site_option
def command(
    generation: int | None,
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    channel: str,
    message: str,
    deep: bool,
    dry_run: bool,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """Go back to an earlier generation of the modules.

    GENERATION is a number from `stackgen history`; by default the last command is undone. The
    rollback is a new generation, so a second one undoes it. It needs no project, network or tool,
    and changes nothing if an installation that it needs is gone or damaged.
    """
    from stackgen.deploy.timeline import rollback

    tree = existing_tree(prefix, project, site).checked(channel, partitions)
    number, found = rollback(
        tree, generation, tool, partitions=partitions, message=message, deep=deep, dry_run=dry_run
    )
    print_differences(found, output_format, f"The modules are those of generation {number}.")
    if found and not dry_run and output_format == "text":
        click.echo(f"\nThe modules are again those of generation {number}.")
        click.echo("The next deploy publishes what the recipes say, so change them back too.")
