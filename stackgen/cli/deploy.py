"""`stackgen deploy`: installs, smoke-tests, and only then publishes."""

import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackgen.cli.deployed import RUNTIMES, chosen_prefix, prefix_option, require_gpu_option, say
from stackgen.cli.options import (
    format_option,
    names_argument,
    print_results,
    print_table,
    project_option,
    site_option,
)
from stackgen.errors import Exit, InputError, worst

if TYPE_CHECKING:
    from stackgen.deploy import JobState, Plan, Run
    from stackgen.install import Result

_LITTLE_SPACE = 10 * 2**20


@dataclass(frozen=True)
class _Options:
    names: tuple[str, ...]
    tool: str | None
    prefix: Path | None
    runtime: str | None
    dry_run: bool
    slurm: bool
    wait: bool
    require_gpu: bool
    jobs: int | None
    cores: int | None
    timeout: float | None
    output_format: str
    project: Path | None
    site: str | None


@click.command("deploy")
@names_argument
@click.option(
    "--tool",
    type=click.Choice(["easybuild", "spack", "both"]),
    help="The tool that installs; by default the site's deploy.tool, or else easybuild.",
)
@prefix_option
@click.option(
    "--runtime",
    type=click.Choice(RUNTIMES),
    help="Where to build: by default in the site's container if it has one, and else on the host.",
)
@click.option("--dry-run", is_flag=True, help="Show what is new, changed and up to date, and stop.")
@click.option("--slurm", is_flag=True, help="Fetch the sources, and hand the rest to Slurm.")
@click.option("--wait", is_flag=True, help="With --slurm, follow the jobs to their end.")
@require_gpu_option
@click.option(
    "--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Builds at a time, without Slurm."
)
@click.option(
    "--cores", type=click.IntRange(min=1), metavar="N", help="Cores for each build, without Slurm."
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Stop each build that takes longer.",
)
@format_option
@project_option
@site_option
@click.pass_context
def command(ctx: click.Context, /, **given: Any) -> None:
    """Install with the real tool, smoke-test through the module, then publish the module.

    With no NAME, every build of the site is deployed. Users then `module use DIR/modules/TOOL`.
    A changed library is published together with its rebuilt dependents, in one step. A build or
    a test that fails publishes nothing, and what worked before keeps working.
    """
    from stackgen.deploy import deploy
    from stackgen.install import live_progress

    options = _Options(**given)
    if options.wait and not options.slurm:
        raise InputError("--wait goes with --slurm")
    plans = _plans(options)
    if options.dry_run:
        _show_plans(plans, options)
        return
    runs = _submit(plans, options) if options.slurm else {}
    if runs and not options.wait:
        ctx.exit(_show_runs(plans, runs, options))
    results: list[Result] = []
    for plan in plans:
        if run := runs.get(plan.tool):
            results += _follow(run, plan)
        else:
            with live_progress() as watch:
                results += deploy(
                    plan, require_gpu=options.require_gpu, jobs=options.jobs, watch=watch
                )
    _show_results(plans, results, options)
    ctx.exit(worst(result.exit_code for result in results))


def _plans(options: _Options) -> "list[Plan]":
    from stackgen.deploy import Tree, plan_deploy
    from stackgen.loading import load
    from stackgen.model import TOOLS
    from stackgen.render import require_tool
    from stackgen.tools import DEFAULT_TOOL

    project = load(options.project, options.site)
    stack = project.resolve(options.names)
    tree = Tree.at(chosen_prefix(options.prefix, options.project, options.site))
    chosen = options.tool or project.site.deploy.tool or DEFAULT_TOOL
    tools = [tool for tool in TOOLS if chosen in (tool, "both")]
    if len(tools) == 1 and options.names:
        require_tool(stack, tools[0], project.names(options.names))
    for tool in tools:
        for build in stack.builds:
            if reason := build.skipped.get(tool):
                click.echo(f"notice: {tool} skips {build.spec}: {reason}", err=True)
    how: dict[str, Any] = {key: getattr(options, key) for key in ("runtime", "cores", "timeout")}
    return [plan_deploy(project, tree, tool, options.names, say=say, **how) for tool in tools]


