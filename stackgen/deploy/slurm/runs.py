"""A deploy that was handed to Slurm. Its folder has all that its jobs need and report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from stackgen.building.smoke import SmokeResult
from stackgen.deploy.slurm import client
from stackgen.deploy.tree import Tree
from stackgen.errors import Exit, StackgenError
from stackgen.generations.records import BuildEnvironment, GenerationChange
from stackgen.install import Result, Status
from stackgen.model import Tool
from stackgen.store.records import JsonFile, JsonRecord, read, write
from stackgen.support.files import list_folder

Step = Literal["build", "test", "publish"]
_FILE = "run.json"
_SAVED = ("status", "reused", "smoke", "error", "log", "seconds", "unchecked")


class SubmittedJob(JsonRecord):
    """One step of one build. Under `slurm.max_jobs`, several have the same id."""

    id: str
    name: str
    step: Step
    module: str = ""
    log: Path


class SavedResult(JsonFile):
    """A `Result` as one job leaves it for the next."""

    status: Status
    tested: bool = False
    reused: bool = False
    smoke: tuple[SmokeResult, ...] = ()
    error: str = ""
    log: Path | None = None
    seconds: float = 0
    unchecked: bool = False

    @classmethod
    def of(cls, result: Result, *, tested: bool = True) -> "SavedResult":
        result = result.for_everyone()
        return cls(tested=tested, **{name: getattr(result, name) for name in _SAVED})

    @classmethod
    def of_error(cls, error: StackgenError) -> "SavedResult":
        unchecked = error.exit_code is Exit.COULD_NOT_CHECK
        status = Status.SKIPPED if unchecked else Status.FAILED
        return cls(status=status, error=str(error), unchecked=unchecked)

    def onto(self, result: Result) -> Result:
        return replace(result, **{name: getattr(self, name) for name in _SAVED})


class SlurmRunResults(JsonFile):
    """What the last job made of each build, by module."""

    outcomes: dict[str, SavedResult]


class SlurmRun(JsonFile):
    """What was asked for, and the jobs that do it."""

    folder: Path
    tool: Tool
    names: tuple[str, ...]
    place: BuildEnvironment
    planned: datetime
    modules: tuple[str, ...]
    """All builds of the plan."""
    keys: dict[str, str]
    """The builds that are to be published, by module."""
    chosen: dict[str, tuple[str, str]] = {}
    """The key and the identity of each build of the plan."""
    processor: str = ""
    """The login node's, for which a site with no target is planned."""
    ticket: int = 0
    unbuilt: tuple[str, ...]
    """Those of the modules that the store did not have."""
    inputs: str
    """A digest of the work, by which a second deploy knows that it is under way."""
    require_gpu: bool = False
    timeout: float | None = None
    uid: int
    """The admin whose jobs they are."""
    partition: str = ""
    channel: str = ""
    change: GenerationChange | None = None
    run_tests: bool = False
    copied_root: str = ""
    """The project's folder within `project`. It is deeper where the site reads files above it."""
    copied_site: str = ""
    cluster: str = ""
    """The cluster that has the jobs, where Slurm named one."""
    jobs: tuple[SubmittedJob, ...] = ()
    is_released: bool = False
    """Whether all jobs were queued and let go. Until then they are held."""

    @classmethod
    def at(cls, folder: Path) -> "SlurmRun | None":
        return read(folder / _FILE, cls)

    @property
    def project(self) -> Path:
        """A copy of the recipes and the site, so that they can be edited while the jobs wait."""
        return self.folder / "project"

    @property
    def ending_file(self) -> Path:
        return self.folder / "results.json"

    def outcome_file(self, module: str) -> Path:
        return self.folder / f"{self.keys[module]}.json"

    def save(self) -> None:
        write(self.folder / _FILE, self)


