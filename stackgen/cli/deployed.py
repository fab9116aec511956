"""What the commands for a deployed tree share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.options import print_results, print_table
from stackgen.errors import InputError

if TYPE_CHECKING:
    from stackgen.building.smoke import SmokeResult
    from stackgen.deploy import Tree
    from stackgen.deploy.differences import ModuleDifference

RUNTIMES = ("host", "auto", "bubblewrap", "podman", "apptainer", "docker")


def _valid_text(ctx: click.Context, param: click.Parameter, text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise click.BadParameter("it is not UTF-8; check your terminal's encoding") from None
    return text


prefix_option = click.option(
    "--prefix",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The deployed tree; by default the site's deploy.prefix.",
)
one_tool_option = click.option(
    "--tool", type=click.Choice(["easybuild", "spack"]), help="Only this tool's modules."
)
require_gpu_option = click.option(
    "--require-gpu",
    is_flag=True,
    help="Fail each test that is meant for a device and does not run on a GPU.",
)
channel_option = click.option(
    "--channel", default="", metavar="NAME", help="This channel, in place of the live modules."
)
message_option = click.option(
    "--message",
    "-m",
    default="",
    metavar="TEXT",
    callback=_valid_text,
    help="The reason for the change, for `stackgen history`.",
)
deep_option = click.option(
    "--deep",
    is_flag=True,
    help="Check every byte of the installations, and not only their files' sizes and times.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and stop.")


def chosen_prefix(prefix: Path | str | None, project: Path | None, site: str | None) -> Path:
    if prefix:
        return Path(prefix)

    from stackgen.projects import load

    if named := load(project, site).site.deploy.prefix:
        return Path(named)
    raise InputError("give --prefix DIR, or set deploy.prefix in the site")


def existing_tree(prefix: Path | None, project: Path | None, site: str | None) -> "Tree":
    from stackgen.deploy import Tree

    return Tree.existing(chosen_prefix(prefix, project, site))


def print_differences(
    found: "Sequence[ModuleDifference]", output_format: str, if_none: str
) -> None:
    if output_format == "json":
        print_results(each.as_json() for each in found)
        return
    rows: list[Sequence[str]] = []
    for each in found:
        entry, first = each.entry, each.details[0] if each.details else ""
        rows.append((each.kind, entry.partition, entry.tool, entry.module, first))
        rows += [("", "", "", "", detail) for detail in each.details[1:]]
    print_columns(rows)
    if not rows:
        click.echo(if_none)


def print_columns(rows: Sequence[Sequence[str]], headings: Sequence[str] = ()) -> None:
    """Print a table without its empty columns, such as the partitions of a site that has none."""
    used = [any(column) for column in zip(*rows, strict=True)]
    lines = [headings, *rows] if headings and rows else rows
    print_table([[cell for cell, keep in zip(row, used, strict=True) if keep] for row in lines])


def verdicts(smoke: "Iterable[SmokeResult]") -> str:
    counts = Counter(each.verdict for each in smoke)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) or "no tests"
