"""Modules for a cluster's users: planned, installed, tested, and only then published."""

from stackgen.deploy.planning import DeployOptions, plan_deploy
from stackgen.deploy.running import deploy
from stackgen.deploy.status import survey_tree
from stackgen.deploy.tree import Tree

__all__ = ["DeployOptions", "Tree", "deploy", "plan_deploy", "survey_tree"]
