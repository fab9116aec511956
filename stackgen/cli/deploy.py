"""`stackgen deploy`: installs, smoke-tests, and only then publishes."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackgen.caching.inputs import housekeeping
from stackgen.cli.deployed import (
    RUNTIMES,
    chosen_prefix,
    deep_option,
    message_option,
    prefix_option,
    print_columns,
    require_gpu_option,
)
from stackgen.cli.options import (
    format_option,
    names_argument,
    partition_option,
    print_results,
    project_option,
    site_option,
)
from stackgen.cli.replay import replayed
from stackgen.errors import Exit, InputError, worst

if TYPE_CHECKING:
    from stackgen.deploy.planning import Deployment
    from stackgen.deploy.slurm import JobState, Submission
    from stackgen.install import Result

_LITTLE_SPACE = 10 * 2**20

_log = logging.getLogger(__name__)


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
@click.option("--run-tests", is_flag=True, help="Build each package with its own test suite.")
@deep_option
@click.option(
    "--rebuild", is_flag=True, help="Build each NAME again, or with no NAME all that is stale."
)
@click.option(
    "--accept", is_flag=True, help="Record that each NAME, or all that is stale, is fine as it is."
)
@click.option(
    "--take-over",
    is_flag=True,
    help="Replace modules that another site has deployed, or whose record is damaged.",
)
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
@replayed
def command(
    ctx: click.Context,
    /,
    *,
    names: tuple[str, ...],
    tool: str | None,
    prefix: Path | None,
    channel: str,
    dry_run: bool,
    slurm: bool,
    wait: bool,
    jobs: int | None,
    output_format: str,
    project: Path | None,
    site: str | None,
    **how: Any,
) -> None:
    """Install with the real tool, smoke-test through the module, then publish the module.

    With no NAME, every build of the site is deployed. Users then source DIR/init.sh.
    A changed library is published together with its rebuilt dependents, in one step. A build or
    a test that fails publishes nothing, and what worked before keeps working.
    """
    from stackgen.deploy import DeployOptions, Tree, deploy, plan_deploy
    from stackgen.deploy.slurm import submit
    from stackgen.install.progress import live_progress
    from stackgen.model import TOOLS
    from stackgen.projects import load

    if wait and not slurm:
        raise InputError("--wait goes with --slurm")
    tools = [each for each in TOOLS if tool in (each, "both")]
    loaded = load(project, site, solve_with=tools)
    tree = Tree.at(chosen_prefix(prefix or loaded.site.deploy.prefix, project, site))
    options = DeployOptions(tools=tools, partly=dry_run, **how)
    deployment = plan_deploy(loaded, tree.in_channel(channel), names, options)
    for notice in deployment.notices:
        click.echo(f"note: {notice}", err=True)
    as_json, left_out = output_format == "json", [each.result for each in deployment.left_out]
    if dry_run:
        _show_plan(deployment, as_json, slurm)
        if deployment.unresolved:
            raise deployment.unresolved
        ctx.exit(worst(each.exit_code for each in left_out))
    refusals: list[Exit] = []
    if slurm:
        submissions = submit(deployment)
        refusals = [each.refusal.exit_code for each in submissions if each.refusal]
        if not wait and any(each.run for each in submissions):
            ctx.exit(worst([_show_jobs(deployment, submissions, left_out, as_json), *refusals]))
        results = [*(r for each in submissions for r in _follow(each, tree.root)), *left_out]
    elif not any(plan.pending for plan in deployment.plans):
        with housekeeping():
            results = deploy(deployment)
    else:
        with live_progress() as watch:
            results = deploy(deployment, jobs=jobs, watch=watch)
    _show_results(deployment, results, as_json)
    ctx.exit(worst([*(result.exit_code for result in results), *refusals]))


def _follow(submission: "Submission", root: Path) -> "Sequence[Result[Any]]":
    from stackgen.deploy.slurm import follow

    def hear(now: "JobState") -> None:
        _log.info(f"{now.job.id}  {now.job.name}  {now.state}  {now.reason}".rstrip())

    try:
        run = submission.run
        return follow(run, submission.plan, hear) if run else submission.settled
    except KeyboardInterrupt:
        click.echo(f"the jobs go on; see `stackgen status --prefix {root}`", err=True)
        raise


def _show_plan(deployment: "Deployment", as_json: bool, slurm: bool) -> None:
    from stackgen.deploy.plan import PlanState

    items, plans = deployment.items, deployment.plans
    obstacles = {plan.slot.partition: deployment.obstacle(plan) for plan in plans if plan.pending}
    for partition, reason in () if slurm else obstacles.items():
        if reason:
            click.echo(f"notice: without --slurm, {partition} is skipped: {reason}", err=True)
    if as_json:
        absent = (
            each.result.as_json() | {"state": "left-out", "reason": each.reason}
            for each in deployment.left_out
        )
        print_results([*(item.as_json() for item in items), *absent])
        return
    rows = []
    for item in items:
        notes = [item.reason, "built already" if item.is_built and item.is_pending else ""]
        rows.append(
            (item.state.replace("-", " "), *item.slot, item.module, "; ".join(filter(None, notes)))
        )
    rows += [("left out", x.partition, x.tool, x.module, x.reason) for x in deployment.left_out]
    for plan in plans:
        changes = plan.default_changes.items()
        rows += [("default", *plan.slot, new or f"none for {name}", "") for name, new in changes]
    print_columns(rows)
    counts = Counter(row[0] for row in rows)
    usual = [each.replace("-", " ") for each in PlanState if each is not PlanState.STALE]
    shown = [*usual, *(word for word in ("stale", "left out") if counts[word])]
    click.echo("\n" + ", ".join(f"{counts[word]} {word}" for word in shown))


def _show_jobs(
    deployment: "Deployment",
    submissions: "Sequence[Submission]",
    left_out: "Sequence[Result[Any]]",
    as_json: bool,
) -> Exit:
    """Print the jobs, and the builds that got none."""
    from stackgen.install import text_report

    rows, refused = [], [*(r for each in submissions for r in each.settled if r.error), *left_out]
    for each in submissions:
        ended = {result.module: result for result in each.settled}
        for item in each.plan.items:
            jobs = [
                job.id for job in (each.run.jobs if each.run else ()) if job.module == item.module
            ]
            queued = item.as_json() | {"status": "submitted", "jobs": jobs}
            rows.append(queued if jobs else ended[item.module].as_json())
    if as_json:
        print_results([*rows, *(result.as_json() for result in left_out)])
    else:
        jobs_of = ((each.run, job) for each in submissions if each.run for job in each.run.jobs)
        print_columns([(f"job {j.id}", j.step, r.partition, r.tool, j.module) for r, j in jobs_of])
        click.echo(f"\nFollow them with:\n\n    stackgen status --prefix {deployment.tree.root}")
    if refused:
        click.echo(text_report(refused), err=True)
    return worst(result.exit_code for result in refused)


def _show_results(
    deployment: "Deployment", results: "Sequence[Result[Any]]", as_json: bool
) -> None:
    from stackgen.install import text_report

    for warning in _warnings(deployment, results):
        click.echo(f"warning: {warning}", err=True)
    if not as_json:
        click.echo(text_report(results))
        _show_use(deployment)
        return
    print_results(result.as_json() for result in results)
    if faulty := [result for result in results if result.error]:
        click.echo(text_report(faulty), err=True)


def _warnings(deployment: "Deployment", results: "Sequence[Result[Any]]") -> Iterator[str]:
    from stackgen.store.access import closed_folder

    root = deployment.tree.root
    if closed := closed_folder(root):
        yield f"only its owner can enter {closed}, on the way to the modules"
    # On a full disk, the log that would have said so could not be written either.
    if any(each.error for each in results) and shutil.disk_usage(root).free < _LITTLE_SPACE:
        yield f"the disk of {root} is nearly full; `stackgen remove --unused` frees space"
    remedy = "`stackgen deploy --rebuild` builds it again, and `--accept` keeps it"
    for item in deployment.items:
        if item.state == "stale" and item.published and not deployment.accepts(item.build):
            yield f"{item.published.label} is stale: {item.reason}; {remedy}"


def _show_use(deployment: "Deployment") -> None:
    from stackgen.generations.folders import module_root

    tree, snapshot = deployment.tree, deployment.tree.snapshot()
    entries = {plan.slot: snapshot.modules(plan.slot).entries for plan in deployment.plans}
    if not (published := [plan for plan in deployment.plans if entries[plan.slot]]):
        return
    is_same = all(
        entries[p.slot] == p.published.entries and not p.default_changes for p in published
    )
    who = f"Those who ask for {tree.channel}" if tree.channel else "Users"
    click.echo(f"\n{'Nothing has changed. ' if is_same else ''}{who} get the modules with:\n")
    asking = f"export STACKGEN_CHANNEL={tree.channel}; " if tree.channel else ""
    click.echo(f"    {asking}. {tree.root}/init.sh")
    if not published[0].slot.partition:
        click.echo("\nor with:\n")
        for plan in published:
            theirs = (
                folder for each in entries[plan.slot].values() for folder in each.site_modules
            )
            folders = [module_root(tree.modules(plan.tool)), *dict.fromkeys(theirs)]
            click.echo(f"    module use {' '.join(map(str, folders))}")
    if tree.channel:
        click.echo("\nTo give them to all users:\n")
        click.echo(f"    stackgen promote {tree.channel} --prefix {tree.root}")
