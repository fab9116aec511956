"""The arguments and the output that several commands share."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import click

from stackgen.errors import StackgenError


def _or_before_the_command(ctx: click.Context, param: click.Parameter, value: object) -> object:
    return ctx.parent.params.get(str(param.name)) if value is None and ctx.parent else value


def _completing(sites: bool) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
        from stackgen.loading import load

        try:
            project = load(ctx.params.get("project"))
        except StackgenError:
            return []
        return [
            name for name in (project.site_files if sites else project) if name.startswith(start)
        ]

    return complete


complete_recipes = _completing(sites=False)
project_option = click.option(
    "--project",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    callback=_or_before_the_command,
    help="The project, where it is not the current folder.",
)
site_option = click.option(
    "--site",
    metavar="NAME|FILE",
    shell_complete=_completing(sites=True),
    callback=_or_before_the_command,
    help="The site; optional where there is one site or a default.yaml.",
)
names_argument = click.argument(
    "names", nargs=-1, metavar="[NAME]...", shell_complete=complete_recipes
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="How to print the results.",
)


def print_results(results: Iterable[Mapping[str, object]]) -> None:
    """Print what `--format json` promises."""
    click.echo(json.dumps({"results": list(results)}, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows in columns that line up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
