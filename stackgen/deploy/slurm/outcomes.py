"""The results of a run, from what its jobs left behind."""

from dataclasses import replace

from stackgen.building.diagnosis import read_log
from stackgen.deploy.plan import DeployPlan
from stackgen.deploy.running import as_published
from stackgen.deploy.slurm.runs import SavedResult, SlurmRun, SlurmRunResults
from stackgen.install import Result, Status, steps
from stackgen.model import Build
from stackgen.store.records import read

_LINES_SHOWN = 6


def tested(run: SlurmRun, plan: DeployPlan) -> list[Result]:
    """Each build as its own jobs left it."""
    results: dict[Build, Result] = {}
    for item, result in zip(plan.items, as_published(plan), strict=True):
        if item.module in run.keys:
            result = steps.blocked(plan.installer, item.build, results) or _saved(run, result)
        results[item.build] = replace(result, installation=plan.installer.finder.find(item.build))
    return list(results.values())


def final(run: SlurmRun, plan: DeployPlan) -> list[Result]:
    """Each build once all jobs have ended."""
    ending, results = read(run.ending_file, SlurmRunResults), []
    for result in tested(run, plan):
        if result.module in run.keys and ending:
            result = ending.outcomes[result.module].onto(result)
        elif result.module in run.keys and result.status is Status.PASSED:
            job = run.jobs[-1]
            error = f"it passed its tests, but job {job.id} did not publish it; deploy again"
            log = job.log if job.log.exists() else None
            result = replace(result, status=Status.FAILED, error=error, log=log)
        results.append(result)
    return results


def without_jobs(run: SlurmRun, plan: DeployPlan) -> list[Result]:
    """The builds that are settled as soon as the others are queued."""
    queued = {job.module for job in run.jobs}
    return [each for each in tested(run, plan) if each.module not in queued]


def _saved(run: SlurmRun, result: Result) -> Result:
    saved = read(run.outcome_file(result.module), SavedResult)
    if saved and (saved.tested or saved.status is not Status.PASSED):
        return saved.onto(result)
    # Slurm, or the kernel, ended a job. Slurm says why in the job's log.
    job = [job for job in run.jobs if job.module == result.module][-1 if saved else 0]
    error, log = f"job {job.id} ended before it had started", None
    if job.log.exists():
        lines = [f"  {line}" for line in read_log(job.log).splitlines()[-_LINES_SHOWN:]]
        error, log = "\n".join([f"job {job.id} was stopped:", *lines]), job.log
    return SavedResult(status=Status.FAILED, error=error, log=log).onto(result)
