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
_TOO_MANY = re.compile(r"(Max|Grp)Submit")
# Slurm ends every refusal by a QOS or an account with this, and names the limit a line before.
_POLICY = "violates accounting/QOS policy"
_LIMIT = re.compile(r"\b(?:QOS|Assoc)(?:Max|Min|Grp)\w+")
_KEY_OF_LIMIT = {"Wall": "time", "Minutes": "time", "Cpu": "cpus", "Mem": "memory", "GRES": "gpus"}
# A user's standing options would hide jobs and nodes, or have sbatch wait or make arrays. And a new
# job would inherit what describes the login's session, or the job that this runs in.
_LEFT_OUT = re.compile(
    r"(SBATCH|SCANCEL|SCONTROL|SINFO|SQUEUE)_.*|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS"
    r"|SLURM_(ARRAY|CPUS?|EXIT|GPUS?|HINT|HOSTFILE|JOB|MEM|NPROCS|NTASKS|STEP|TRES)(_.*)?"
)
_SET_BY_SITES = re.compile(r"SBATCH_(ACCOUNT|CLUSTERS|PARTITION|QOS|RESERVATION|TIMELIMIT|WCKEY)")
_PATIENCE_SECONDS = 180


class QueuedJob(NamedTuple):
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
        raise _explained(str(error)) from None
    # A site's wrapper or plug-in may print lines of its own.
    if not (found := re.findall(r"^(\d+)(?:;(\S+))?$", answer, re.MULTILINE)):
        raise UnavailableError(f"sbatch printed no job id: {answer}")
    job, cluster = found[-1]
    return job, cluster


def _explained(complaint: str) -> InputError | UnavailableError:
    """sbatch exits 1 whether the request is wrong, the queue is full or the controller is down."""
    too_many = "if Slurm limits how many jobs you may queue, set `slurm.max_jobs` in the site"
    if _TOO_MANY.search(complaint):
        return UnavailableError(f"{complaint}\n{too_many}")
    if found := _LIMIT.search(complaint):
        limit = found[0]
        if "Grp" in limit and re.search("Minutes|Wall", limit):
            remedy = "ask for less `slurm.time`, or charge another `slurm.account`"
            return UnavailableError(f"{complaint}\nthe allocation is used up ({limit}); {remedy}")
        key = next(
            (f"slurm.{key}" for word, key in _KEY_OF_LIMIT.items() if word in limit), "slurm"
        )
        return InputError(
            f"{complaint}\nthe job is outside the limit {limit}; change the site's `{key}`"
        )
    if _WRONG_REQUEST.search(complaint):
        return InputError(f"{complaint}\ncheck the site's `slurm` section")
    if _POLICY in complaint:
        remedy = "compare the site's `slurm` section with what `sacctmgr show qos` allows"
        return UnavailableError(f"{complaint}\nSlurm does not say which limit; {remedy}")
    return UnavailableError(complaint)


def release(jobs: Iterable[str], cluster: str = "") -> None:
    _run("scontrol", *_on(cluster), "release", ",".join(jobs))


def cancel(jobs: Sequence[str], cluster: str = "") -> None:
    if jobs:
        _run("scancel", *_on(cluster), *jobs)


def queue(users: Iterable[int], cluster: str = "") -> dict[tuple[str, str], QueuedJob]:
    """The users' jobs, by id and name: ids alone are used again."""
    if not (named := ",".join(map(str, sorted(set(users))))):
        return {}
    # `squeue --jobs` fails for a job that Slurm has forgotten, just as if Slurm were down.
    flags = ["--all", "--noheader", "--states=all", f"--user={named}", "--format=%A|%T|%r|%j"]
    lines = _run("squeue", *_on(cluster), *flags)
    rows = (line.split("|", 3) for line in lines.splitlines() if line.count("|") >= 3)
    return {(job, name): QueuedJob(state, reason) for job, state, reason, name in rows}


def hides_jobs_of(user: int, cluster: str = "") -> bool:
    """Whether `PrivateData` keeps this user from seeing that one's jobs."""
    if os.getuid() in (0, user):
        return False
    config = _run("scontrol", *_on(cluster), "show", "config")
    return bool(re.search(r"^PrivateData\s*=.*\bjobs\b", config, re.MULTILINE))


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def environment() -> dict[str, str]:
    """The variables for Slurm's commands, and so for the jobs."""
    return {
        name: value
        for name, value in os.environ.items()
        if _SET_BY_SITES.fullmatch(name) or not _LEFT_OUT.fullmatch(name)
    }


def _run(*argv: str) -> str:
    works, answer = ask(*argv, timeout=_PATIENCE_SECONDS, env=environment())
    if not works:
        raise UnavailableError(f"{argv[0]} failed: {answer}")
    return answer
