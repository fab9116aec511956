"""`stackgen catalog`."""

from pathlib import Path

import click

from stackgen.cli.deployed import prefix_option
from stackgen.cli.options import project_option, site_option


@click.command("catalog")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder that takes index.html and the other pages.",
)
@click.option("--title", metavar="TEXT", help="The catalogue's name, on every page.")
@click.option(
    "--records",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    metavar="DIR",
    help="Also show the results in DIR, a copy of records/ from another cache. May be repeated.",
)
@prefix_option
@click.option(
    "--advisories",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    metavar="PATH",
    help="Mark the modules that these OSV records affect: a folder or a zip. May be repeated.",
)
@project_option
@site_option
def command(
    out: Path,
    title: str | None,
    records: tuple[Path, ...],
    prefix: Path | None,
    advisories: tuple[Path, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """Write a static web catalogue of the site's software.

    It shows the latest results of `verify`, `build` and `deploy` for each recipe as it is now. The
    pages work from any folder or web server, and load nothing from outside.
    """
    from stackgen.catalog import write_catalog
    from stackgen.projects import load

    written = write_catalog(
        load(project, site), out, title=title, records=records, prefix=prefix, advisories=advisories
    )
    for notice in written.notices:
        click.echo(f"note: {notice}", err=True)
    changes = written.changes
    click.echo(out / "index.html")
    click.echo(
        f"packages: {written.packages}; results shown: {written.results}; files: "
        f"{len(changes.added)} new, {len(changes.changed)} changed, {len(changes.removed)} removed"
    )
