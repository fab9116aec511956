"""The arguments and the output that several commands share."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.errors import Exit, StackgenError

if TYPE_CHECKING:
    from stackgen.loading import Project
    from stackgen.model import Build, Stack
    from stackgen.resolve import Matrix

AS_A_PROGRAM = object()
"""Click's `obj`, unless another Python program has called the command."""


def _or_before_the_command(ctx: click.Context, param: click.Parameter, value: object) -> object:
    return ctx.parent.params.get(str(param.name)) if value is None and ctx.parent else value


def _completing(sites: bool) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
        from stackgen.projects import load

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
partition_option = click.option(
    "--partition",
    "partitions",
    multiple=True,
    metavar="NAME",
    help="Only this partition of the site; may be repeated.",
)
names_argument = click.argument(
    "names", nargs=-1, metavar="[NAME]...", shell_complete=complete_recipes
)
changed_since_option = click.option(
    "--changed-since",
    "revision",
    metavar="GIT_REF",
    help="Only the packages that changed since this branch left GIT_REF, and their dependents.",
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="How to print the results.",
)


def narrowed(
    project: "Project", names: tuple[str, ...], revision: str | None, as_json: bool = False
) -> tuple[str, ...]:
    """The names to work on under `--changed-since`. The command ends where there are none.

    One with `--check` goes on, since an output folder can change while no recipe does.
    """
    if revision is None:
        return names
    from stackgen.upkeep.changes import changed_packages

    if (changed := changed_packages(project, revision)) is None:
        return names
    if wanted := tuple(x for x in changed if not names or x in project.build_names(names)):
        return wanted
    if click.get_current_context().params.get("check"):
        # Given names, `render` keeps what else the folder has, as it does after any change.
        return names or tuple(dict.fromkeys(each.spec.name for each in project.site.builds))
    click.echo(f"No package has changed since {revision}.", err=as_json)
    if as_json:
        print_results(())
    raise SystemExit(Exit.OK)


def print_results(results: Iterable[Mapping[str, object]]) -> None:
    """Print what `--format json` promises."""
    click.echo(json.dumps({"results": list(results)}, indent=2))


def matrix_fields(build: "Build", stack: "Stack") -> dict[str, str | None]:
    """The fields of a JSON row that say where in the site's matrix a build is."""
    return {
        "partition": stack.partition or None,
        "toolchain": build.toolchain_name or str(build.toolchain),
    }


def print_absent(matrix: "Matrix") -> None:
    """Note each build that cannot exist on some partitions or with some toolchains."""
    for absent in matrix.absent:
        click.echo(f"note: {absent}", err=True)


def print_older_targets(matrix: "Matrix") -> None:
    """Note each compiler that is too old for its target."""
    from stackgen.render.stack import older_targets

    for text in dict.fromkeys(t for stack in matrix.stacks.values() for t in older_targets(stack)):
        click.echo(f"note: {text}", err=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows in columns that line up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
