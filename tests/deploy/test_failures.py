"""A module that worked keeps working, however a redeploy ends."""

import os
import re
import signal

import pytest

from tests.deploy.cluster import NOW, by_module

pytestmark = pytest.mark.long

OLD, NEW = ["top 1 on base 1", "base 1"], ["top 2 on base 2", "base 2"]


def first_deploy(cluster):
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top")
    cluster.run("deploy")


def working(cluster, tool="lmod"):
    return cluster.says("top", "top", "base", tool=tool)


def test_a_failure_publishes_nothing_and_skips_its_dependents(cluster):
    cluster.program("base", smoke="false")
    cluster.program("top", needs="base")
    cluster.program("unbuilt", build="exit 1")
    cluster.program("other")
    cluster.site("top", "unbuilt", "other")
    assert cluster.results("deploy", code=1) == {
        "base/1.0": "failed",
        "top/1.0": "skipped",
        "unbuilt/1.0": "failed",
        "other/1.0": "passed",
    }
    assert cluster.offered() == ["other/1.0"]


def test_a_changed_library_waits_for_its_dependents(cluster):
    first_deploy(cluster)
    cluster.program("base", 2, build="exit 1")
    assert cluster.results("deploy", code=1) == {"base/1.0": "failed", "top/1.0": "skipped"}
    assert working(cluster) == OLD

    cluster.program("base", 2)
    cluster.program("top", 2, needs="base", smoke="false")
    done = cluster.run("deploy", "--format=json", code=1)
    assert by_module(done) == {"base/1.0": "skipped", "top/1.0": "failed"}
    assert "top/1.0 needs the old one" in by_module(done, "error")["base/1.0"]
    assert working(cluster) == OLD

    # Naming the library alone brings in what must be rebuilt.
    cluster.program("top", 2, needs="base")
    assert cluster.results("deploy", "base", field="reused") == {"base/1.0": True, "top/1.0": True}
    assert working(cluster) == NEW


def test_a_kill_in_any_build_or_test(cluster):
    first_deploy(cluster)
    gates = ["base-build", "base-test", "top-build", "top-test"]
    build, smoke, top_build, top_smoke = map(cluster.gate, gates)
    cluster.program("base", 2, build=build, smoke=smoke)
    cluster.program("top", 2, needs="base", build=top_build, smoke=top_smoke)
    signals = [signal.SIGKILL, signal.SIGINT, signal.SIGHUP, signal.SIGKILL]
    for gate, number in zip(gates, signals, strict=True):
        deploy = cluster.start("deploy")
        cluster.wait_at(gate, deploy)
        os.killpg(deploy.pid, number)
        assert deploy.wait() in (-number, 128 + number)
        assert working(cluster) == working(cluster, "environment-modules") == OLD
        cluster.open(gate)
    cluster.run("deploy")
    assert working(cluster) == NEW


def test_a_full_disk(cluster):
    def leave(kilobytes):
        fill = (
            f"rm -f filler; head -c {kilobytes}K /dev/zero >spare; cat /dev/zero >filler; rm spare"
        )
        cluster.node.run("root", "sh", "-c", fill, cwd=cluster.prefix.parent)

    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "small", cluster.prefix.parent]
    cluster.node.run("root", *mount)
    first_deploy(cluster)
    cluster.program("base", 2)
    cluster.program("top", 2, needs="base")
    for kilobytes in (0, 60, 400):
        leave(kilobytes)
        done = cluster.run("deploy", code=None)
        assert done.returncode in (1, 3)
        assert re.search("No space left|is nearly full", done.stderr), done
        assert working(cluster) == OLD

    # Now the disk fills up between the last test and the publishing.
    leave(8000)
    cluster.program("top", 2, needs="base", smoke=cluster.gate("last"))
    deploy = cluster.start("deploy")
    cluster.wait_at("last", deploy)
    leave(12)
    cluster.open("last")
    assert "the published modules still work" in deploy.communicate()[1]
    assert (deploy.returncode, working(cluster)) == (3, OLD)

    leave(0)
    assert "deleted" in cluster.run("remove", *NOW).stdout
    assert working(cluster) == OLD
    leave(8000)
    cluster.run("deploy")
    assert working(cluster) == NEW
