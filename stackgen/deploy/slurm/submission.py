"""Hand a plan to Slurm, and follow its jobs."""

import logging
import math
import os
import shutil
import stat
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from stackgen.deploy.plan import DeployPlan, PlannedBuild, tests_digest
from stackgen.deploy.planning import Deployment
from stackgen.deploy.running import begin, deploy, unattempted
from stackgen.deploy.slurm import client, outcomes
from stackgen.deploy.slurm.runs import (
    JobState,
    SavedResult,
    SlurmRun,
    Step,
    SubmittedJob,
    active_runs,
    states_of,
)
from stackgen.errors import StackgenError, UnavailableError
from stackgen.install import Result, steps
from stackgen.loading import Project
from stackgen.model import Build
from stackgen.model.deployment import SlurmJob
from stackgen.store.records import write
from stackgen.support.digests import digest
from stackgen.support.files import ensure_dir, write_tree
from stackgen.support.locks import locked

_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 2, 30
_POLLS_LOST = 10

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submission:
    """What has become of one plan: a run of jobs, results that needed none, or both."""

    plan: DeployPlan
    settled: Sequence[Result]
    run: SlurmRun | None = None
    refusal: StackgenError | None = None
    """Why Slurm took none of its jobs."""


def submit(deployment: Deployment) -> list[Submission]:
    """Queue each plan's jobs. One partition that is refused holds no other back."""
    busy = [plan for plan in deployment.plans if plan.pending]
    if busy:
        client.require()
    deployment, ticket = begin(deployment)
    idle = tuple(plan for plan in deployment.plans if not plan.pending)
    # Their defaults, or the login scripts, may have changed.
    done = iter(deploy(replace(deployment, plans=idle, left_out=())) if idle else ())
    submissions = []
    for plan in deployment.plans:
        if not plan.pending:
            submissions.append(Submission(plan, list(islice(done, len(plan.items)))))
            continue
        try:
            run = _queue(deployment, plan, ticket)
            submissions.append(Submission(plan, outcomes.without_jobs(run, plan), run))
        except StackgenError as error:
            if len(deployment.plans) == 1:
                raise
            settled = unattempted(plan, f"no job was queued: {error}")
            submissions.append(Submission(plan, settled, refusal=error))
    return submissions


def _queue(deployment: Deployment, plan: DeployPlan, ticket: int) -> SlurmRun:
    """Fetch the sources, then queue the jobs. If the same work is queued, return that run."""
    tree, site = deployment.tree, deployment.project.site
    identity = plan.installer.identity
    work = [(item.key, item.module, tests_digest(item.build)) for item in plan.pending]
    where = (plan.require_gpu, plan.slot.partition, tree.channel)
    inputs = digest(work, site.deploy.defaults, site.modules.model_dump_json(), *where)
    with tree.in_use(), locked(tree.runs / "submit"):
        for run in active_runs(tree):
            is_same = run.is_released and run.inputs == inputs
            if is_same and not client.hides_jobs_of(run.uid, run.cluster):
                return run
            # Its submission was killed, so its jobs would be held for ever.
            if not run.is_released and os.getuid() in (0, run.uid):
                _withdraw(run)
        _log.info("fetching sources")
        lacking = _fetch(plan)
        unbuilt = [
            item for item in plan.pending if not item.installation and item.build not in lacking
        ]
        if unbuilt:
            _log.info(plan.installer.builder.preparing)
            plan.installer.prepare([item.build for item in unbuilt])
        folder = tree.runs / f"{deployment.planned:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
        copied_root, copied_site = _copy_project(deployment.project, plan, folder / "project")
        run = SlurmRun(
            folder=folder,
            tool=plan.tool,
            names=plan.names,
            place=plan.place,
            planned=deployment.planned,
            modules=tuple(item.module for item in plan.items),
            keys={item.module: item.key for item in plan.pending},
            unbuilt=tuple(item.module for item in unbuilt),
            chosen={x.module: (x.key, identity.hash(x.build)) for x in plan.items},
            processor=identity.system.processor,
            ticket=ticket,
            inputs=inputs,
            uid=os.getuid(),
            require_gpu=plan.require_gpu,
            timeout=identity.settings.timeout,
            partition=plan.slot.partition,
            channel=tree.channel,
            change=deployment.change,
            run_tests=identity.settings.run_tests,
            copied_root=copied_root,
            copied_site=copied_site,
        )
        for result in lacking.values():
            write(run.outcome_file(result.module), SavedResult.of(result, tested=False))
        return _JobChain(run, plan).queue(
            [item for item in plan.pending if item.build not in lacking]
        )


def follow(
    run: SlurmRun, plan: DeployPlan, hear: Callable[[JobState], None] = lambda job: None
) -> list[Result]:
    """Wait for the run's jobs, telling `hear` of each change. Leaving does not stop them."""
    seen: dict[str, tuple[str, str]] = {}
    pause, lost = float(_FIRST_POLL_SECONDS), 0
    while True:
        try:
            states, lost = list(states_of(run, client.queue([run.uid], run.cluster))), 0
        except UnavailableError:
            # A controller that restarts keeps its jobs.
            if (lost := lost + 1) == _POLLS_LOST:
                raise
        else:
            for each in states:
                if seen.get(each.job.id) != (now := (each.state, each.reason)):
                    seen[each.job.id], pause = now, _FIRST_POLL_SECONDS
                    hear(each)
            if not any(each.is_active for each in states):
                return outcomes.final(run, plan)
        time.sleep(pause)
        pause = min(pause * 1.2, _LAST_POLL_SECONDS)


