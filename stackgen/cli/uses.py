"""`stackgen uses`: what depends on a package, in a deployed tree."""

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


@click.command("uses")
@click.argument("name")
@prefix_option
@one_tool_option
@partition_option
@channel_option
@format_option
@project_option
@site_option
def command(
    name: str,
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    channel: str,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """List the modules that depend on NAME, directly or not.

    NAME is a module, a package, a version as in zlib@1.3.1, or something that the site provides.
    A module that needed it only to be built is listed too, since it may have linked it in.
    """
    from stackgen.deploy.usage import users_of

    tree = existing_tree(prefix, project, site).checked(channel, partitions)
    found = users_of(tree.entries(tool, partitions), name)
    if output_format == "json":
        print_results(each.as_json() for each in found)
        return
    rows = [(use.entry.partition, use.entry.tool, use.entry.module, str(use)) for use in found]
    print_columns(rows)
    if not rows:
        click.echo(f"No module depends on {name}.")
