"""`stackgen deploy`: installs, smoke-tests, and only then publishes."""

import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackgen.cli.deployed import (
    RUNTIMES,
    chosen_prefix,
    deep_option,
    message_option,
    prefix_option,
    print_columns,
    require_gpu_option,
    say,
)
from stackgen.cli.options import (
    collection_paused,
    format_option,
    names_argument,
    partition_option,
    print_absent,
    print_older_targets,
    print_results,
    project_option,
    site_option,
)
from stackgen.errors import Exit, InputError, StackgenError, worst

if TYPE_CHECKING:
    from stackgen.deploy import JobState, Plan, Run, Tree
    from stackgen.install import Result
    from stackgen.loading import Project
    from stackgen.model import Build

_LITTLE_SPACE = 10 * 2**20


@dataclass(frozen=True)
class _Options:
    names: tuple[str, ...]
    tool: str | None
    prefix: Path | None
    runtime: str | None
    partitions: tuple[str, ...]
    channel: str
    message: str
    run_tests: bool
    deep: bool
    take_over: bool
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
@partition_option
@click.option(
    "--channel",
    default="",
    metavar="NAME",
    help="Publish only for those who ask for this channel, until `stackgen promote`.",
)
@message_option
@click.option(
    "--runtime",
    type=click.Choice(RUNTIMES),
    help="Where to build: by default in the site's container if it has one, and else on the host.",
)
@click.option("--dry-run", is_flag=True, help="Show what is new, changed and up to date, and stop.")
@click.option("--slurm", is_flag=True, help="Fetch the sources, and hand the rest to Slurm.")
@click.option("--wait", is_flag=True, help="With --slurm, follow the jobs to their end.")
@require_gpu_option
@click.option("--run-tests", is_flag=True, help="Also run the test suite of each new build.")
@deep_option
@click.option("--take-over", is_flag=True, help="Replace modules that another site has deployed.")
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

    With no NAME, every build of the site is deployed. Users then source DIR/init.sh.
    A changed library is published together with its rebuilt dependents, in one step. A build or
    a test that fails publishes nothing, and what worked before keeps working.
    """
    options = _Options(**given)
    if options.wait and not options.slurm:
        raise InputError("--wait goes with --slurm")
    plans = _plans(options)
    if options.dry_run:
        _show_plans(plans, options)
        return
    runs, refusals = _submit(plans, options) if options.slurm else ({}, {})
    codes = [error.exit_code for error in refusals.values()]
    if runs and not options.wait:
        ctx.exit(worst([_show_runs(plans, runs, refusals, options), *codes]))
    results: list[Result] = []
    for index, plan in enumerate(plans):
        if index in runs:
            results += _follow(runs[index], plan)
        elif index in refusals:
            results += _refused(plan, refusals[index])
        else:
            results += _deploy_here(plan, plans, options)
    _show_results(plans, results, options)
    ctx.exit(worst([*(result.exit_code for result in results), *codes]))


@collection_paused()
def _plans(options: _Options) -> "list[Plan]":
    """One for each partition and tool."""
    from stackgen.deploy import Tree, plan_deploy
    from stackgen.deploy.provenance import change_of
    from stackgen.loading import load
    from stackgen.model import TOOLS
    from stackgen.render import require_tool
    from stackgen.tools import DEFAULT_TOOL

    project = load(options.project, options.site)
    matrix = project.matrix(options.names, partitions=options.partitions)
    prefix = chosen_prefix(
        options.prefix or project.site.deploy.prefix, options.project, options.site
    )
    tree = Tree.at(prefix).view(channel=options.channel)
    chosen = options.tool or project.site.deploy.tool or DEFAULT_TOOL
    tools = [tool for tool in TOOLS if chosen in (tool, "both")]
    if len(tools) == 1 and options.names:
        require_tool(matrix.overview, tools[0], project.names(options.names))
    if project.site.partitions:
        _check_defaults(project, matrix.builds, tree, options)
    print_absent(matrix)
    print_older_targets(matrix)
    skipped = ((t, b.spec, b.skipped[t]) for t in tools for b in matrix.builds if t in b.skipped)
    for tool, spec, reason in dict.fromkeys(skipped):
        click.echo(f"notice: {tool} skips {spec}: {reason}", err=True)
    passed_on = ("runtime", "cores", "timeout", "run_tests", "deep", "take_over")
    how: dict[str, Any] = {key: getattr(options, key) for key in passed_on}
    how |= {"say": say, "change": change_of(project, options.message)}
    plans = [
        plan_deploy(project, tree.view(name), tool, options.names, stack=stack, **how)
        for name, stack in matrix.stacks.items()
        for tool in tools
    ]
    if options.run_tests and (built := sum(item.built for plan in plans for item in plan.items)):
        click.echo(f"notice: --run-tests skips what is built already: {built} builds", err=True)
    return [plan.requiring_gpu() if _needs_gpu(plan, plans, options) else plan for plan in plans]


def _check_defaults(
    project: "Project", builds: "list[Build]", tree: "Tree", options: _Options
) -> None:
    """A default needs a build on some partition, not on each."""
    from stackgen.deploy.defaults import check_defaults
    from stackgen.loading import locate

    if options.partitions and project.site.deploy.defaults:
        builds = project.matrix(options.names).builds
    if problems := locate(check_defaults(project, builds, tree.entries())):
        raise InputError(*problems)


def _needs_gpu(plan: "Plan", plans: "list[Plan]", options: _Options) -> bool:
    """A partition with only CPU code passes --require-gpu beside one that has GPU code."""
    return options.require_gpu and (
        plan.has_device_tests or not any(each.has_device_tests for each in plans)
    )


def _deploy_here(plan: "Plan", plans: "list[Plan]", options: _Options) -> "list[Result]":
    from stackgen.deploy import deploy
    from stackgen.install import live_progress

    require_gpu = _needs_gpu(plan, plans, options)
    with live_progress() as watch:
        return deploy(plan, require_gpu=require_gpu, jobs=options.jobs, watch=watch)


def _submit(
    plans: "list[Plan]", options: _Options
) -> "tuple[dict[int, Run], dict[int, StackgenError]]":
    """The runs and the refusals, by the plan's index. One partition holds no other back."""
    from stackgen.deploy import submit
    from stackgen.deploy.slurm import client

    runs, refusals = {}, {}
    if any(plan.pending for plan in plans):
        client.require()
    for index, plan in enumerate(plans):
        try:
            if plan.pending:
                runs[index] = submit(plan, require_gpu=_needs_gpu(plan, plans, options), say=say)
        except StackgenError as error:
            if len(plans) == 1 or not plan.tree.exists:
                raise
            refusals[index] = error
    return runs, refusals