def _withdraw(run: SlurmRun) -> None:
    # The last job first, since it starts as soon as the others have ended in any way.
    client.cancel(list(dict.fromkeys(job.id for job in reversed(run.jobs))), run.cluster)
    shutil.rmtree(run.folder)


def _fetch(plan: DeployPlan) -> dict[Build, Result]:
    """Returns the builds that get no job, since they or their dependencies lack a source."""
    lacking = steps.fetch(plan.installer, [item.build for item in plan.pending])
    for item in plan.pending:
        if skipped := steps.blocked(plan.installer, item.build, lacking):
            lacking[item.build] = skipped
    return lacking


def _copy_project(project: Project, plan: DeployPlan, target: Path) -> tuple[str, str]:
    """Returns where the project's folder and its site are within `target`."""
    root = Path(os.path.abspath(project.root))
    files = list(project.site_layers)
    files += [root / project.site.modules.layout] if project.site.modules.scheme else []
    files = [Path(os.path.abspath(file)) for file in files]
    robot = (os.path.abspath(root / each) for each in project.site.easybuild.robot_paths)
    top = Path(os.path.commonpath([root, *files, *robot]))
    # It can hold passwords and licensed patches, and only this admin's jobs read it.
    ensure_dir(target).chmod(stat.S_IRWXU)
    copy = ensure_dir(target / root.relative_to(top) / "site").parent
    write_tree(target, {str(file.relative_to(top)): file.read_bytes() for file in files})
    for name in project.site.easybuild.robot_paths:
        if not (link := Path(os.path.normpath(copy / name))).exists() and link.is_relative_to(
            target
        ):
            (ensure_dir(link.parent) / link.name).symlink_to(os.path.abspath(root / name))
    for name in plan.installer.stack.packages.keys() & project.own:
        package = project[name]
        recipe = Path(package.file)
        write_tree(copy / "recipes" / name, {**package.files, recipe.name: recipe.read_bytes()})
    site = os.path.relpath(project.site_file, top) if project.site_file else ""
    return str(root.relative_to(top)), site


class _JobChain:
    """Jobs are held until all are queued: Slurm refuses the child of a job that has failed."""

    def __init__(self, run: SlurmRun, plan: DeployPlan) -> None:
        self.run, self.slurm = run, plan.installer.stack.site.slurm
        self.held: list[str] = []
        self.condition = "afterok"

    def queue(self, items: Sequence[PlannedBuild]) -> SlurmRun:
        last: dict[Build, str] = {}
        try:
            for batch in self._batches(items):
                needed = (each for item in batch for each in item.build.dependencies)
                parents = list(dict.fromkeys(last[each] for each in needed if each in last))
                apart = bool(self.slurm.test and any(item.build.steps.smoke for item in batch))
                if not (apart and all(item.installation for item in batch)):
                    wanted = ["build"] if apart else ["build", "test"]
                    parents = [self._job("build", batch, self.slurm, parents, wanted)]
                if apart:
                    parents = [self._job("test", batch, self.slurm.for_tests, parents, ["test"])]
                last |= {item.build: parents[0] for item in batch}
            self.condition = "afterany"
            light = self.slurm.model_copy(update={"cpus": None, "memory": None})
            everything = list(dict.fromkeys(job.id for job in self.run.jobs))
            self._job("publish", [], light, everything, ["publish"])
            client.release(self.held, self.run.cluster)
        except BaseException:
            _withdraw(self.run)
            raise
        released = self.run.model_copy(update={"is_released": True})
        released.save()
        return released

    def _batches(self, items: Sequence[PlannedBuild]) -> list[Sequence[PlannedBuild]]:
        """One build for each job, or as few as `max_jobs` allows."""
        size = 1
        if self.slurm.max_jobs and items:
            batches = (self.slurm.max_jobs - 1) // (2 if self.slurm.test else 1)
            size = math.ceil(len(items) / batches)
        if size > 1:
            # One failure must not cancel the other builds of a job; each checks its own needs.
            self.condition = "afterany"
        return [items[start : start + size] for start in range(0, len(items), size)]

    def _job(
        self,
        step: Step,
        batch: Sequence[PlannedBuild],
        asked: SlurmJob,
        parents: Sequence[str],
        wanted: Sequence[str],
    ) -> str:
        run, modules = self.run, [item.module for item in batch]
        about = [*modules[:1], *([f"and-{len(modules) - 1}-more"] if modules[1:] else [])]
        name = "-".join(filter(None, ["stackgen", run.partition, step, *about])).replace("/", "-")
        log = run.folder / f"{name.removeprefix('stackgen-')}.log"
        options = ["--export=ALL", *client.resources(asked), f"--job-name={name}"]
        options += [f"--chdir={run.folder}", f"--output={log}", f"--error={log}"]
        if parents:
            dependency = f"--dependency={self.condition}:{':'.join(parents)}"
            options += [dependency, "--kill-on-invalid-dep=yes"]
        else:
            options.append("--hold")
        argv = [sys.executable, "-m", f"{__package__}.job", str(run.folder), " ".join(modules)]
        number, cluster = client.sbatch(options, [*argv, *wanted], run.cluster)
        jobs = (
            SubmittedJob(id=number, name=name, step=step, module=m, log=log)
            for m in modules or [""]
        )
        self.held += [] if parents else [number]
        self.run = run.model_copy(update={"jobs": (*run.jobs, *jobs), "cluster": cluster})
        self.run.save()
        return number
