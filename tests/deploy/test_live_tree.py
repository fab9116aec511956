"""Changing a tree that is in use, with the real tools."""

import json

import pytest

from tests.compatibility.released import deployed_once, released, released_tree  # noqa: F401
from tests.deploy.cluster import by_module
from tests.deploy.node import finish

pytestmark = pytest.mark.long

OLD, NEW = "top 1 on base 1, base 1", "top 1 on base 2, base 2"


def test_a_released_tree_takes_a_channel_while_it_is_in_use(released_tree):  # noqa: F811
    cluster = released_tree
    cluster.program("base", 2)
    cluster.run("deploy", "--channel=testing")
    stop, seen = cluster.signals / "stop", cluster.signals / "seen"
    loop = f"""
        until [ -e {stop} ]; do
            (module load top >/dev/null 2>&1; echo "$(top), $(base)") >> {seen}
        done
    """
    seen.touch()
    seen.chmod(0o666)
    user = cluster.node.start("carol", "bash", "-c", cluster.user_script(loop))

    def wait_for(line):
        cluster.wait_until(lambda: seen.read_text().endswith(f"{line}\n"), user)

    wait_for(OLD)
    for _ in range(2):
        cluster.run("promote", "testing")
        wait_for(NEW)
        cluster.run("rollback")
        wait_for(OLD)
    stop.touch()
    finish(user)
    # A switch can come between the module and its dependency. Each program then still runs.
    halves = {half for line in seen.read_text().splitlines() for half in line.split(", ")}
    assert halves == {*OLD.split(", "), *NEW.split(", ")}
    history = json.loads(cluster.run("history", "--format=json").stdout)["results"]
    assert [row["action"] for row in history] == ["deploy", *["promote", "rollback"] * 2]
    assert (history[0]["user"], len(history[0]["added"])) == ("alice", 3)
    cluster.run("test")


def test_from_a_channel_to_an_export(each_tool, cluster):
    cluster.tally()
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top", "tally")
    cluster.run("deploy")
    cluster.program("base", 2)
    cluster.run("deploy", "--channel=testing")
    assert cluster.says("top") == ["top 1 on base 1"]
    assert "top/1.0" in cluster.run("uses", "base").stdout
    cluster.run("promote", "testing", "base")
    assert cluster.says("top") == ["top 1 on base 2"]
    assert set(cluster.rows("diff", "1", "3")) == {"base", "top"}
    cluster.run("rollback")
    assert cluster.says("top") == ["top 1 on base 1"]

    out = cluster.signals / "stack.tar"
    cluster.run("export", "--as=tar", "--out", out)
    script = f"""
        mount -t tmpfs none {cluster.prefix.parent} && tar -C / -xf {out} && cd / &&
        stackgen test --prefix {cluster.prefix} --format=json"""
    tested = by_module(cluster.node.run("root", "unshare", "--mount", "sh", "-c", script))
    assert list(tested.values()) == ["passed"] * 3
