"""Licensed software in a tree that everyone else can read."""

from pathlib import Path

import pytest

from tests.deploy.node import APPS, finish

pytestmark = pytest.mark.long

SECRET = "trade secret"


def readable_secrets(cluster):
    """The files with the program, its source or its build's output that a plain user can read."""
    search = f"grep -rlsz -e '{SECRET}' {cluster.prefix}; find {cluster.prefix} -name '*.tar.gz'"
    return cluster.shell(f"{{ {search} -readable; }} 2>/dev/null || true", code=None).split()


def test_only_the_group_can_read_it_at_any_moment(each_tool, cluster):
    cluster.program("solver", SECRET, build=f"echo {SECRET}; {cluster.gate('build')}", smoke="true")
    cluster.edit("solver", f"solver {SECRET}", "solver")
    licensed = {"spec": "solver", "group": "apps"}
    cluster.site(licensed)
    deploy = cluster.start("deploy")
    cluster.wait_at("build", deploy)
    assert readable_secrets(cluster) == []
    cluster.open("build")
    finish(deploy)
    assert readable_secrets(cluster) == []
    member = cluster.node.run(
        "bob", "bash", "-c", cluster.user_script("module load solver; solver")
    )
    assert member.stdout == f"solver {SECRET}\n"
    assert cluster.results("status", field="group", user="carol") == {"solver/1.0": "apps"}

    # Another group and umask for the tree open nothing.
    cluster.site(licensed, deploy={"group": "alice", "umask": "002"})
    cluster.run("deploy")
    assert readable_secrets(cluster) == []
    program = Path(cluster.rows("status")["solver"]["prefix"], "bin/solver")
    assert (program.stat().st_gid, program.stat().st_mode & 0o777) == (APPS, 0o750)

    cluster.site({"spec": "solver", "group": "carol"})
    assert "only a member of the group" in cluster.run("deploy", code=2).stderr


def test_an_admin_outside_the_group_does_not_test_what_loads_it(cluster):
    cluster.program("solver")
    cluster.program("plugin", needs="solver", smoke="solver")
    cluster.site({"spec": "solver", "group": "alice"}, "plugin", deploy={"group": "apps"})
    cluster.run("deploy")
    assert set(cluster.results("test", user="bob", code=3).values()) == {"skipped"}
    cluster.run("status", "--check")
