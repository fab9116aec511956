"""`stackgen sanity`: writes a recipe's sanity checks from an installation."""

from pathlib import Path

import click

from stackgen.cli.options import complete_recipes, project_option, site_option


@click.command("sanity")
@click.argument("name", shell_complete=complete_recipes)
@click.option(
    "--prefix",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The deployed tree that has it, where that is not the site's.",
)
@click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
@project_option
@site_option
def command(
    name: str, prefix: Path | None, dry_run: bool, project: Path | None, site: str | None
) -> None:
    """Add sanity paths and import checks to a recipe, from what its builds have installed.

    It looks at the installations of `stackgen build` and of the deployed tree. Checks that the
    recipe has already stay as they are.
    """
    from stackgen.editing import write_edits
    from stackgen.install.installed import stores_with
    from stackgen.projects import load
    from stackgen.upkeep.groups import editable
    from stackgen.upkeep.sanity import plan_sanity

    loaded = load(project, site)
    [package] = editable(loaded, [name])
    stores = stores_with(prefix or loaded.site.deploy.prefix)
    edit = plan_sanity(package, loaded.builds(package.name), stores)
    if edit.old == edit.new:
        click.echo(f"{package.name} has all the checks that its installations suggest.")
        return
    if not dry_run:
        write_edits([edit])
    click.echo(edit.diff())
