"""`stackgen remove`: takes modules out of a deployed tree."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import existing_tree, one_tool_option, prefix_option
from stackgen.cli.options import project_option, site_option
from stackgen.errors import InputError

if TYPE_CHECKING:
    from stackgen.model import Tool


@click.command("remove")
@click.argument("names", nargs=-1, metavar="NAME...")
@prefix_option
@one_tool_option
@click.option(
    "--unused",
    is_flag=True,
    help="In place of NAME: delete the installations that no published module uses. "
    "Jobs that still run on them will fail.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be removed, and stop.")
@project_option
@site_option
def command(
    names: tuple[str, ...],
    prefix: Path | None,
    tool: "Tool | None",
    unused: bool,
    dry_run: bool,
    project: Path | None,
    site: str | None,
) -> None:
    """Take modules out of a deployed tree. A module that others load is refused.

    NAME is a module (rocPRIM/3.4.1), a package at a version (rocprim@6.4.3), or a package with
    all of its modules. The installations stay, for jobs that are running, until --unused.
    """
    from stackgen.deploy import remove_modules, remove_unused

    if unused == bool(names) or (unused and tool):
        raise InputError("name the modules to remove, or give --unused with no NAME and no --tool")
    tree = existing_tree(prefix, project, site)
    if unused:
        keys = remove_unused(tree, dry_run=dry_run)
        for key in keys:
            click.echo(f"{'would delete' if dry_run else 'deleted'} {tree.store.folder(key)}")
        if not keys:
            click.echo("Every installation is in use.")
        return
    for entry in remove_modules(tree, names, tool, dry_run=dry_run):
        click.echo(f"{'would remove' if dry_run else 'removed'} {entry.module} ({entry.tool})")
    if not dry_run:
        click.echo("\nThe next deploy brings back what the site still lists. To free the space:")
        click.echo(f"\n    stackgen remove --unused --prefix {tree.root}")
