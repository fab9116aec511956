"""`stackgen status`: what is deployed, what has drifted, and what Slurm is doing."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import (
    channel_option,
    checked_view,
    deep_option,
    existing_tree,
    one_tool_option,
    prefix_option,
    print_columns,
    verdicts,
)
from stackgen.cli.options import (
    collection_paused,
    format_option,
    partition_option,
    project_option,
    site_option,
)
from stackgen.errors import Exit, StackgenError, worst

if TYPE_CHECKING:
    from stackgen.deploy import JobState, Standing, Tree
    from stackgen.loading import Project
    from stackgen.model import Tool


@click.command("status")
@prefix_option
@one_tool_option
@partition_option
@channel_option
@deep_option
@click.option("--check", is_flag=True, help="Exit 1 if anything has drifted or is broken.")
@format_option
@project_option
@site_option
@click.pass_context
@collection_paused()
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
    from stackgen.deploy import job_states, survey_tree
    from stackgen.deploy.status import partition_gaps

    tree = checked_view(existing_tree(prefix, project, site), (), channel)
    standings, jobs, faults, known = None, [], [], []
    # What is deployed is worth seeing even while a recipe is half edited, or Slurm is down.
    try:
        loaded = _project(tree, project, site)
        known = list(loaded.site.partitions) if loaded else []
        standings = survey_tree(tree, loaded, tool, partitions=partitions, deep=deep)
    except StackgenError as error:
        faults.append(error)
    checked_view(tree, (name for name in partitions if name not in known), channel)
    if standings is None:
        standings = survey_tree(tree, None, tool, partitions=partitions, deep=deep)
    try:
        jobs = job_states(tree, tool, partitions)
    except StackgenError as error:
        faults.append(error)
    shown = [name for name in dict.fromkeys(partitions or [*known, *tree.partitions]) if name]
    gaps = partition_gaps(standings, shown)
    if output_format == "json":
        differing = [{"tool": t, "module": m, "missing_on": on} for (t, m), on in gaps.items()]
        rows = {
            "results": standings,
            "jobs": jobs,
            "partition_differences": differing,
            "channels": tree.channels,
        }
        click.echo(json.dumps(rows, indent=2, default=lambda row: row.as_json()))
    else:
        _show_modules(standings)
        _show_gaps(gaps)
        _show_jobs(jobs)
        if tree.channels:
            click.echo(f"\nChannels: {', '.join(tree.channels)}")
    is_empty = not any(each.entry for each in standings)
    if is_empty:
        click.echo(f"No module is published in {tree.root}.", err=output_format == "json")
    for fault in faults:
        click.echo(fault, err=True)
    drifted = check and (is_empty or any(each.needs_attention for each in standings))
    ctx.exit(worst([Exit.FAILED if drifted else Exit.OK, *(each.exit_code for each in faults)]))


def _project(tree: "Tree", folder: Path | None, site: str | None) -> "Project | None":
    from stackgen.loading import load
    from stackgen.paths import shipped

    project = load(folder, site)
    last = max(tree.entries(), key=lambda entry: entry.planned, default=None)
    if site or not last:
        return project
    if (folder or project.root != shipped()) and project.root.absolute() != last.place.project:
        return project
    try:
        if last.place.project.is_dir() and (not last.place.site or last.place.site.is_file()):
            return load(last.place.project, last.place.site)
    except PermissionError:
        pass
    click.echo(f"notice: cannot read {last.place.project}; --project shows the drift", err=True)
    return None


def _show_modules(standings: "list[Standing]") -> None:
    rows = []
    for each in standings:
        tested = each.retest or each.entry
        rows.append(
            (
                each.partition,
                each.tool,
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
