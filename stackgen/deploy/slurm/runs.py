"""A deploy that was handed to Slurm. Its folder has all that its jobs need and report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from stackgen.deploy.manifest import Place, Stored, read, write
from stackgen.deploy.slurm import client
from stackgen.deploy.tree import Tree
from stackgen.install import Result, Status
from stackgen.install.smoke import SmokeResult
from stackgen.install.store import Record
from stackgen.model import Tool

Step = Literal["build", "test", "publish"]
_FILE = "run.json"
_SAVED = ("status", "reused", "smoke", "error", "log", "seconds", "unchecked")


class Job(Record):
    id: str
    name: str
    step: Step
    module: str = ""
    log: Path


class SavedResult(Stored):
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
        return cls(tested=tested, **{name: getattr(result, name) for name in _SAVED})

    def onto(self, result: Result) -> Result:
        return replace(result, **{name: getattr(self, name) for name in _SAVED})


class Ending(Stored):
    """What the last job made of each build, by module."""

    outcomes: dict[str, SavedResult]


class Run(Stored):
    """What was asked for, and the jobs that do it."""

    folder: Path
    tool: Tool
    names: tuple[str, ...]
    place: Place
    planned: datetime
    modules: tuple[str, ...]
    """All builds of the plan."""
    keys: dict[str, str]
    """The builds that are to be published, by module."""
    unbuilt: tuple[str, ...]
    """Those of the modules that the store did not have."""
    inputs: str
    """A digest of the work, by which a second deploy knows that it is under way."""
    require_gpu: bool = False
    timeout: float | None = None
    uid: int
    """The admin whose jobs they are."""
    jobs: tuple[Job, ...] = ()
    is_released: bool = False
    """Whether all jobs were queued and let go. Until then they are held."""

    @classmethod
    def at(cls, folder: Path) -> "Run | None":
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

    run: Run
    job: Job
    state: str
    """Slurm's word; for a job that Slurm has forgotten, the word that the job's files suggest."""
    reason: str = ""
    is_active: bool = False

    def as_json(self) -> dict[str, object]:
        more = {"tool": self.run.tool, "state": self.state, "reason": self.reason}
        return self.job.model_dump(mode="json") | more


def runs_of(tree: Tree) -> list[Run]:
    """Oldest first."""
    runs = filter(None, (Run.at(folder) for folder in tree.runs.glob("*") if folder.is_dir()))
    return sorted(runs, key=lambda run: run.planned)


def active_runs(tree: Tree) -> list[Run]:
    unfinished = [run for run in runs_of(tree) if not run.ending_file.exists()]
    queue = client.queue(run.uid for run in unfinished)
    return [run for run in unfinished if any(each.is_active for each in states_of(run, queue))]


def job_states(tree: Tree, tool: Tool | None = None) -> list[JobState]:
    """The jobs of the runs that are under way; if none is, those of the last deploy."""
    runs = [run for run in runs_of(tree) if tool in (None, run.tool)]
    queue = client.queue(run.uid for run in runs if not run.ending_file.exists())
    states = [list(states_of(run, queue)) for run in runs]
    active = [jobs for jobs in states if any(each.is_active for each in jobs)]
    is_last = runs and all(entry.planned <= runs[-1].planned for entry in tree.entries(tool))
    return [each for jobs in active or (states[-1:] if is_last else []) for each in jobs]


def states_of(run: Run, queue: dict[tuple[str, str], client.Queued]) -> Iterator[JobState]:
    for job in run.jobs:
        if queued := queue.get((job.id, job.name)):
            reason = queued.reason if queued.state == "PENDING" and queued.reason != "None" else ""
            yield JobState(run, job, queued.state, reason, not queued.has_ended)
        else:
            yield JobState(run, job, _ending(run, job))


def _ending(run: Run, job: Job) -> str:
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
