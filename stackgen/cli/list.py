"""`stackgen list`."""

from pathlib import Path

import click

from stackgen.cli.options import (
    format_option,
    print_results,
    print_table,
    project_option,
    site_option,
)


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Include the recipes that stackgen ships.")
@format_option
@project_option
@site_option
def command(everything: bool, output_format: str, project: Path | None, site: str | None) -> None:
    """List the recipes, and the site's builds of each."""
    from stackgen.loading import load

    loaded = load(project, site)
    stack = loaded.resolve()
    names = sorted({*(loaded if everything else loaded.own), *(b.name for b in stack.builds)})
    packages = loaded.select(names) if names else []
    if output_format == "json":
        print_results(
            {
                "package": package.name,
                "name": package.recipe.name,
                "summary": package.recipe.summary,
                "versions": list(map(str, sorted(package.recipe.versions, reverse=True))),
                "modules": [build.module for build in stack.builds_of(package.name)],
            }
            for package in packages
        )
        return
    rows = [("RECIPE", "NEWEST", "BUILDS", "SUMMARY")]
    for package in packages:
        recipe = package.recipe
        newest = max(recipe.versions, key=lambda version: (recipe.is_release(version), version))
        first, *others = [build.module for build in stack.builds_of(package.name)] or ["-"]
        rows.append((package.name, str(newest), first, recipe.summary))
        rows += [("", "", module, "") for module in others]
    print_table(rows)