def _refused(plan: "Plan", error: StackgenError) -> "list[Result]":
    from stackgen.deploy.publishing import unattempted

    return unattempted(plan, f"no job was queued: {error}")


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
    obstacles = {plan.tree.partition: plan.obstacle for plan in plans if plan.pending}
    for partition, reason in () if options.slurm else obstacles.items():
        if reason:
            click.echo(f"notice: without --slurm, {partition} is skipped: {reason}", err=True)
    if options.output_format == "json":
        print_results(item.as_json() for item in items)
        return
    words = {state: state.replace("-", " ") for state in State}
    rows = []
    for item in items:
        spared = item.built and item.state is not State.UP_TO_DATE
        notes = filter(None, [item.reason, "built already" if spared else ""])
        rows.append((words[item.state], item.partition, item.tool, item.module, "; ".join(notes)))
    for plan in plans:
        changes = plan.default_changes.items()
        where = (plan.tree.partition, plan.tool)
        rows += [("default", *where, new or f"none for {name}", "") for name, new in changes]
    print_columns(rows)
    counts = Counter(item.state for item in items)
    click.echo("\n" + ", ".join(f"{counts[state]} {words[state]}" for state in State))


def _show_runs(
    plans: "list[Plan]",
    runs: "dict[int, Run]",
    refusals: dict[int, StackgenError],
    options: _Options,
) -> Exit:
    """Print the jobs, and the builds that got none because a source could not be had."""
    from stackgen.deploy.slurm import without_jobs
    from stackgen.install import text_report

    rows, refused = [], []
    for index, plan in enumerate(plans):
        run = runs.get(index)
        settled = _refused(plan, refusals[index]) if index in refusals else without_jobs(run, plan)
        ended = {each.module: each for each in settled}
        refused += [each for each in ended.values() if each.error]
        for item in plan.items:
            jobs = [job.id for job in (run.jobs if run else ()) if job.module == item.module]
            queued = item.as_json() | {"status": "submitted", "jobs": jobs}
            rows.append(queued if jobs else ended[item.module].as_json())
    if options.output_format == "json":
        print_results(rows)
    else:
        jobs_of = ((run, job) for run in runs.values() for job in run.jobs)
        print_columns([(f"job {j.id}", j.step, r.partition, r.tool, j.module) for r, j in jobs_of])
        click.echo(f"\nFollow them with:\n\n    stackgen status --prefix {plans[0].tree.root}")
    if refused:
        click.echo(text_report(refused), err=True)
    return worst(result.exit_code for result in refused)


def _show_results(plans: "list[Plan]", results: "list[Result]", options: _Options) -> None:
    from stackgen.deploy.access import closed_folder
    from stackgen.deploy.modulefiles import module_root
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
    published = [plan for plan in plans if plan.tree.manifest(plan.tool).entries]
    if not published:
        return
    is_same = all(p.tree.manifest(p.tool).entries == p.published.entries for p in published)
    is_same = is_same and not any(plan.default_changes for plan in published)
    who = f"Those who ask for {tree.channel}" if tree.channel else "Users"
    click.echo(f"\n{'Nothing has changed. ' if is_same else ''}{who} get the modules with:\n")
    asking = f"export STACKGEN_CHANNEL={tree.channel}; " if tree.channel else ""
    click.echo(f"    {asking}. {tree.root}/init.sh")
    if not tree.partition:
        click.echo("\nor with:\n")
        for plan in published:
            entries = tree.entries(plan.tool)
            theirs = dict.fromkeys(folder for each in entries for folder in each.site_modules)
            folders = [module_root(tree.modules(plan.tool)), *theirs]
            click.echo(f"    module use {' '.join(map(str, folders))}")
    if tree.channel:
        click.echo("\nTo give them to all users:\n")
        click.echo(f"    stackgen promote {tree.channel} --prefix {tree.root}")
