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


def sbatch(options: Iterable[str], argv: Sequence[str]) -> str:
    """Submit a command, and return the job's id."""
    try:
        answer = _run("sbatch", "--parsable", *options, f"--wrap=exec {shlex.join(argv)}")
    except UnavailableError as error:
        # sbatch exits 1 whether the request is wrong or the controller is down.
        if _WRONG_REQUEST.search(str(error)):
            raise InputError(f"{error}\ncheck the site's `slurm` section") from None
        raise
    return answer.splitlines()[-1].partition(";")[0]


def release(jobs: Iterable[str]) -> None:
    _run("scontrol", "release", ",".join(jobs))


def cancel(jobs: Sequence[str]) -> None:
    if jobs:
        _run("scancel", *jobs)


def queue(users: Iterable[int]) -> dict[tuple[str, str], Queued]:
    """The users' jobs, by id and name: ids alone are used again."""
    if not (named := ",".join(map(str, sorted(set(users))))):
        return {}
    # `squeue --jobs` fails for a job that Slurm has forgotten, just as if Slurm were down.
    flags = ["--all", "--noheader", "--states=all", f"--user={named}", "--format=%A|%T|%r|%j"]
    lines = _run("squeue", *flags)
    rows = (line.split("|", 3) for line in lines.splitlines() if line.count("|") >= 3)
    return {(job, name): Queued(state, reason) for job, state, reason, name in rows}


def _run(*argv: str) -> str:
    # A user's standing filters would hide our jobs, or spare them.
    filters = [name for name in os.environ if name.startswith(("SQUEUE_", "SCANCEL_"))]
    works, answer = ask("env", *(f"-u{name}" for name in filters), *argv, timeout=_PATIENCE_SECONDS)
    if not works:
        raise UnavailableError(f"{argv[0]} failed: {answer}")
    return answer
