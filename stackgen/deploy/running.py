"""Carry out a deploy on this machine: install, test, and publish."""

from dataclasses import replace
from typing import Any

from stackgen.deploy.licensing import close_superseded
from stackgen.deploy.permissions import mend_modes
from stackgen.deploy.plan import DeployPlan, PlanState
from stackgen.deploy.planning import Deployment
from stackgen.deploy.publishing import publish
from stackgen.install import Result, Status, run_stack, steps
from stackgen.install.checks import InstallationChecks
from stackgen.install.schedule import RunObserver


def deploy(
    deployment: Deployment, *, jobs: int | None = None, watch: RunObserver | None = None
) -> list[Result[Any]]:
    """A result has passed only if its module is published.

    A partition whose code this machine cannot run is skipped.
    """
    deployment, ticket = begin(deployment)
    with deployment.tree.in_use():
        made = [(plan, _carry_out(deployment, plan, jobs, watch)) for plan in deployment.plans]
        results = publish(deployment, made, ticket)
    return [*results, *(each.result for each in deployment.left_out)]


def begin(deployment: Deployment) -> tuple[Deployment, int]:
    """Do what comes before any build. Returns what is left to do, and the deploy's turn."""
    if deployment.unresolved:
        raise deployment.unresolved
    tree = deployment.tree.create(deployment.project.site.deploy)
    deployment = replace(deployment, tree=tree)
    with tree.changing():
        seen = (entry for plan in deployment.plans for entry in plan.published.entries.values())
        ticket = tree.take_ticket(seen) if any(plan.pending for plan in deployment.plans) else 0
        mend_modes(tree)
        close_superseded(deployment)
        if deployment.options.accept:
            plans = tuple(_accepted(deployment, plan) for plan in deployment.plans)
            deployment = replace(deployment, plans=plans)
    return deployment, ticket


def as_published(plan: DeployPlan) -> list[Result]:
    """Each build as passed, with the verdicts that its published module has."""
    return [
        replace(
            steps.result_of(plan.installer, item.build),
            reused=True,
            smoke=item.published.smoke if item.published else (),
        )
        for item in plan.items
    ]


def unattempted(plan: DeployPlan, reason: str) -> list[Result]:
    """The results of a plan that could not be started: what is pending is skipped."""
    return [
        replace(result, status=Status.SKIPPED, reused=False, smoke=(), error=reason, unchecked=True)
        if item.is_pending
        else result
        for item, result in zip(plan.items, as_published(plan), strict=True)
    ]


def _accepted(deployment: Deployment, plan: DeployPlan) -> DeployPlan:
    items = []
    for item in plan.items:
        if item.state is PlanState.STALE and deployment.accepts(item.build):
            plan.installer.accept(item.build)
            item = replace(item, state=PlanState.UP_TO_DATE, reason="")
        items.append(item)
    return replace(plan, items=tuple(items))


def _carry_out(
    deployment: Deployment, plan: DeployPlan, jobs: int | None, watch: RunObserver | None
) -> list[Result]:
    builds = any(not item.build.adopted for item in plan.pending)
    if builds and (reason := deployment.obstacle(plan)):
        return unattempted(
            plan, f"{reason}; deploy on one of that partition's nodes, or with --slurm"
        )
    # A record that lacks some of its inputs gets them on the usual way.
    found = (item.installation for item in plan.items)
    if not plan.pending and all(each and each.inputs.is_complete for each in found):
        return [
            replace(result, installation=item.installation, log=plan.installer.log(item.build))
            for item, result in zip(plan.items, as_published(plan), strict=True)
        ]
    done = (item for item in plan.items if not item.is_pending)
    passed = {item.key: item.published.smoke for item in done if item.published}
    checks = InstallationChecks(
        gpu=True, require_gpu=plan.require_gpu, reuse_verdicts=False, passed=passed
    )
    return run_stack([plan.installer], checks, jobs, watch)
