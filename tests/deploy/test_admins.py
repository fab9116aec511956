"""Several admins, one tree."""

import os
import signal

import pytest

from tests.deploy.cluster import NOW, by_module
from tests.deploy.node import finish

pytestmark = pytest.mark.long

SHARED = {"group": "apps"}


def test_two_admins_deploy_at_once_and_share_a_dependency(cluster):
    count = f"echo built >> {cluster.signals}/count"
    cluster.program("base", build=f"{count}; {cluster.gate('base')}")
    cluster.program("left", needs="base", smoke=cluster.gate("left"))
    cluster.program("right", needs="base", smoke=cluster.gate("right"))
    cluster.program("own", build=cluster.gate("own"))
    cluster.site("left", "right", "own", deploy=SHARED)
    alice = cluster.start("deploy", "left")
    cluster.wait_at("base", alice)
    bob = cluster.start("deploy", "right", "own", "--jobs=2", user="bob")
    cluster.wait_at("own", bob)
    assert "a deploy or a test is running" in cluster.run("remove", *NOW, code=3).stderr
    cluster.open("base")
    cluster.open("own")
    cluster.wait_at("left", alice)
    cluster.wait_at("right", bob)
    cluster.open("left")
    cluster.open("right")
    finish(alice)
    finish(bob)

    assert (cluster.signals / "count").read_text() == "built\n"
    assert cluster.says("left right", "left", "right") == ["left 1 on base 1", "right 1 on base 1"]
    cluster.run("status", "--check")
    logs = "-path */logs* -o -path */work* -o -path */plans* -o -path */software/*/easybuild/*"
    wrong = f"! -group apps -o ! -perm -g+rw -o -perm -o+w -o ! -perm -o+r ! ( {logs} )"
    inside_logs = ["-path", "*/easybuild/reprod/*"]
    find = ["find", cluster.prefix, "!", "-type", "l", "!", *inside_logs, "(", *wrong.split(), ")"]
    assert cluster.node.run("bob", *find).stdout == ""
    cluster.run("remove", "left", user="bob")
    assert "/store/left-1.0-" in cluster.run("remove", *NOW, user="bob").stdout


def test_a_slow_deploy_does_not_undo_a_later_one(cluster):
    cluster.program("base", 1, smoke=cluster.gate("slow"))
    cluster.site("base", deploy=SHARED)
    alice = cluster.start("deploy", "--format=json")
    cluster.wait_at("slow", alice)
    cluster.program("base", 2)
    cluster.run("deploy", user="bob")
    cluster.open("slow")
    assert "a later deploy" in by_module(finish(alice, code=1), "error")["base/1.0"]
    assert cluster.says("base") == ["base 2"]


def test_one_admin_finishes_what_another_was_killed_in(cluster):
    cluster.program("base", build=cluster.gate("build"))
    cluster.site("base", deploy=SHARED)
    alice = cluster.start("deploy")
    cluster.wait_at("build", alice)
    os.killpg(alice.pid, signal.SIGKILL)
    alice.wait()
    cluster.open("build")
    cluster.run("deploy", user="bob")
    assert cluster.says("base") == ["base 1"]
    for admin in ("bob", "alice"):
        cluster.run("remove", *NOW, user=admin)
    assert not [each for each in (cluster.prefix / "work").iterdir() if each.is_dir()]


def test_the_sites_umask_counts_and_the_admins_does_not(cluster):
    cluster.program("base")
    cluster.site("base")
    strict = ["sh", "-c", f"umask 077; exec stackgen deploy --prefix {cluster.prefix}"]
    cluster.node.run("alice", *strict, env=cluster.env, cwd=cluster.project.root)
    assert cluster.says("base") == ["base 1"]
    assert "deploy.group" in cluster.run("remove", "base", user="bob", code=2).stderr

    cluster.site("base", deploy={"group": "apps", "umask": "007"})
    cluster.run("deploy")
    cluster.run("test", user="bob")
    assert "Permission denied" in cluster.shell(f"ls {cluster.prefix}", code=None)
