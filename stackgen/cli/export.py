"""`stackgen export`: published modules as one file."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.build import image_or_root
from stackgen.cli.deployed import (
    channel_option,
    existing_tree,
    one_tool_option,
    prefix_option,
    print_columns,
)
from stackgen.cli.options import (
    format_option,
    names_argument,
    partition_option,
    project_option,
    site_option,
)

if TYPE_CHECKING:
    from stackgen.deploy.export import Export
    from stackgen.deploy.export.formats import Format
    from stackgen.model import Tool

_USAGE = {
    "tar": "tar -C / -xf {file}",
    "squashfs": "mount -o loop,ro {file} {root}",
    "sif": "apptainer exec {file} bash -lc 'module avail'",
    "oci": "podman run --rm oci-archive:{file} bash -lc 'module avail'",
}


@click.command("export")
@names_argument
@click.option(
    "--as",
    "kind",
    type=click.Choice(["squashfs", "sif", "oci", "tar"]),
    required=True,
    help="The kind of file. A sif or an oci image also holds a system.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    required=True,
    help="The file to write.",
)
@click.option(
    "--base",
    metavar="NAME|FILE|DIR",
    help="The system under a sif or an oci image; by default, the one that the builds ran on.",
)
@click.option("--dry-run", is_flag=True, help="Show what the file would hold, and write nothing.")
@prefix_option
@one_tool_option
@partition_option
@channel_option
@format_option
@project_option
@site_option
def command(
    *,
    names: tuple[str, ...],
    kind: "Format",
    out: Path,
    base: str | None,
    dry_run: bool,
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    channel: str,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """Pack published modules, with all that they need, to run at the same path elsewhere.

    With no NAME, every module is taken. Software with a licence group is left out unless it is
    named. The report says what the file still needs from the machine that runs it.
    """
    from stackgen.deploy.export import export_tree
    from stackgen.model.container import Container

    tree = existing_tree(prefix, project, site).checked(channel, partitions)
    system = Container().model_copy(update=image_or_root(base)) if base else None
    export = export_tree(
        tree, kind, out, names, tool, partitions=partitions, base=system, dry_run=dry_run
    )
    if output_format == "json":
        about = {"file": str(out), "as": kind, "prefix": str(tree.root), "written": not dry_run}
        about |= {"bytes": export.size, "needs": export.needs}
        click.echo(json.dumps({"results": _rows(export), **about}, indent=2))
        return
    columns = ("status", "partition", "tool", "module", "reason")
    print_columns([[str(row[name] or "") for name in columns] for row in _rows(export)])
    verb = "would hold" if dry_run else "holds"
    click.echo(f"\n{out} {verb} {export.size / 1e6:.1f} MB of software, for the path {tree.root}.")
    click.echo("It needs a module command, and these from the system that it runs on:")
    print_columns([("", f"  {name}", ", ".join(own)) for name, own in export.needs.items() if own])
    if not dry_run:
        usage = _USAGE[kind].format(file=shlex.quote(str(out)), root=tree.root)
        click.echo(f"To use it:\n  {usage}")


def _rows(export: "Export") -> list[dict[str, object]]:
    from stackgen.install.results import naming_fields

    return [
        naming_fields(entry, entry.tool, entry.module, entry.partition)
        | {"status": "left-out" if reason else "exported", "reason": reason}
        for entry, reason in (*((each, "") for each in export.entries), *export.left_out)
    ]
