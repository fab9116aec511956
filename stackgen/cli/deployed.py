"""What the commands for a deployed tree share."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.errors import InputError

if TYPE_CHECKING:
    from stackgen.deploy import Tree
    from stackgen.install import SmokeResult

RUNTIMES = ("host", "auto", "bubblewrap", "podman", "apptainer", "docker")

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


def chosen_prefix(prefix: Path | None, project: Path | None, site: str | None) -> Path:
    if prefix:
        return prefix

    from stackgen.loading import load

    if named := load(project, site).site.deploy.prefix:
        return Path(named)
    raise InputError("give --prefix DIR, or set deploy.prefix in the site")


def existing_tree(prefix: Path | None, project: Path | None, site: str | None) -> "Tree":
    from stackgen.deploy import Tree

    return Tree.existing(chosen_prefix(prefix, project, site))


def say(message: str) -> None:
    """Show progress, on a terminal only."""
    if sys.stderr.isatty():
        click.echo(message, err=True)


def verdicts(smoke: "Iterable[SmokeResult]") -> str:
    counts = Counter(each.verdict for each in smoke)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) or "no tests"
