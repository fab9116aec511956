"""`stackgen render`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.options import names_argument, project_option, site_option
from stackgen.errors import Exit

if TYPE_CHECKING:
    from stackgen.model import Tool


@click.command("render")
@names_argument
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder that takes easybuild/ and spack/.",
)
@click.option("--check", is_flag=True, help="Write nothing, and fail if DIR is out of date.")
@click.option(
    "--tool",
    type=click.Choice(["easybuild", "spack", "both"]),
    default="both",
    help="Whose files to write.",
)
@project_option
@site_option
def command(
    names: tuple[str, ...],
    out: Path,
    check: bool,
    tool: str,
    project: Path | None,
    site: str | None,
) -> None:
    """Write easyconfigs and Spack packages.

    With NAMEs, those packages and what they need are added to the ones that DIR has already.
    """
    from stackgen import render
    from stackgen.loading import load
    from stackgen.model import TOOLS
    from stackgen.tools import backend

    loaded = load(project, site)
    tools: list[Tool] = [each for each in TOOLS if tool in (each, "both")]
    named = loaded.names(names) if names else []
    earlier = [name for name in render.read_manifest(out).packages if name in loaded]
    stack = loaded.resolve(named, also=earlier if named else ())
    if len(tools) == 1:
        render.require_tool(stack, tools[0], named)
    rendered = render.render(stack, tools)
    for notice in rendered.notices:
        click.echo(f"note: {notice}", err=True)
    scope = tuple(f"{each}/" for each in tools)
    if check:
        changes = render.compare_output(rendered.files, out, scope)
        kinds = {"missing": changes.added, "differs": changes.changed, "stale": changes.removed}
        for kind, paths in kinds.items():
            for path in paths:
                click.echo(f"{kind}: {out / path}")
        click.echo("Render again to mend this." if changes else f"{out} is up to date.")
        raise SystemExit(Exit.FAILED if changes else Exit.OK)
    changes = render.write_output(rendered.files, out, scope, stack.packages)
    for path in changes.kept:
        click.echo(f"note: {out / path} is stale, but was edited and so is kept", err=True)
    click.echo(
        f"{out}: {len(rendered.files)} files ({len(changes.added)} new, "
        f"{len(changes.changed)} changed, {len(changes.removed)} removed). To install:"
    )
    for each in tools:
        click.echo(f"  {shlex.join(backend(each).install_folder_command(out / each))}")
