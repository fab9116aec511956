"""`stackgen render`."""

import re
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NoReturn

import click

from stackgen.cli.options import (
    changed_since_option,
    names_argument,
    narrowed,
    partition_option,
    project_option,
    site_option,
)
from stackgen.cli.replay import cache_slot
from stackgen.errors import Exit, InputError

if TYPE_CHECKING:
    from stackgen.model import Stack, Tool


@click.command("render")
@names_argument
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder that takes easybuild/ and spack/, or one folder with them for each partition.",
)
@click.option("--check", is_flag=True, help="Write nothing; show how DIR is out of date, and fail.")
@click.option(
    "--tool",
    type=click.Choice(["easybuild", "spack", "both"]),
    default="both",
    help="Whose files to write.",
)
@click.option(
    "--style",
    type=click.Choice(["site", "upstream"]),
    default="site",
    help="upstream writes files for the tools' public collections, and lists what they lack.",
)
@click.option(
    "--prefix",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="With --style upstream, a deployed tree whose installations give the sanity paths.",
)
@changed_since_option
@partition_option
@project_option
@site_option
def command(
    names: tuple[str, ...],
    out: Path,
    check: bool,
    tool: str,
    style: str,
    prefix: Path | None,
    revision: str | None,
    partitions: tuple[str, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """Write easyconfigs and Spack packages.

    With NAMEs, those packages and what they need are added to the ones that DIR has already.
    A file that was edited by hand is saved as FILE.edited before it is replaced.
    """
    from stackgen.model import TOOLS
    from stackgen.projects import load
    from stackgen.render.incremental import render_incrementally
    from stackgen.render.output import read_manifest, write_output
    from stackgen.render.site import render_site
    from stackgen.render.stack import require_tool
    from stackgen.tools import backend

    tools: list[Tool] = [each for each in TOOLS if tool in (each, "both")]
    open_project = partial(load, project, site, solves=False)
    loaded = None
    if revision is not None or names:
        loaded = open_project()
        names = tuple(loaded.build_names(narrowed(loaded, names, revision)))
    if style == "upstream":
        loaded = loaded or open_project()
        tree = prefix or loaded.site.deploy.prefix
        stack = loaded.matrix(names, partitions=partitions).overview
        _render_upstream(stack, tools, list(names), Path(tree) if tree else None, out, check)
        return
    if prefix:
        raise InputError("--prefix goes with --style upstream")
    manifest = read_manifest(out)
    slot = cache_slot({"project": project, "site": site, "tool": tool, "partitions": partitions})
    if slot and not names:
        rendered = render_incrementally(slot, open_project, tools, partitions)
    else:
        loaded = loaded or open_project()
        earlier = [name for name in manifest.packages if name in loaded]
        matrix = loaded.matrix(names, also=earlier if names else (), partitions=partitions)
        if len(tools) == 1:
            require_tool(matrix.overview, tools[0], names)
        rendered = render_site(loaded, matrix, tools)
    for notice in rendered.notices:
        click.echo(f"note: {notice}", err=True)
    folders = [(each, PurePosixPath(name, each)) for name in rendered.partitions for each in tools]
    scope = {f"{folder}/" for _, folder in folders}
    if not partitions:
        # The site may have had other partitions, or none, when it was last rendered.
        pattern = re.compile(rf"([^/]+/)??({'|'.join(tools)})/")
        scope |= {start[0] for path in manifest.paths if (start := pattern.match(path))}
    if check:
        _check(rendered.files, out, tuple(scope))
    packages = {*rendered.packages, *(manifest.packages if partitions else ())}
    changes = write_output(rendered.files, out, tuple(scope), packages)
    for path in changes.kept:
        click.echo(f"note: {out / path} is stale, but was edited and so is kept", err=True)
    for path, saved in changes.edited.items():
        click.echo(f"note: {out / path} was edited; your copy is now {out / saved}", err=True)
    click.echo(
        f"{out}: {len(rendered.files)} files ({len(changes.added)} new, "
        f"{len(changes.changed)} changed, {len(changes.removed)} removed). To install:"
    )
    for each, folder in folders:
        click.echo(f"  {shlex.join(backend(each).install_folder_command(out / folder))}")


def _check(files: Mapping[str, bytes], out: Path, scope: tuple[str, ...]) -> NoReturn:
    from stackgen.editing import FileEdit
    from stackgen.render.output import compare_output

    changes = compare_output(files, out, scope)
    kinds = {"missing": changes.added, "differs": changes.changed, "stale": changes.removed}
    for kind, paths in kinds.items():
        for path in paths:
            by_hand = " (edited by hand)" if path in changes.edited else ""
            click.echo(f"{kind}: {out / path}{by_hand}")
            if kind == "differs":
                click.echo(FileEdit.to(out / path, files[path]).diff())
    click.echo("Render again to mend this." if changes else f"{out} is up to date.")
    raise SystemExit(Exit.FAILED if changes else Exit.OK)


def _render_upstream(
    stack: "Stack", tools: "list[Tool]", names: list[str], tree: Path | None, out: Path, check: bool
) -> None:
    from stackgen.render.output import read_manifest, write_output
    from stackgen.render.upstream import render_upstream

    rendered = render_upstream(stack, tools, names, tree)
    # Named packages are added to the folder, so nothing else in it is stale.
    scope = tuple(rendered.files) if names else tuple(f"{tool}/" for tool in tools)
    if check:
        _check(rendered.files, out, scope)
    changes = write_output(rendered.files, out, scope, read_manifest(out).packages)
    for path, saved in changes.edited.items():
        click.echo(f"note: {out / path} was edited; your copy is now {out / saved}", err=True)
    click.echo("\n".join([f"{out}: {len(rendered.files)} files", *rendered.notices]))
