"""`stackgen new`: drafts a recipe from a release."""

import shlex
from pathlib import Path

import click

from stackgen.cli.fetching import hiding_credentials, timeout_option
from stackgen.cli.options import project_option, site_option


@click.command("new")
@click.argument("url")
@click.option("--name", metavar="NAME", help="The package's name, in place of the guess.")
@click.option("--version", metavar="VERSION", help="The release's version, in place of the guess.")
@click.option("--dry-run", is_flag=True, help="Print the recipe, and write nothing.")
@timeout_option
@project_option
@site_option
def command(
    url: str,
    name: str | None,
    version: str | None,
    dry_run: bool,
    timeout: int,
    project: Path | None,
    site: str | None,
) -> None:
    """Draft recipes/NAME/recipe.yaml from the release archive at URL.

    The archive is read, and nothing in it is run. Each guess is marked in a comment. No recipe is
    overwritten, and a folder that is not a project yet becomes one.
    """
    from stackgen import sources, upkeep
    from stackgen.loading import Project

    with hiding_credentials(), sources.Downloader(timeout=timeout) as net:
        loaded = Project(project or Path(), site)
        draft = upkeep.draft_recipe(url, loaded, net, sources.Cache(), name=name, version=version)
    file = None if dry_run else upkeep.write_draft(draft, loaded)
    for warning in draft.warnings:
        click.echo(sources.printable(f"warning: {warning}"), err=True)
    if not file:
        click.echo(draft.text, nl=False)
        return
    recipe = draft.recipe
    where = [*(["--project", str(project)] if project else []), *(["--site", site] if site else [])]
    click.echo(f"Wrote {file}: {recipe.name} {draft.version}, built with {recipe.build.system}.")
    click.echo('Check each line that is marked "guess", and then:\n')
    for step in ("lint", "build", "sanity"):
        click.echo(f"    {shlex.join(['stackgen', step, recipe.key, *where])}")
