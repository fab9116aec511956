"""`stackgen status`: what is deployed, what has drifted, and what Slurm is doing."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import existing_tree, one_tool_option, prefix_option, verdicts
from stackgen.cli.options import format_option, print_table, project_option, site_option
from stackgen.errors import Exit, StackgenError, worst

if TYPE_CHECKING:
    from stackgen.deploy import JobState, Standing, Tree
    from stackgen.loading import Project
    from stackgen.model import Tool


@click.command("status")
@prefix_option
@one_tool_option
@click.option("--check", is_flag=True, help="Exit 1 if anything has drifted or is broken.")
@format_option
@project_option
@site_option
@click.pass_context
def command(
    ctx: click.Context,
    prefix: Path | None,
    tool: "Tool | None",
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

    tree = existing_tree(prefix, project, site)
    standings, jobs, faults = survey_tree(tree, None, tool), [], []
    # What is deployed is worth seeing even while a recipe is half edited, or Slurm is down.
    try:
        standings = survey_tree(tree, _project(tree, project, site), tool)
    except StackgenError as error:
        faults.append(error)
    try:
        jobs = job_states(tree, tool)
    except StackgenError as error:
        faults.append(error)
    if output_format == "json":
        rows = {"results": standings, "jobs": jobs}
        click.echo(json.dumps(rows, indent=2, default=lambda row: row.as_json()))
    else:
        _show(tree, standings, jobs)
    for fault in faults:
        click.echo(fault, err=True)
    drifted = check and any(each.needs_attention for each in standings)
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


def _show(tree: "Tree", standings: "list[Standing]", jobs: "list[JobState]") -> None:
    rows = [("TOOL", "MODULE", "DEPLOYED", "TESTS", "STATE")]
    for each in standings:
        tested = each.retest or each.entry
        rows.append(
            (
                each.tool,
                f"{each.module} (default)" if each.is_default else each.module,
                f"{each.entry.planned:%Y-%m-%d}" if each.entry else "",
                verdicts(tested.smoke) if tested else "",
                ": ".join(filter(None, [each.state.replace("-", " "), each.reason])),
            )
        )
    print_table(rows if standings else [(f"No module is published in {tree.root}.",)])
    if jobs:
        click.echo()
        rows = [("JOB", "STEP", "MODULE", "STATE", "")]
        for now in jobs:
            note = now.reason or (str(now.job.log) if now.job.log.exists() else "")
            shown = "" if now.state == "COMPLETED" and now.job.module else note
            rows.append((now.job.id, now.job.step, now.job.module, now.state, shown))
        print_table(rows)
