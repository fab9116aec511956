"""`status`, `test` and `remove`, on a tree that was really deployed."""

import json

import pytest

from tests.deploy.cluster import MODULE_TOOLS, NOW, by_module
from tests.deploy.node import finish

pytestmark = pytest.mark.long


def standings(cluster, **how):
    rows = json.loads(cluster.run("status", "--format=json", **how).stdout)["results"]
    return {row["module"]: f"{row['state']} {row['reason']}".strip() for row in rows}


def test_status_and_the_plan_show_what_has_drifted(cluster):
    for name in ("base", "dropped", "retested", "fresh"):
        cluster.program(name)
    cluster.program("top", needs="base")
    cluster.site("top", "dropped", "retested")
    assert set(cluster.results("deploy", "--dry-run", field="state").values()) == {"new"}
    assert not cluster.prefix.exists()
    cluster.run("deploy")
    cluster.run("status", "--check")

    cluster.program("base", 2)
    cluster.program("retested", smoke="test -d /")
    cluster.site("top", "retested", "fresh")
    assert standings(cluster) == {
        "base/1.0": "changed its source changed",
        "top/1.0": "changed its dependency base/1.0 changed",
        "retested/1.0": "changed its smoke tests changed",
        "dropped/1.0": "not-in-site",
        "fresh/1.0": "not-deployed",
    }
    assert "changed: its source changed" in cluster.run("status", "--check", code=1).stdout
    assert cluster.run("deploy", "--dry-run").stdout.endswith("1 new, 3 changed, 0 up to date\n")

    assert cluster.results("deploy", "retested", field="reused") == {"retested/1.0": True}
    assert cluster.says("dropped") == ["dropped 1"]
    cluster.site("base")
    assert "top/1.0" in cluster.results("deploy", "--dry-run")

    # A recipe in mid-edit does not hide what is deployed.
    cluster.project.write("recipes/base/recipe.yaml", "format: [")
    assert set(standings(cluster, code=2).values()) == {"deployed"}


def test_tests_run_again_and_damage_is_mended(cluster):
    driver = cluster.signals / "driver"
    driver.touch()
    cluster.program("base", smoke=f"test -e {driver}")
    cluster.program("other")
    cluster.site("base", "other")
    cluster.run("deploy")

    driver.unlink()
    assert cluster.results("test", code=1) == {"base/1.0": "failed", "other/1.0": "passed"}
    assert standings(cluster)["base/1.0"].startswith("broken `stackgen test` failed")
    assert cluster.says("base") == ["base 1"]
    driver.touch()
    assert cluster.results("test", "base") == {"base/1.0": "passed"}
    cluster.run("status", "--check")

    modules = cluster.prefix / "modules" / "easybuild"
    (modules / "base/1.0").write_text("#%Module\nno such command\n")
    (modules / ".modulerc").write_text("#%Module\nmodule-alias mine other/1.0\n")
    assert standings(cluster)["base/1.0"] == "broken its module file was edited"
    assert (
        "does not load"
        in by_module(cluster.run("test", "--format=json", code=1), "error")["base/1.0"]
    )
    assert set(cluster.results("deploy", field="reused").values()) == {True}
    assert cluster.says("base mine", "base", "other") == ["base 1", "other 1"]
    cluster.run("status", "--check")


def test_only_remove_removes_and_never_what_is_needed(cluster):
    cluster.program("base", versions=["1.0", "2.0"])
    cluster.program("top", needs="base")
    builds = ["base@1.0", "base@2.0", "top ^base@1.0"]
    cluster.site(*builds)
    cluster.run("deploy")
    assert cluster.says("base", "echo $LOADEDMODULES") == ["base/2.0"]
    cluster.site(*builds, deploy={"defaults": {"base": "1.0"}})
    assert "default" in cluster.run("deploy", "--dry-run").stdout
    cluster.run("deploy")
    assert cluster.says("base", "echo $LOADEDMODULES") == ["base/1.0"]

    assert "is needed by top/1.0" in cluster.run("remove", "base", code=2).stderr
    assert 'did you mean "top"' in cluster.run("remove", "tpo", "to", code=2).stderr
    cluster.run("remove", "top", "base", "--dry-run")
    assert "Every installation is in use" in cluster.run("remove", *NOW).stdout
    assert cluster.offered() == ["base/1.0", "base/2.0", "top/1.0"]

    [program] = cluster.says("top", "command -v top")
    cluster.run("remove", "top", "base@1.0")
    assert cluster.offered() == ["base/2.0"]
    assert cluster.says("base", "echo $LOADEDMODULES") == ["base/2.0"]
    assert cluster.shell(program) == "top 1 on base 1"
    assert set(cluster.results("remove", *NOW, field="bytes")) == {"base/1.0", "top/1.0"}
    cluster.shell(f"test ! -e {program}")
    assert cluster.results("test") == {"base/2.0": "passed"}


def test_a_shell_that_is_open_through_a_redeploy_gets_the_new_module(cluster):
    cluster.program("base")
    cluster.site("base")
    cluster.run("deploy")
    shells = {}
    for tool in MODULE_TOOLS:
        script = f"module avail >/dev/null; {cluster.gate(tool)}; module load base; base"
        shells[tool] = cluster.node.start("bob", "bash", "-c", cluster.user_script(script, tool))
        cluster.wait_at(tool, shells[tool])
    cluster.program("base", 2)
    cluster.run("deploy")
    cluster.run("remove", *NOW)
    for tool, shell in shells.items():
        cluster.open(tool)
        assert finish(shell).stdout.splitlines()[-1] == "base 2"