@dataclass(frozen=True)
class JobState:
    """One job now."""

    run: SlurmRun
    job: SubmittedJob
    state: str
    """Slurm's word; for a job that Slurm has forgotten, the word that the job's files suggest."""
    reason: str = ""
    is_active: bool = False

    def as_json(self) -> dict[str, object]:
        run, now = self.run, {"state": self.state, "reason": self.reason}
        where = {"partition": run.partition or None, "channel": run.channel or None}
        return self.job.model_dump(mode="json") | {"tool": run.tool} | where | now


def runs_of(tree: Tree) -> list[SlurmRun]:
    """Oldest first."""
    folders = (tree.runs / name for name in list_folder(tree.runs))
    runs = filter(None, map(SlurmRun.at, filter(Path.is_dir, folders)))
    return sorted(runs, key=lambda run: (run.ticket, run.planned))


def active_runs(tree: Tree) -> list[SlurmRun]:
    """Those that have jobs in the queue, or that may have, for all that Slurm lets us see."""
    unfinished = [run for run in runs_of(tree) if not run.ending_file.exists()]
    return [jobs[0].run for jobs in _states(unfinished) if any(each.is_active for each in jobs)]


def job_states(
    tree: Tree, tool: Tool | None = None, partitions: Iterable[str] = ()
) -> list[JobState]:
    """The jobs of the runs that are under way; if none is, those of the last deploy."""
    partitions = list(partitions)
    runs = [
        run
        for run in runs_of(tree)
        if tool in (None, run.tool) and (run.partition in partitions or not partitions)
    ]
    states = _states(runs)
    shown = [jobs for jobs in states if any(each.is_active for each in jobs)]
    if runs and not shown:
        last = runs[-1]
        entries = tree.in_channel(last.channel).entries(tool, partitions)
        if all(entry.ticket <= last.ticket for entry in entries):
            together = (_command(run) == _command(last) for run in runs)
            shown = [jobs for jobs, is_part in zip(states, together, strict=True) if is_part]
    return [each for jobs in shown for each in jobs]


def states_of(run: SlurmRun, queue: dict[tuple[str, str], client.QueuedJob]) -> Iterator[JobState]:
    is_seen = run.ending_file.exists() or any((job.id, job.name) in queue for job in run.jobs)
    is_hidden = not is_seen and client.hides_jobs_of(run.uid, run.cluster)
    for job in run.jobs:
        if queued := queue.get((job.id, job.name)):
            reason = queued.reason if queued.state == "PENDING" and queued.reason != "None" else ""
            yield JobState(run, job, queued.state, reason, not queued.has_ended)
        elif (ending := _ending(run, job)) != "COMPLETED" and is_hidden:
            yield JobState(run, job, "UNKNOWN", "Slurm hides other users' jobs", is_active=True)
        else:
            yield JobState(run, job, ending)


def _states(runs: list[SlurmRun]) -> list[list[JobState]]:
    users: dict[str, set[int]] = {}
    for run in runs:
        if not run.ending_file.exists():
            users.setdefault(run.cluster, set()).add(run.uid)
    queues = {cluster: client.queue(own, cluster) for cluster, own in users.items()}
    return [list(states_of(run, queues.get(run.cluster, {}))) for run in runs]


def _command(run: SlurmRun) -> object:
    """Equal for the runs that one command queued."""
    return run.change.id if run.change else run.folder


def _ending(run: SlurmRun, job: SubmittedJob) -> str:
    if not job.log.exists():
        return "CANCELLED"
    if job.step == "publish":
        return "COMPLETED" if run.ending_file.exists() else "FAILED"
    outcome = read(run.outcome_file(job.module), SavedResult)
    if outcome and job.step == "build" and outcome.tested:
        # Only a build that has passed gets as far as a job of its own for the tests.
        tests = (each for each in run.jobs if (each.step, each.module) == ("test", job.module))
        if any(each.log.exists() for each in tests):
            return "COMPLETED"
    finished = outcome and (outcome.tested or job.step == "build")
    return "COMPLETED" if outcome and finished and outcome.status is Status.PASSED else "FAILED"
