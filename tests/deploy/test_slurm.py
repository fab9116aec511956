"""Deploys through a real Slurm."""

import json
import os
import shutil
import signal

import pytest

from tests.deploy.cluster import by_module
from tests.deploy.node import finish
from tests.helpers.tools import PATH

pytestmark = pytest.mark.long


def test_a_stack_with_one_failing_build(cluster, slurm):
    cluster.tally()
    cluster.program("base", smoke='test "$CUDA_VISIBLE_DEVICES" = 0')
    cluster.program("top", needs="base")
    cluster.program("bad", build="echo 'bad.c:1: error: no such luck' >&2; exit 1")
    cluster.program("child", needs="bad")
    asked = {"partition": "build", "account": "support", "time": "0:20:00", "cpus": 2}
    tests = {"partition": "gpu", "gpus": 1, "time": 10}
    cluster.site("tally", "top", "child", slurm=asked | {"test": tests})
    slurm.partition("build", "DOWN")

    queued = cluster.results("deploy", "--slurm", field="jobs")
    assert all(len(jobs) == 2 for jobs in queued.values())
    jobs = slurm.jobs("%P %a %l %C %b")
    assert jobs["build-top-1.0"] == "build support 20:00 2 N/A"
    assert jobs["test-top-1.0"].replace("/", ":") == "gpu support 10:00 2 gres:gpu:1"
    assert slurm.jobs("%E")["build-top-1.0"] == f"afterok:{queued['base/1.0'][1]}(unfulfilled)"
    assert slurm.reported() == dict.fromkeys(jobs, "PENDING")
    assert "let them end" in cluster.run("remove", "--unused", code=3).stderr

    # The same deploy again joins the jobs that are there.
    assert cluster.results("deploy", "--slurm", field="jobs") == queued
    follower = cluster.start("deploy", "--slurm", "--wait", "--format=json")
    # The nodes have no way to the sources, nor to the admin's cache.
    shutil.rmtree(cluster.mirror)
    shutil.rmtree(cluster.node.home("alice") / ".cache")
    slurm.partition("build", "UP")
    done = finish(follower, code=1)

    assert by_module(done) == {
        **dict.fromkeys(["Tally/1.10", "base/1.0", "top/1.0"], "passed"),
        "bad/1.0": "failed",
        "child/1.0": "skipped",
    }
    assert "no such luck" in by_module(done, "error")["bad/1.0"]
    slurm.wait()
    ended = {name: state for name, state in slurm.jobs().items() if state != "COMPLETED"}
    assert ended == {
        "build-bad-1.0": "FAILED",
        **dict.fromkeys(["test-bad-1.0", "build-child-1.0", "test-child-1.0"], "CANCELLED"),
    }
    assert slurm.reported() == slurm.jobs()
    assert cluster.offered() == ["Tally/1.10", "base/1.0", "top/1.0"]
    assert cluster.says("top") == ["top 1 on base 1"]


def test_jobs_keep_their_recipes_and_a_cancelled_one_publishes_nothing(cluster, slurm):
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top")
    slurm.partition("build", "DOWN")
    assert "stackgen status" in cluster.run("deploy", "--slurm").stdout
    cluster.program("base", 2)
    cluster.program("top", 2, needs="base", build=cluster.gate("top"))
    slurm.partition("build", "UP")
    slurm.wait()
    assert cluster.says("top", "top", "base") == ["top 1 on base 1", "base 1"]

    deploy = cluster.start("deploy", "--slurm", "--wait", "--format=json")
    cluster.wait_at("top", deploy)
    slurm.run("scancel", "--name=stackgen-build-top-1.0")
    done = finish(deploy, code=1)
    assert by_module(done) == {"base/1.0": "skipped", "top/1.0": "failed"}
    assert "CANCELLED" in by_module(done, "error")["top/1.0"]
    assert cluster.says("top", "top", "base") == ["top 1 on base 1", "base 1"]


def test_a_submission_that_fails_or_is_killed_leaves_no_job_behind(cluster, slurm):
    cluster.program("base")
    cluster.site("base", slurm={"test": {"partition": "nowhere"}})
    refused = cluster.run("deploy", "--slurm", code=2)
    assert "invalid partition" in refused.stderr.lower()
    assert slurm.jobs() == {"build-base-1.0": "CANCELLED"}

    # An scontrol that waits keeps the jobs held while stackgen is killed.
    cluster.site("base")
    waiting = cluster.project.write("bin/scontrol", f"#!/bin/sh\n{cluster.gate('release')}\n")
    waiting.chmod(0o755)
    killed = cluster.start("deploy", "--slurm", env={"PATH": f"{waiting.parent}:/usr/bin:/bin"})
    cluster.wait_at("release", killed)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    assert cluster.results("deploy", "--slurm", "--wait") == {"base/1.0": "passed"}
    slurm.wait()
    assert cluster.says("base") == ["base 1"]
    again = cluster.run("deploy", "--slurm", "--format=json")
    assert [row["reused"] for row in json.loads(again.stdout)["results"]] == [True]
    assert not slurm.run("squeue", "--noheader")


def test_a_missing_source_gets_no_job(cluster, slurm):
    cluster.program("base")
    shutil.rmtree(cluster.mirror)
    cluster.program("top", needs="base")
    cluster.site("top")
    results = cluster.results("deploy", "--slurm", "--wait", code=3)
    assert results == {"base/1.0": "skipped", "top/1.0": "skipped"}
    assert list(slurm.jobs()) == ["publish"]


def test_a_site_that_limits_submissions_and_hides_jobs(cluster, slurm):
    for name, needs in (("base", None), ("top", "base"), ("child", "bad")):
        cluster.program(name, needs=needs)
    cluster.program("bad", build="exit 1")
    shared = {"deploy": {"group": "apps"}}
    cluster.site("top", "child", **shared)
    slurm.configure("PrivateData=jobs")
    slurm.partition("build", "DOWN")
    # Real limits need Slurm's accounting database, so a wrapper refuses in its words.
    wrapper = cluster.project.write(
        "bin/sbatch",
        """#!/bin/sh
        [ "$(squeue --noheader | wc -l)" -lt 3 ] && exec /usr/bin/sbatch "$@"
        echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1
        """,
    )
    wrapper.chmod(0o755)
    limited = {"PATH": f"{wrapper.parent}:{PATH}"}
    assert "slurm.max_jobs" in cluster.run("deploy", "--slurm", env=limited, code=3).stderr
    assert set(slurm.jobs().values()) == {"CANCELLED"}

    cluster.site("top", "child", slurm={"max_jobs": 3}, **shared)
    cluster.run("deploy", "--slurm", env=limited)
    assert set(slurm.reported().values()) == {"UNKNOWN"}
    assert "let them end" in cluster.run("remove", "--unused", user="bob", code=3).stderr
    follower = cluster.start("deploy", "--slurm", "--wait", "--format=json", env=limited)
    slurm.partition("build", "UP")
    assert by_module(finish(follower, code=1)) == {
        **dict.fromkeys(["base/1.0", "top/1.0"], "passed"),
        "bad/1.0": "failed",
        "child/1.0": "skipped",
    }
