"""`stackgen test`: the smoke tests of a deployed tree, again."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import (
    RUNTIMES,
    channel_option,
    existing_tree,
    one_tool_option,
    prefix_option,
    print_columns,
    require_gpu_option,
    verdicts,
)
from stackgen.cli.options import (
    format_option,
    names_argument,
    partition_option,
    print_results,
    project_option,
    site_option,
)
from stackgen.errors import InputError, worst

if TYPE_CHECKING:
    from stackgen.model import Tool


@click.command("test")
@names_argument
@prefix_option
@one_tool_option
@partition_option
@channel_option
@click.option(
    "--runtime",
    type=click.Choice(RUNTIMES),
    help="Where to test; by default on the system that each module was built on.",
)
@require_gpu_option
@format_option
@project_option
@site_option
@click.pass_context
def command(
    ctx: click.Context,
    names: tuple[str, ...],
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    channel: str,
    runtime: str | None,
    require_gpu: bool,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """Run the smoke tests of the published modules again, as after a driver or OS update.

    NAME is a package or a module. The tests are those that each module passed when it was
    deployed, so no recipe is read. A test also fails if its verdict is weaker than it was.
    """
    from stackgen.deploy.retesting import retest
    from stackgen.install.progress import live_progress
    from stackgen.install.reports import summary

    tree = existing_tree(prefix, project, site).checked(channel, partitions)
    with live_progress() as watch:
        results = retest(
            tree,
            names,
            tool,
            runtime=runtime,
            require_gpu=require_gpu,
            watch=watch,
            partitions=partitions,
        )
    if not results:
        raise InputError(f"no module is published in {tree.root}, so there is nothing to test")
    if output_format == "json":
        print_results(each.as_json() for each in results)
    else:
        print_columns(
            [
                (r.status.replace("-", " "), r.partition, r.tool, r.module, verdicts(r.smoke))
                for r in results
            ]
        )
        click.echo(summary(results))
    ctx.exit(worst(each.exit_code for each in results))
