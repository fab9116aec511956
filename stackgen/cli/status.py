"""`stackgen status`: what is deployed, what has drifted, and what Slurm is doing."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import (
    channel_option,
    deep_option,
    existing_tree,
    one_tool_option,
    prefix_option,
    print_columns,
    verdicts,
)
from stackgen.cli.options import (
    format_option,
    partition_option,
    project_option,
    site_option,
)
from stackgen.cli.replay import replayed
from stackgen.errors import Exit, StackgenError, worst

if TYPE_CHECKING:
    from stackgen.deploy import Tree
    from stackgen.deploy.slurm import JobState
    from stackgen.deploy.status import ModuleStatus
    from stackgen.loading import Project
    from stackgen.model import Tool


@click.command("status")
@prefix_option
@one_tool_option
@partition_option
@channel_option
@deep_option
@click.option(
    "--check",
    is_flag=True,
    help="Exit 1 if anything is out of order, and 3 if something cannot be checked.",
)
@format_option
@project_option
@site_option
@click.pass_context
@replayed
def command(
    ctx: click.Context,
    prefix: Path | None,
    tool: "Tool | None",
    partitions: tuple[str, ...],
    channel: str,
    deep: bool,
    check: bool,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """List the deployed modules, how they differ from the recipes, and a deploy's Slurm jobs.

    Outside a project, the modules are compared with the project that they were deployed from.
    It changes nothing, so every user can run it.
    """
    from stackgen.deploy.slurm import job_states
    from stackgen.deploy.status import partition_gaps, survey_tree

    tree = existing_tree(prefix, project, site).checked(channel)
    statuses, jobs, faults, known = None, [], [], []
    # What is deployed is worth seeing even while a recipe is half edited, or Slurm is down.
    try:
        loaded = _project(tree, project, site)
        known = list(loaded.site.partitions) if loaded else []
        statuses = survey_tree(tree, loaded, tool, partitions=partitions, deep=deep)
    except StackgenError as error:
        faults.append(error)
    tree.checked(channel, (name for name in partitions if name not in known))
    if statuses is None:
        statuses = survey_tree(tree, None, tool, partitions=partitions, deep=deep)
    try:
        jobs = job_states(tree, tool, partitions)
    except StackgenError as error:
        faults.append(error)
    shown = [
        name for name in dict.fromkeys(partitions or [*known, *tree.snapshot().partitions]) if name
    ]
    gaps, channels = partition_gaps(statuses, shown), tree.series.channels
    if output_format == "json":
        differing = [{"tool": t, "module": m, "missing_on": on} for (t, m), on in gaps.items()]
        rows = {
            "results": statuses,
            "jobs": jobs,
            "partition_differences": differing,
            "channels": channels,
        }
        click.echo(json.dumps(rows, indent=2, default=lambda row: row.as_json()))
    else:
        _show_modules(statuses)
        _show_gaps(gaps)
        _show_jobs(jobs)
        if channels:
            click.echo(f"\nChannels: {', '.join(channels)}")
    is_empty = not any(each.entry for each in statuses)
    if is_empty:
        click.echo(f"No module is published in {tree.root}.", err=output_format == "json")
    for fault in faults:
        click.echo(fault, err=True)
    codes = [each.exit_code for each in faults]
    if check:
        codes += [Exit.FAILED] if is_empty else [each.exit_code for each in statuses]
    ctx.exit(worst(codes))


def _project(tree: "Tree", folder: Path | None, site: str | None) -> "Project | None":
    from stackgen.deploy.status import deployed_project, last_deployed
    from stackgen.paths import shipped
    from stackgen.projects import load

    project, last = load(folder, site), last_deployed(tree)
    if site or not last:
        return project
    if (folder or project.root != shipped()) and project.root.absolute() != last.place.project:
        return project
    if (deployed := deployed_project(tree)) is None:
        click.echo(f"notice: cannot read {last.place.project}; --project shows the drift", err=True)
    return deployed


def _show_modules(statuses: "list[ModuleStatus]") -> None:
    rows = []
    for each in statuses:
        tested = each.retest or each.entry
        rows.append(
            (
                *each.slot,
                f"{each.module} (default)" if each.is_default else each.module,
                f"{each.entry.planned:%Y-%m-%d}" if each.entry else "",
                verdicts(tested.smoke) if tested else "",
                ": ".join(filter(None, [each.state.replace("-", " "), each.reason])),
            )
        )
    print_columns(rows, ("PARTITION", "TOOL", "MODULE", "DEPLOYED", "TESTS", "STATE"))


def _show_gaps(gaps: "dict[tuple[Tool, str], list[str]]") -> None:
    if gaps:
        click.echo("\nThe partitions differ:")
        print_columns([(*key, f"not on {', '.join(lacking)}") for key, lacking in gaps.items()])


def _show_jobs(jobs: "list[JobState]") -> None:
    rows = []
    for now in jobs:
        note = now.reason or (str(now.job.log) if now.job.log.exists() else "")
        shown = "" if now.state == "COMPLETED" and now.job.module else note
        rows.append((now.job.id, now.run.partition, now.job.step, now.job.module, now.state, shown))
    if rows:
        click.echo()
        print_columns(rows, ("JOB", "PARTITION", "STEP", "MODULE", "STATE", ""))
