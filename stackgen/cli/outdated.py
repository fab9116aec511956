"""`stackgen outdated`: which recipes have newer releases upstream."""

from collections import Counter
from pathlib import Path

import click

from stackgen.cli.fetching import (
    connections_option,
    counting,
    hiding_credentials,
    prereleases_option,
    timeout_option,
)
from stackgen.cli.options import (
    format_option,
    names_argument,
    print_results,
    print_table,
    project_option,
)
from stackgen.errors import worst


@click.command("outdated")
@names_argument
@prereleases_option
@click.option("--check", is_flag=True, help="Fail where there is a newer release.")
@format_option
@connections_option
@timeout_option
@project_option
def command(
    names: tuple[str, ...],
    prereleases: bool,
    check: bool,
    output_format: str,
    connections: int,
    timeout: int,
    project: Path | None,
) -> None:
    """Look for newer releases, in git tags and on download pages.

    Exits 3 where the releases of a recipe could not be listed.
    """
    from stackgen import sources, upkeep
    from stackgen.projects import load

    with hiding_credentials():
        packages = load(project).select(names)
    with sources.Downloader(connections, timeout) as net, counting("recipes") as count:
        found = upkeep.find_outdated(packages, net, prereleases=prereleases, on_progress=count)
    if output_format == "json":
        print_results(each.to_json() for each in found)
    else:
        rows = [
            (e.package, str(e.current or "-"), str(e.latest or "-"), e.status, e.detail)
            for e in found
        ]
        header = ("RECIPE", "HAS", "UPSTREAM", "STATUS", "")
        print_table([header, *(tuple(map(sources.printable, row)) for row in rows)])
        counts = Counter(each.status for each in found)
        click.echo(", ".join(f"{n} {status}" for status, n in counts.items()) or "No recipes.")
        if counts["outdated"]:
            click.echo("`stackgen bump NAME` adds the newest release.")
    raise SystemExit(worst(each.exit_code(check) for each in found))
