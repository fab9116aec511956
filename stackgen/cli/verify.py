"""`stackgen verify`: checks each source against upstream."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.fetching import (
    FetchProgress,
    connections_option,
    hiding_credentials,
    strict_option,
    timeout_option,
)
from stackgen.cli.options import print_results, project_option, site_option
from stackgen.cli.variables import variables_options
from stackgen.errors import Exit, worst

if TYPE_CHECKING:
    from stackgen.sources import SourceResult


@click.command("verify")
@click.argument("targets", nargs=-1, metavar="[NAME|PATH]...")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "junit", "github"]),
    default="text",
    help="How to print the results; github is text with annotations for GitHub Actions.",
)
@click.option(
    "--junit",
    "junit_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the results to FILE as JUnit XML.",
)
@click.option(
    "--changed-since",
    "revision",
    metavar="GIT_REF",
    help="Check only the pins that have changed since this branch left GIT_REF.",
)
@variables_options
@strict_option
@connections_option
@timeout_option
@project_option
@site_option
@click.pass_context
def command(
    ctx: click.Context,
    targets: tuple[str, ...],
    output_format: str,
    junit_file: Path | None,
    revision: str | None,
    variables: dict[str, str],
    strict: bool,
    connections: int,
    timeout: int,
    project: Path | None,
    site: str | None,
) -> None:
    """Download each source from upstream, check it, and explain any mismatch.

    Every version, extra source and patch is checked, and no pin is rewritten. A PATH is a recipe,
    an easyconfig, a Spack package.py, or a folder of them. Exits 1 where a source has changed or
    is gone, and 3 where one could not be checked.
    """
    from stackgen import sources
    from stackgen.cli.selection import VerifySelection
    from stackgen.projects import load
    from stackgen.records import ResultStore
    from stackgen.sources.recipes import with_lines

    selection = VerifySelection(revision, variables)
    with hiding_credentials():
        selection.add(targets, load(project, site), every_site=site is None)
    refs, records = selection.refs, ResultStore()
    unchecked = list(map(sources.SourceResult.unchecked, dict.fromkeys(selection.unread)))
    as_text = output_format in ("text", "github")
    progress = FetchProgress(refs, as_text)

    def on_result(result: "SourceResult") -> None:
        progress(result)
        package = selection.packages.get(result.ref)
        if package and result.status is not sources.SourceStatus.REPLACED:
            key = result.ref.record_key
            records.write("verify", package.name, package.fingerprint, key, result.to_json())

    with sources.Downloader(connections, timeout) as net:
        results = sources.verify(refs, net, sources.Cache(), on_result, selection.replaces)
    results = [*with_lines(results), *unchecked]
    for result in unchecked if as_text else ():
        click.echo(sources.describe(result))
    if output_format == "json":
        print_results(result.to_json() for result in results)
    elif output_format == "junit":
        click.echo(sources.junit(results, strict), nl=False)
    else:
        click.echo(sources.summary(results))
    if output_format == "github":
        for annotation in sources.github_annotations(results, strict):
            click.echo(annotation)
    for problem in selection.unreadable:
        click.echo(sources.redact(str(problem)), err=True)
    if junit_file:
        junit_file.parent.mkdir(parents=True, exist_ok=True)
        junit_file.write_text(sources.junit(results, strict))
    codes = (result.exit_code(strict) for result in results)
    ctx.exit(Exit.BAD_INPUT if selection.unreadable else worst(codes))
