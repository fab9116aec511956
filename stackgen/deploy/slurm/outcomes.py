"""The results of a run, from what its jobs left behind."""

from dataclasses import replace

from stackgen.deploy.manifest import read
from stackgen.deploy.plan import Item, Plan
from stackgen.deploy.slurm.runs import Ending, Outcome, Run
from stackgen.install import Result, Status
from stackgen.install.diagnosis import read_log
from stackgen.model import Build

_LINES_SHOWN = 6


def tested(run: Run, plan: Plan) -> list[Result]:
    """Each build as its own jobs left it."""
    results: dict[Build, Result] = {}
    for item in plan.items:
        outcome = read(run.outcome_file(item.module), Outcome) if item.module in run.keys else None
        needed = (results[each] for each in item.build.dependencies)
        broken = next((each for each in needed if each.status is not Status.PASSED), None)
        if item.module not in run.keys:
            outcome = _unchanged(item)
        elif broken:
            why = f"it needs {broken.module}, which did not pass"
            outcome = Outcome(status=Status.SKIPPED, error=why, unchecked=broken.unchecked)
        elif not outcome or (outcome.status is Status.PASSED and not outcome.tested):
            outcome = _stopped(run, item, has_built=bool(outcome))
        installation = plan.installer.find(item.build)
        results[item.build] = replace(outcome.result(item), installation=installation)
    return list(results.values())


def final(run: Run, plan: Plan) -> list[Result]:
    """Each build once all jobs have ended."""
    results = tested(run, plan)
    ending = read(run.ending_file, Ending)
    for index, (item, result) in enumerate(zip(plan.items, results, strict=True)):
        if item.module in run.keys and ending:
            outcome = ending.outcomes[item.module]
            results[index] = replace(outcome.result(item), installation=result.installation)
        elif item.module in run.keys and result.status is Status.PASSED:
            job = run.jobs[-1]
            error = f"it passed its tests, but job {job.id} did not publish it; deploy again"
            log = job.log if job.log.exists() else None
            results[index] = replace(result, status=Status.FAILED, error=error, log=log)
    return results


def without_jobs(run: Run | None, plan: Plan) -> list[Result]:
    """The builds that are settled as soon as the others are queued."""
    if not run:
        return [_unchanged(item).result(item) for item in plan.items]
    queued = {job.module for job in run.jobs}
    return [each for each in tested(run, plan) if each.module not in queued]


def _unchanged(item: Item) -> Outcome:
    smoke = item.published.smoke if item.published else ()
    return Outcome(status=Status.PASSED, reused=True, smoke=smoke)


def _stopped(run: Run, item: Item, has_built: bool) -> Outcome:
    """Slurm, or the kernel, ended a job. Slurm says why in the job's log."""
    jobs = [job for job in run.jobs if job.module == item.module]
    job = jobs[-1 if has_built else 0]
    if not job.log.exists():
        return Outcome(status=Status.FAILED, error=f"job {job.id} ended before it had started")
    lines = [f"  {line}" for line in read_log(job.log).splitlines()[-_LINES_SHOWN:]]
    error = "\n".join([f"job {job.id} was stopped:", *lines])
    return Outcome(status=Status.FAILED, error=error, log=job.log)
