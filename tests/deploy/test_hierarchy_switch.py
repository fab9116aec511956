"""A hierarchy and its spider cache change in one step, however a generation is published."""

import itertools
import os
import signal

import pytest

from stackgen import load
from stackgen.deploy import plan_deploy
from stackgen.deploy.publishing import publish
from stackgen.install import run_stack
from tests.deploy.faulty import after_changes, kill

pytestmark = pytest.mark.long

LOOK = "module load gnu openmpi top; top; base; module -t spider 2>&1 | grep -c ^more/1 || true"
OLD, NEW = "top 1 on base 1\nbase 1\n0", "top 2 on base 2\nbase 2\n1"


@pytest.fixture
def changing(quick):
    """A deployed hierarchy, whose recipes have changed since."""
    sections = {
        "modules": {"layout": "hierarchy"},
        "toolchains": {"gnu": {"compiler": "gcc@12.2.0"}},
        "provided": {"openmpi": {"version": "4.1.4", "prefix": "/usr", "provides": ["mpi"]}},
    }
    for edition, builds in ((1, ["top"]), (2, ["top", "more"])):
        quick.package("base", edition)
        quick.package("top", edition, "base", "mpi")
        quick.package("more")
        quick.site(*builds, **sections)
        if edition == 1:
            quick.run("deploy")
    return quick


def test_a_kill_during_publishing(changing):
    deployment = plan_deploy(load(changing.project.root), changing.tree)
    [plan] = deployment.plans
    results, seen = run_stack([plan.installer]), []
    for count in itertools.count(0, 5):
        if not (child := os.fork()):
            try:
                after_changes(count, kill)
                publish(deployment, [(plan, results)], ticket=2)
            finally:
                os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        seen.append(changing.shell(LOOK))
        if code != -signal.SIGKILL:
            break
    assert seen == [OLD] * seen.count(OLD) + [NEW] * seen.count(NEW)
    assert seen.count(OLD) > 3 and seen[-1] == NEW


def test_a_channel_promotion_and_rollback(changing):
    changing.run("deploy", "--channel", "testing")
    assert changing.shell(LOOK) == OLD
    assert changing.shell(LOOK, STACKGEN_CHANNEL="testing") == NEW
    changing.run("promote", "testing")
    assert changing.shell(LOOK) == NEW
    changing.run("rollback")
    assert changing.shell(LOOK) == OLD
