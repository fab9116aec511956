"""`stackgen bump`: adds a release to a recipe, or to several that move in step."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.fetching import (
    counting,
    hiding_credentials,
    prereleases_option,
    timeout_option,
)
from stackgen.cli.options import format_option, print_results, project_option
from stackgen.errors import worst

if TYPE_CHECKING:
    from stackgen.upkeep import RecipeBump


@click.command("bump")
@click.argument("name")
@click.argument("version", required=False)
@click.option(
    "--in-step",
    is_flag=True,
    help="Also move the recipes that are tied to NAME by a dependency on @{version}.",
)
@click.option(
    "--with",
    "others",
    multiple=True,
    metavar="NAME",
    help="Also move this recipe to the same version. May be repeated.",
)
@click.option("--url", metavar="URL", help="NAME's new archive, if its URL pattern does not fit.")
@click.option(
    "--move-pins", is_flag=True, help="Also change the sites that name the version before it."
)
@prereleases_option
@click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
@format_option
@timeout_option
@project_option
def command(
    name: str,
    version: str | None,
    in_step: bool,
    others: tuple[str, ...],
    url: str | None,
    move_pins: bool,
    prereleases: bool,
    dry_run: bool,
    output_format: str,
    timeout: int,
    project: Path | None,
) -> None:
    """Add VERSION, or the newest release, to a recipe, with its checksum and content digest.

    No other line changes. If a source cannot be fetched, no recipe is written. If a patch does not
    apply to the new version, the version is added all the same and the exit code is 1.
    """
    from stackgen import sources, upkeep
    from stackgen.projects import load

    if version is None and "@" in name and "/" not in name:
        name, _, version = name.partition("@")
    with hiding_credentials():
        with sources.Downloader(timeout=timeout) as net, counting("recipes") as count:
            loaded = load(project)
            group = [name, *others]
            bump = upkeep.plan_bump(
                loaded,
                upkeep.in_step_with(loaded, group) if in_step else group,
                net,
                sources.Cache(),
                version=version,
                url=url,
                prereleases=prereleases,
                move_pins=move_pins,
                on_progress=count,
            )
        if not dry_run:
            upkeep.write_edits(bump.edits)
    if output_format == "json":
        print_results(each.to_json() for each in bump.additions)
    else:
        for edit in bump.edits:
            click.echo(edit.diff())
        for addition in bump.additions:
            _print(addition, "would add" if dry_run else "added")
        if any(each.status == "failed" for each in bump.additions):
            click.echo("No recipe was changed.")
    raise SystemExit(worst(each.exit_code for each in bump.additions))


def _print(addition: "RecipeBump", verb: str) -> None:
    from stackgen.sources import printable

    version = addition.version
    outcome = {
        "added": f"{verb} {version}",
        "present": f"has {version} already",
        "held-back": f"{version} is held back, as the recipes move together",
        "failed": f"cannot add {version or 'a release'}",
    }
    lines = [f"{addition.package}: {outcome[addition.status]}", *addition.detail.splitlines()]
    lines += [str(patch) for patch in addition.patches]
    lines += [f"note: {note}" for note in addition.notes]
    click.echo("\n    ".join(map(printable, lines)))
