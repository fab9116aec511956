"""`stackgen remove`: takes modules out of a deployed tree, and frees space."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackgen.cli.deployed import (
    existing_tree,
    message_option,
    one_tool_option,
    prefix_option,
)
from stackgen.cli.options import (
    format_option,
    partition_option,
    print_results,
    project_option,
    site_option,
)
from stackgen.errors import InputError

if TYPE_CHECKING:
    from stackgen.deploy.cleanup import UnusedInstallation
    from stackgen.model import Tool


@dataclass(frozen=True)
class _RemoveOptions:
    names: tuple[str, ...]
    prefix: Path | None
    tool: "Tool | None"
    partitions: tuple[str, ...]
    channel: str
    message: str
    unused: bool
    older_than: timedelta | None
    cache: bool
    dry_run: bool
    output_format: str
    project: Path | None
    site: str | None


def _age(ctx: click.Context, param: click.Parameter, text: str | None) -> timedelta | None:
    from stackgen.model.deployment import parse_age

    try:
        return None if text is None else parse_age(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("remove")
@click.argument("names", nargs=-1, metavar="NAME...")
@prefix_option
@one_tool_option
@partition_option
@click.option(
    "--channel",
    default="",
    metavar="NAME",
    help="Remove them from this channel, until `stackgen promote`. With no NAME, end the channel.",
)
@message_option
@click.option(
    "--unused",
    is_flag=True,
    help="In place of NAME: delete the installations that no module has used for 30 days, live "
    "or in a channel.",
)
@click.option(
    "--older-than",
    metavar="AGE",
    callback=_age,
    help="With --unused, spare what was in use within this time, such as 90d or 0s; by default, "
    "the site's deploy.keep_unused.",
)
@click.option(
    "--cache",
    is_flag=True,
    help="With --unused, clean the cache of `stackgen build`. The default where no tree is named.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be removed, and stop.")
@format_option
@project_option
@site_option
def command(**given: Any) -> None:
    """Take modules out of a deployed tree, or free space.

    NAME is a module (rocPRIM/3.4.1), a package at a version (rocprim@6.4.3), or a package with
    all of its modules. A module that others load is refused. The installations stay, for jobs that
    are running and for `stackgen rollback`, until --unused.
    """
    options = _RemoveOptions(**given)
    narrowed = options.names or options.tool or options.partitions
    if not options.unused and (options.cache or options.older_than is not None):
        raise InputError("--older-than and --cache go with --unused")
    if options.unused and not (narrowed or options.channel):
        _show_unused(_clean(options), options)
    elif options.names and not options.unused:
        _remove_modules(options)
    elif options.channel and not (narrowed or options.unused):
        _remove_channel(options)
    else:
        raise InputError(
            "name the modules to remove, or give --unused with no NAME, --tool, --partition "
            "or --channel"
        )


def _remove_modules(options: _RemoveOptions) -> None:
    from stackgen.deploy.differences import ModuleDifference
    from stackgen.deploy.removal import remove_modules

    tree = existing_tree(options.prefix, options.project, options.site)
    removed = remove_modules(
        tree.checked(options.channel, options.partitions),
        options.names,
        options.tool,
        dry_run=options.dry_run,
        partitions=options.partitions,
        message=options.message,
    )
    if options.output_format == "json":
        print_results(ModuleDifference("removed", entry).as_json() for entry in removed)
        return
    for entry in removed:
        click.echo(f"{'would remove' if options.dry_run else 'removed'} {entry.label}")
    if not options.dry_run:
        click.echo(
            "\nThe next deploy brings back what the site still lists. Later, to free the space:"
        )
        click.echo(f"\n    stackgen remove --unused --prefix {tree.root}")


def _remove_channel(options: _RemoveOptions) -> None:
    from stackgen.deploy.removal import remove_channel

    tree = existing_tree(options.prefix, options.project, options.site)
    remove_channel(tree, options.channel, dry_run=options.dry_run)
    if options.output_format == "json":
        print_results([{"channel": options.channel, "change": "removed"}])
    else:
        verb = "would remove" if options.dry_run else "removed"
        click.echo(f"{verb} the channel {options.channel}")


def _clean(options: _RemoveOptions) -> "list[UnusedInstallation]":
    from stackgen.deploy.cleanup import clean_cache, clean_tree, retention_of
    from stackgen.install import build_store
    from stackgen.projects import load

    found: list[UnusedInstallation] = []
    project = load(options.project, options.site) if options.cache or not options.prefix else None
    prefix = options.prefix or (project and not options.cache and project.site.deploy.prefix)
    if prefix:
        tree = existing_tree(Path(prefix), None, None)
        age = options.older_than
        if age is None and not options.prefix:
            age = retention_of(tree, project)
        found += clean_tree(tree, dry_run=options.dry_run, older_than=age)
    if project is not None and (options.cache or not prefix):
        click.echo(f"Cleaning the cache of `stackgen build`, {build_store().root}", err=True)
        found += clean_cache(
            build_store(), project, dry_run=options.dry_run, older_than=options.older_than
        )
    return found


def _show_unused(found: "list[UnusedInstallation]", options: _RemoveOptions) -> None:
    for each in found:
        if each.owner:
            click.echo(f"notice: only user {each.owner} can delete {each.folder}", err=True)
    found = [each for each in found if not each.owner]
    if options.output_format == "json":
        print_results(each.as_json() for each in found)
        return
    from rich.filesize import decimal

    verb = "would delete" if options.dry_run else "deleted"
    for each in found:
        click.echo(f"{verb} {each.folder}  {decimal(each.size)}")
    if found:
        total = decimal(sum(each.size for each in found))
        click.echo(f"\n{total} {'would be' if options.dry_run else 'were'} freed.")
    else:
        click.echo("Every installation is in use, or was too lately; see --older-than.")
