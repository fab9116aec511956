"""`stackgen mirror`: one folder of sources from which both tools install offline."""

import shlex
from pathlib import Path

import click

from stackgen.cli.fetching import (
    FetchProgress,
    connections_option,
    hiding_credentials,
    strict_option,
    timeout_option,
)
from stackgen.cli.options import (
    format_option,
    names_argument,
    partition_option,
    print_results,
    project_option,
    site_option,
)
from stackgen.errors import Exit, worst


@click.command("mirror")
@names_argument
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The mirror. What is there already is kept.",
)
@format_option
@strict_option
@connections_option
@timeout_option
@partition_option
@project_option
@site_option
@click.pass_context
def command(
    ctx: click.Context,
    names: tuple[str, ...],
    out: Path,
    output_format: str,
    strict: bool,
    connections: int,
    timeout: int,
    partitions: tuple[str, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """Fill the cache, and from it a mirror that both tools install from with no network.

    The mirror holds the sources of the site's builds, or of those named, and of their
    dependencies. DIR is both a source path for EasyBuild and a mirror for Spack.
    """
    from stackgen import sources
    from stackgen.projects import load
    from stackgen.sources.mirror import closed_to_the_owner
    from stackgen.tools.mirror.filling import left_out
    from stackgen.tools.mirror.layout import places_of

    with hiding_credentials():
        builds = load(project, site).matrix(names, partitions=partitions).builds
    places = places_of(builds)
    progress = FetchProgress(list(places), as_text=output_format == "text")
    with sources.Downloader(connections, timeout) as net:
        results = sources.write_mirror(places, out, net, sources.Cache(), progress)
    for omission in left_out(builds):
        click.echo(f"warning: the mirror lacks {omission}", err=True)
    for reason in closed_to_the_owner(places):
        click.echo(f"warning: only you can read the mirror's source of {reason}", err=True)
    code = worst(result.status.exit_code(strict) for result in results)
    if output_format == "json":
        print_results(sources.with_line(result).to_json() for result in results)
    else:
        click.echo(sources.summary(results))
    if output_format == "text" and code is Exit.OK:
        folder = shlex.quote(str(out.absolute()))
        click.echo(f"\nFor stackgen:   export STACKGEN_MIRROR={folder}")
        # EasyBuild writes to its first source path, and the mirror may be read-only.
        click.echo(f"For EasyBuild:  export EASYBUILD_SOURCEPATH=$HOME/sources:{folder}")
        click.echo(f"For Spack:      spack mirror add stackgen {folder}")
    ctx.exit(code)
