"""`stackgen list`."""

from pathlib import Path

import click

from stackgen.cli.options import (
    format_option,
    matrix_fields,
    partition_option,
    print_absent,
    print_results,
    print_table,
    project_option,
    site_option,
)


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Include the recipes that stackgen ships.")
@format_option
@partition_option
@project_option
@site_option
def command(
    everything: bool,
    output_format: str,
    partitions: tuple[str, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """List the recipes, and the site's builds of each."""
    from stackgen.projects import load

    loaded = load(project, site)
    matrix = loaded.matrix(partitions=partitions)
    print_absent(matrix)
    builds: dict[str, list[dict[str, str | None]]] = {}
    for stack in matrix.stacks.values():
        for build in stack.builds:
            row = {"module": build.module, **matrix_fields(build, stack)}
            builds.setdefault(build.name, []).append(row)
    names = sorted({*(loaded if everything else loaded.own), *builds})
    of_recipes = {build.name for build in matrix.builds if not build.collected} | {*loaded.own}
    theirs = {b.name: b.package for b in sorted(matrix.builds, key=lambda b: b.version)}
    theirs = {name: each for name, each in theirs.items() if name not in of_recipes}
    if recipes := [name for name in names if name not in theirs]:
        loaded.select(recipes)
    packages = [theirs.get(name) or loaded[name] for name in names]
    if output_format == "json":
        print_results(
            {
                "package": package.name,
                "name": package.recipe.name,
                "summary": package.recipe.summary,
                "versions": list(map(str, sorted(package.recipe.versions, reverse=True))),
                "modules": list(_modules(builds.get(package.name, []))),
                "builds": builds.get(package.name, []),
            }
            for package in packages
        )
        return
    rows = [("RECIPE", "NEWEST", "BUILDS", "PARTITIONS", "SUMMARY")]
    for package in packages:
        recipe = package.recipe
        newest = max(recipe.versions, key=lambda version: (recipe.is_release(version), version))
        modules = _modules(builds.get(package.name, []))
        first, *others = [(name, ", ".join(on)) for name, on in modules.items()] or [("-", "")]
        rows.append((package.name, str(newest), *first, recipe.summary))
        rows += [("", "", *other, "") for other in others]
    print_table(rows if loaded.site.partitions else [(*row[:3], row[4]) for row in rows])


def _modules(builds: list[dict[str, str | None]]) -> dict[str, list[str]]:
    """The partitions that have each module."""
    modules: dict[str, list[str]] = {}
    for build in builds:
        modules.setdefault(str(build["module"]), []).append(build["partition"] or "")
    return modules
