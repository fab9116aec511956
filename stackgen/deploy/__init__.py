"""Modules for a cluster's users: planned, installed, tested, and only then published."""

from stackgen.deploy.channels import promote
from stackgen.deploy.cleanup import remove_unused
from stackgen.deploy.manifest import Entry, Manifest
from stackgen.deploy.plan import Item, Plan, State, plan_deploy
from stackgen.deploy.publishing import deploy
from stackgen.deploy.removal import remove_modules
from stackgen.deploy.retesting import Retested, retest
from stackgen.deploy.slurm import JobState, Run, follow, job_states, submit
from stackgen.deploy.status import Standing, survey_tree
from stackgen.deploy.timeline import rollback
from stackgen.deploy.tree import Tree

__all__ = [
    "Entry",
    "Item",
    "JobState",
    "Manifest",
    "Plan",
    "Retested",
    "Run",
    "Standing",
    "State",
    "Tree",
    "deploy",
    "follow",
    "job_states",
    "plan_deploy",
    "promote",
    "remove_modules",
    "remove_unused",
    "retest",
    "rollback",
    "submit",
    "survey_tree",
]
