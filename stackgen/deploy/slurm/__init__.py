"""Deploys as chains of Slurm jobs. Slurm does all of the scheduling."""

from stackgen.deploy.slurm.runs import JobState, active_runs, job_states
from stackgen.deploy.slurm.submission import Submission, follow, submit

__all__ = ["JobState", "Submission", "active_runs", "follow", "job_states", "submit"]
