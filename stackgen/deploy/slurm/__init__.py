"""Deploys as chains of Slurm jobs. Slurm does all of the scheduling."""

from stackgen.deploy.slurm.outcomes import without_jobs
from stackgen.deploy.slurm.runs import JobState, Run, active_runs, job_states
from stackgen.deploy.slurm.submission import follow, submit

__all__ = ["JobState", "Run", "active_runs", "follow", "job_states", "submit", "without_jobs"]
