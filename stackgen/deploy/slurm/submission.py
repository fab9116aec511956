"""Hand a plan to Slurm, and follow its jobs."""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from stackgen.deploy.manifest import write
from stackgen.deploy.plan import Item, Plan, tests_digest
from stackgen.deploy.slurm import client, outcomes
from stackgen.deploy.slurm.runs import Job, JobState, Run, SavedResult, Step, active_runs, states_of
from stackgen.errors import UnavailableError
from stackgen.install import Result, steps
from stackgen.model import Build
from stackgen.model.deployment import SlurmJob
from stackgen.runtimes.images import Say
from stackgen.support.digests import digest
from stackgen.support.files import write_tree
from stackgen.support.locks import locked

_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 2, 30
_POLLS_LOST = 10


def submit(plan: Plan, *, require_gpu: bool = False, say: Say = lambda message: None) -> Run:
    """Fetch the sources, then queue the jobs. If the same work is queued, return that run."""
    client.require()
    tree, settings = plan.tree, plan.project.site.deploy
    tree.create(settings.group, settings.umask)
    work = [(item.key, tests_digest(item.build)) for item in plan.pending]
    inputs = digest(work, settings.defaults, require_gpu)
    with tree.in_use(), locked(tree.runs / "submit"):
        for run in active_runs(tree):
            if run.is_released and run.inputs == inputs:
                return run
            # Its submission was killed, so its jobs would be held for ever.
            if not run.is_released and os.getuid() in (0, run.uid):
                _withdraw(run)
        say("fetching sources")
        lacking = _fetch(plan)
        unbuilt = [
            item for item in plan.pending if not item.installed and item.build not in lacking
        ]
        if unbuilt:
            say(plan.installer.preparing)
            plan.installer.prepare([item.build for item in unbuilt])
        run = Run(
            folder=tree.runs / f"{plan.made:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}",
            tool=plan.tool,
            names=plan.names,
            place=plan.place,
            planned=plan.made,
            modules=tuple(item.module for item in plan.items),
            keys={item.module: item.key for item in plan.pending},
            unbuilt=tuple(item.module for item in unbuilt),
            inputs=inputs,
            uid=os.getuid(),
            require_gpu=require_gpu,
            timeout=plan.installer.settings.timeout,
        )
        _copy_project(plan, run.project)
        for result in lacking.values():
            write(run.outcome_file(result.module), SavedResult.of(result, tested=False))
        return _Chain(run, plan).queue([item for item in plan.pending if item.build not in lacking])


def follow(
    run: Run, plan: Plan, hear: Callable[[JobState], None] = lambda job: None
) -> list[Result]:
    """Wait for the run's jobs, telling `hear` of each change. Leaving does not stop them."""
    seen: dict[str, JobState] = {}
    pause, lost = float(_FIRST_POLL_SECONDS), 0
    while True:
        try:
            states, lost = list(states_of(run, client.queue([run.uid]))), 0
        except UnavailableError:
            # A controller that restarts keeps its jobs.
            if (lost := lost + 1) == _POLLS_LOST:
                raise
        else:
            for each in states:
                if seen.get(each.job.id) != each:
                    seen[each.job.id], pause = each, _FIRST_POLL_SECONDS
                    hear(each)
            if not any(each.is_active for each in states):
                return outcomes.final(run, plan)
        time.sleep(pause)
        pause = min(pause * 1.2, _LAST_POLL_SECONDS)


def _withdraw(run: Run) -> None:
    # The last job first, since it starts as soon as the others have ended in any way.
    client.cancel([job.id for job in reversed(run.jobs)])
    shutil.rmtree(run.folder)


def _fetch(plan: Plan) -> dict[Build, Result]:
    """Returns the builds that get no job, since they or their dependencies lack a source."""
    lacking = steps.fetch(plan.installer, [item.build for item in plan.pending])
    for item in plan.pending:
        if skipped := steps.blocked(plan.installer, item.build, lacking):
            lacking[item.build] = skipped
    return lacking


def _copy_project(plan: Plan, target: Path) -> None:
    project = plan.project
    (target / "site").mkdir(parents=True)
    if project.site_file:
        shutil.copyfile(project.site_file, target / "site" / f"{project.site_file.stem}.yaml")
    for name in plan.installer.stack.packages.keys() & project.own:
        package = project[name]
        recipe = Path(package.file)
        write_tree(target / "recipes" / name, {**package.files, recipe.name: recipe.read_bytes()})


class _Chain:
    """Jobs are held until all are queued: Slurm refuses the child of a job that has failed."""

    def __init__(self, run: Run, plan: Plan) -> None:
        self.run, self.slurm = run, plan.project.site.slurm
        self.held: list[str] = []

    def queue(self, items: Sequence[Item]) -> Run:
        last: dict[Build, str] = {}
        try:
            for item in items:
                parents = [last[each] for each in item.build.dependencies if each in last]
                apart = bool(self.slurm.test and item.build.steps.smoke)
                if not (apart and item.installed):
                    parents = [self._job("build", item, self.slurm, parents, tests=not apart)]
                if apart:
                    parents = [self._job("test", item, self.slurm.for_tests, parents, tests=True)]
                last[item.build] = parents[0]
            light = self.slurm.model_copy(update={"cpus": None, "memory": None})
            self._job("publish", None, light, [job.id for job in self.run.jobs])
            client.release(self.held)
        except BaseException:
            _withdraw(self.run)
            raise
        released = self.run.model_copy(update={"is_released": True})
        released.save()
        return released

    def _job(
        self,
        step: Step,
        item: Item | None,
        asked: SlurmJob,
        parents: Sequence[str],
        tests: bool = False,
    ) -> str:
        run, module = self.run, item.module if item else ""
        name = "-".join(filter(None, ("stackgen", step, module.replace("/", "-"))))
        log = run.folder / f"{name.removeprefix('stackgen-')}.log"
        options = ["--export=ALL", *client.resources(asked), f"--job-name={name}"]
        options += [f"--chdir={run.folder}", f"--output={log}", f"--error={log}"]
        if parents:
            condition = "afterok" if item else "afterany"
            options += [
                f"--dependency={condition}:{':'.join(parents)}",
                "--kill-on-invalid-dep=yes",
            ]
        else:
            options.append("--hold")
        wanted = [step, "test"] if step == "build" and tests else [step]
        argv = [sys.executable, "-m", f"{__package__}.job", str(run.folder), module, *wanted]
        job = Job(id=client.sbatch(options, argv), name=name, step=step, module=module, log=log)
        self.held += [] if parents else [job.id]
        self.run = run.model_copy(update={"jobs": (*run.jobs, job)})
        self.run.save()
        return job.id
