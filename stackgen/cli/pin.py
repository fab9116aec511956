"""`stackgen pin`: fills in the checksums, content digests and commits that recipes lack."""

from collections import Counter
from pathlib import Path

import click

from stackgen.cli.fetching import (
    connections_option,
    counting,
    hiding_credentials,
    timeout_option,
)
from stackgen.cli.options import format_option, print_results, project_option
from stackgen.errors import worst


@click.command("pin")
@click.argument("specs", nargs=-1, required=True, metavar="NAME[@VERSION]...")
@click.option(
    "--replace", is_flag=True, help="Replace a checksum or a commit that has changed upstream."
)
@click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
@format_option
@connections_option
@timeout_option
@project_option
def command(
    specs: tuple[str, ...],
    replace: bool,
    dry_run: bool,
    output_format: str,
    connections: int,
    timeout: int,
    project: Path | None,
) -> None:
    """Fill in what a recipe's versions lack: checksums, content digests and the commits of tags.

    A pin that upstream no longer matches is explained as by `verify`, and is kept unless --replace
    is given. What can be pinned is written, even where other sources fail.
    """
    from stackgen import sources, upkeep
    from stackgen.projects import load

    with hiding_credentials():
        with sources.Downloader(connections, timeout) as net, counting("sources") as count:
            plan = upkeep.plan_pins(
                load(project), specs, net, sources.Cache(), replace=replace, on_progress=count
            )
        if output_format == "text":
            for each in plan.pinnings:
                if each.status != "complete":
                    click.echo(each.describe())
        if not dry_run:
            upkeep.write_edits(plan.edits)
    if output_format == "json":
        print_results(each.to_json() for each in plan.pinnings)
    else:
        for edit in plan.edits:
            click.echo(edit.diff())
        counts = Counter(each.status for each in plan.pinnings)
        said = ", ".join(f"{n} {status}" for status, n in counts.items()) or "Nothing to pin"
        click.echo(said + ("; nothing was written." if dry_run and plan.edits else "."))
        if counts["changed"]:
            click.echo("If you trust a change, `stackgen pin NAME@VERSION --replace` accepts it.")
    raise SystemExit(worst(each.exit_code for each in plan.pinnings))
