"""Slurm's commands."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stackgen.errors import InputError, UnavailableError
from stackgen.model.deployment import SlurmJob
from stackgen.support.processes import ask

_ENDED = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
)
_WRONG_REQUEST = re.compile(
    r"invalid (partition|account|qos|generic resource|feature|--)|unrecognized option"
    r"|node configuration is not available|time limit is invalid|can not be satisfied",
    re.IGNORECASE,
)
_TOO_MANY = re.compile(r"MaxSubmit|job submit limit", re.IGNORECASE)
_PATIENCE_SECONDS = 180


class Queued(NamedTuple):
    """A job as `squeue` shows it, which it does until a few minutes after its end."""

    state: str
    reason: str

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED


def require() -> None:
    if not shutil.which("sbatch"):
        raise UnavailableError(
            "there is no sbatch on PATH; run this on a login node of the cluster"
        )


def resources(job: SlurmJob) -> list[str]:
    """The options of `sbatch` for a section of the site."""
    values = {
        "partition": job.partition,
        "account": job.account,
        "time": job.time,
        "cpus-per-task": job.cpus,
        "mem": job.memory,
        # Every Slurm takes --gres; --gpus needs the cons_tres plug-in.
        "gres": job.gpus and job.gpus != "0" and f"gpu:{job.gpus}",
    }
    named = [f"--{name}={value}" for name, value in values.items() if value]
    return ["--nodes=1", "--ntasks=1", *named, *job.options]


def sbatch(options: Iterable[str], argv: Sequence[str], cluster: str = "") -> tuple[str, str]:
    """Submit a command. Returns the job's id, and its cluster if Slurm names one."""
    wrap = f"--wrap=exec {shlex.join(argv)}"
    try:
        answer = _run("sbatch", "--parsable", *_on(cluster), *options, wrap)
    except UnavailableError as error:
        # sbatch exits 1 whether the request is wrong or the controller is down.
        if _WRONG_REQUEST.search(str(error)):
            raise InputError(f"{error}\ncheck the site's `slurm` section") from None
        if _TOO_MANY.search(str(error)):
            remedy = "if Slurm limits how many jobs you may queue, set `slurm.max_jobs` in the site"
            raise UnavailableError(f"{error}\n{remedy}") from None
        raise
    # A site's wrapper or plug-in may print lines of its own.
    if not (found := re.findall(r"^(\d+)(?:;(\S+))?$", answer, re.MULTILINE)):
        raise UnavailableError(f"sbatch printed no job id: {answer}")
    job, cluster = found[-1]
    return job, cluster


def release(jobs: Iterable[str], cluster: str = "") -> None:
    _run("scontrol", *_on(cluster), "release", ",".join(jobs))


def cancel(jobs: Sequence[str], cluster: str = "") -> None:
    if jobs:
        _run("scancel", *_on(cluster), *jobs)


def queue(users: Iterable[int], cluster: str = "") -> dict[tuple[str, str], Queued]:
    """The users' jobs, by id and name: ids alone are used again."""
    if not (named := ",".join(map(str, sorted(set(users))))):
        return {}
    # `squeue --jobs` fails for a job that Slurm has forgotten, just as if Slurm were down.
    flags = ["--all", "--noheader", "--states=all", f"--user={named}", "--format=%A|%T|%r|%j"]
    lines = _run("squeue", *_on(cluster), *flags)
    rows = (line.split("|", 3) for line in lines.splitlines() if line.count("|") >= 3)
    return {(job, name): Queued(state, reason) for job, state, reason, name in rows}


def hides_jobs_of(user: int, cluster: str = "") -> bool:
    """Whether `PrivateData` keeps this user from seeing that one's jobs."""
    if os.getuid() in (0, user):
        return False
    config = _run("scontrol", *_on(cluster), "show", "config")
    return bool(re.search(r"^PrivateData\s*=.*\bjobs\b", config, re.MULTILINE))


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def _run(*argv: str) -> str:
    # A user's standing filters would hide our jobs, or spare them.
    filters = [name for name in os.environ if name.startswith(("SQUEUE_", "SCANCEL_"))]
    works, answer = ask("env", *(f"-u{name}" for name in filters), *argv, timeout=_PATIENCE_SECONDS)
    if not works:
        raise UnavailableError(f"{argv[0]} failed: {answer}")
    return answer