def _submit(plans: "list[Plan]", options: _Options) -> "dict[str, Run]":
    from stackgen.deploy import submit

    busy = [plan for plan in plans if plan.pending]
    return {plan.tool: submit(plan, require_gpu=options.require_gpu, say=say) for plan in busy}


def _follow(run: "Run", plan: "Plan") -> "list[Result]":
    from stackgen.deploy import follow

    def hear(now: "JobState") -> None:
        say(f"{now.job.id}  {now.job.name}  {now.state}  {now.reason}".rstrip())

    try:
        return follow(run, plan, hear)
    except KeyboardInterrupt:
        click.echo(f"the jobs go on; see `stackgen status --prefix {plan.tree.root}`", err=True)
        raise


def _show_plans(plans: "list[Plan]", options: _Options) -> None:
    from stackgen.deploy import State

    items = [item for plan in plans for item in plan.items]
    if options.output_format == "json":
        print_results(item.as_json() for item in items)
        return
    words = {state: state.replace("-", " ") for state in State}
    rows = []
    for item in items:
        spared = item.built and item.state is not State.UP_TO_DATE
        notes = filter(None, [item.reason, "built already" if spared else ""])
        rows.append((words[item.state], item.tool, item.module, "; ".join(notes)))
    for plan in plans:
        changes = plan.default_changes.items()
        rows += [("default", plan.tool, new or f"none for {name}", "") for name, new in changes]
    print_table(rows)
    counts = Counter(item.state for item in items)
    click.echo("\n" + ", ".join(f"{counts[state]} {words[state]}" for state in State))


def _show_runs(plans: "list[Plan]", runs: "dict[str, Run]", options: _Options) -> Exit:
    """Print the jobs, and the builds that got none because a source could not be had."""
    from stackgen.deploy.slurm import without_jobs
    from stackgen.install import text_report

    rows, refused = [], []
    for plan in plans:
        run = runs.get(plan.tool)
        ended = {each.module: each for each in without_jobs(run, plan)}
        refused += [each for each in ended.values() if each.error]
        for item in plan.items:
            jobs = [job.id for job in (run.jobs if run else ()) if job.module == item.module]
            queued = item.as_json() | {"status": "submitted", "jobs": jobs}
            rows.append(queued if jobs else ended[item.module].as_json())
    if options.output_format == "json":
        print_results(rows)
    else:
        jobs_of = ((run.tool, job) for run in runs.values() for job in run.jobs)
        print_table([(f"job {job.id}", job.step, tool, job.module) for tool, job in jobs_of])
        click.echo(f"\nFollow them with:\n\n    stackgen status --prefix {plans[0].tree.root}")
    if refused:
        click.echo(text_report(refused), err=True)
    return worst(result.exit_code for result in refused)


def _show_results(plans: "list[Plan]", results: "list[Result]", options: _Options) -> None:
    from stackgen.deploy.access import closed_folder
    from stackgen.install import text_report

    tree = plans[0].tree
    if closed := closed_folder(tree.root):
        click.echo(
            f"warning: only its owner can enter {closed}, on the way to the modules", err=True
        )
    # On a full disk, the log that would have said so could not be written either.
    if any(each.error for each in results) and shutil.disk_usage(tree.root).free < _LITTLE_SPACE:
        remedy = "`stackgen remove --unused` frees space"
        click.echo(f"warning: the disk of {tree.root} is nearly full; {remedy}", err=True)
    if options.output_format == "json":
        print_results(result.as_json() for result in results)
        if faulty := [result for result in results if result.error]:
            click.echo(text_report(faulty), err=True)
        return
    click.echo(text_report(results))
    for plan in plans:
        if entries := tree.entries(plan.tool):
            theirs = dict.fromkeys(folder for each in entries for folder in each.site_modules)
            folders = " ".join(map(str, [tree.modules(plan.tool), *theirs]))
            same = "Nothing has changed. " if tree.manifest(plan.tool) == plan.published else ""
            click.echo(f"\n{same}Users get the modules with:\n\n    module use {folders}")
