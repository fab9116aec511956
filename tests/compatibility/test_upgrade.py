"""A tree in use goes from format 1 to format 2."""

import json
import os
import platform
import signal
from functools import partial

import pytest

from tests.audit.records import unrelated, write_dump
from tests.compatibility.released import EARLY, INSTALLERS, ReleasedCluster
from tests.deploy.cluster import NOW, module_init, open_cluster
from tests.deploy.node import APPS, finish
from tests.helpers.tools import spack_version

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the site is for x86-64"),
]

PARTITIONS = {"login": {"target": "x86_64"}, "cpu": {"target": "x86_64_v2"}}


@pytest.fixture(params=INSTALLERS)
def old(request, released):
    """With a history; for the release that had them, with partitions, a channel and a group."""
    with open_cluster(request.param, partial(ReleasedCluster, release=released)) as cluster:
        count = f"echo built >> {cluster.signals}/built"

        def edit(edition):
            """With Spack, 3f34f1e could not build on a library that a partition had already."""
            cluster.program("base", build=f"{count} {edition}" if request.param else count)
            cluster.program("top", edition, needs="base", build=count)

        edit(1)
        cluster.program("solver", build=count)
        is_legacy = request.param and spack_version(request.param).startswith("0.")
        spack = {"version": "0.23" if is_legacy else "1"}
        if released.commit == EARLY:
            cluster.site("top", spack=spack)
        else:
            licensed = {"spec": "solver", "group": "apps", "partitions": ["cpu"]}
            base = "base" if request.param else {"spec": "base", "partitions": "common"}
            cluster.site(base, "top", licensed, spack=spack, partitions=PARTITIONS)
        cluster.run("deploy", released=True)
        edit(2)
        cluster.run("deploy", released=True)
        if released.commit != EARLY:
            edit(3)
            cluster.run("deploy", "--channel=testing", "--partition=cpu", released=True)
            edit(2)
        yield cluster


def files(cluster):
    found = {path: path.lstat() for path in cluster.prefix.rglob("*")}
    return {path: (status.st_mtime_ns, status.st_ctime_ns) for path, status in found.items()}


def fields(cluster, command, *names):
    rows = json.loads(cluster.run(*command.split(), "--format=json").stdout)["results"]
    return [[row[name] for name in names] for row in rows]


def state(cluster):
    """What the tree says of itself, which an upgrade must not change."""
    channels = ["", *(["testing"] if cluster.release.commit != EARLY else [])]
    modules = ("module", "partition", "prefix", "state", "group")
    changes = ("generation", "action", "user", "date", "added", "changed")
    return [
        (
            fields(cluster, f"status --channel={name}", *modules),
            fields(cluster, f"history --channel={name}", *changes),
        )
        for name in channels
    ]


def use(cluster, channel=""):
    """A user's commands: the login script where the release wrote one, and a program."""
    if cluster.release.commit == EARLY:
        return cluster.user_script("module load top; top")
    asked = f"export STACKGEN_PARTITION=cpu STACKGEN_CHANNEL={channel}"
    return f"{asked}; . {module_init('lmod')}; . {cluster.prefix}/init.sh; module load top; top"


def test_it_is_read_without_writing_and_upgraded_under_load_through_kills(old):
    untouched, built = files(old), (old.signals / "built").read_text()
    before = state(old)
    assert [len(history) for _, history in before] in ([2], [2, 1])
    assert {row[3] for row in before[0][0]} == {"up-to-date"}
    dump = write_dump(old.signals / "all.zip", *unrelated())
    old.run("audit", "--advisories", dump)
    old.run("sbom")
    old.run("catalog", "--out", old.signals / "catalogue")
    old.run("deploy", "--dry-run")
    old.run("remove", "--unused", "--dry-run")
    assert files(old) == untouched

    stop, seen = old.signals / "stop", old.node.home("carol") / "seen"
    loop = f"until [ -e {stop} ]; do ({use(old)}) 2>&1 | tail -n 1 >> {seen}; done"
    user = old.node.start("carol", "bash", "-c", loop)
    old.wait_until(seen.exists, user)
    killing, kills = [old.script("faulty.py"), "rename", 0, old.signals / "renames"], 0
    while (code := old.run("remove", "--unused", program=killing, code=None).returncode) != 0:
        assert code == -signal.SIGKILL
        assert fields(old, "status", "prefix", "state") == [row[2:4] for row in before[0][0]]
        kills += 1
    assert kills > 8
    assert json.loads((old.prefix / "stackgen-tree.json").read_text())["format"] == 2
    assert state(old) == before
    assert {reused for [reused] in fields(old, "deploy", "reused")} == {True}
    old.run("status", "--check", "--deep")
    stop.touch()
    finish(user)
    assert set(seen.read_text().splitlines()) == {"top 2 on base 1"}
    assert (old.signals / "built").read_text() == built

    def says(channel=""):
        return old.node.run("carol", "bash", "-c", use(old, channel)).stdout.splitlines()[-1]

    if old.release.commit != EARLY:
        [prefix] = [row[2] for row in before[0][0] if row[4]]
        assert (os.stat(prefix).st_gid, os.stat(prefix).st_mode & 0o007) == (APPS, 0)
        assert says("testing") == "top 3 on base 1"
        old.run("promote", "testing")
        assert says() == "top 3 on base 1"
    old.run("rollback", "1")
    assert says() == "top 1 on base 1"
    old.run("remove", *NOW)
    assert says() == "top 1 on base 1"
    old.run("test")
