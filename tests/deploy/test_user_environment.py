"""What loading and unloading a published module does to a user's shell."""

import subprocess

import pytest

from tests.deploy.cluster import MODULE_TOOLS, NOW
from tests.deploy.node import finish

pytestmark = pytest.mark.long


def test_the_default_holds_beside_an_admins_alias(each_tool, cluster):
    cluster.program("base", versions=["1.0", "2.0"])
    cluster.site("base@1.0", "base@2.0", deploy={"defaults": {"base": "1.0"}})
    cluster.run("deploy")
    alias = "#%Module\nmodule-version base/2.0 newest\n"
    (cluster.prefix / "modules" / cluster.tool / "base/.modulerc").write_text(alias)
    cluster.program("other")
    cluster.site("base@1.0", "base@2.0", "other", deploy={"defaults": {"base": "1.0"}})
    for _ in range(2):
        for tool in MODULE_TOOLS:
            for name, version in (("base", "1.0"), ("base/newest", "2.0")):
                assert cluster.says(name, "echo $LOADEDMODULES", tool=tool) == [f"base/{version}"]
        cluster.run("deploy")


def test_a_search_path_keeps_its_default(each_tool, cluster):
    paths = "module: {paths: {XDG_DATA_DIRS: bin, XDG_CONFIG_DIRS: bin, MANPATH: bin}}"
    cluster.program("base", more=paths)
    cluster.site("base")
    cluster.run("deploy")
    show = 'echo "${XDG_DATA_DIRS-}"; echo "${XDG_CONFIG_DIRS-}"; echo "${MANPATH-}"'
    for tool in MODULE_TOOLS:
        data, config, manuals = (x.split(":") for x in cluster.says("base", show, tool=tool))
        assert data[-2:] == ["/usr/local/share", "/usr/share"]
        assert config[-1] == "/etc/xdg"
        assert "" in manuals or "/usr/share/man" in manuals
        own = (
            "export XDG_DATA_DIRS=/mine; module load base; module unload base; echo $XDG_DATA_DIRS"
        )
        assert cluster.shell(own, tool).splitlines()[-1] == "/mine"


def test_a_module_that_was_replaced_unloads_cleanly(each_tool, cluster):
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top")
    cluster.run("deploy")
    shells = {}
    for tool in MODULE_TOOLS:
        script = f"module load top; {cluster.gate(tool)}; module purge"
        script += f"; env | grep -v MODULE | grep -c {cluster.prefix}/store || true"
        shells[tool] = cluster.node.start("bob", "bash", "-c", cluster.user_script(script, tool))
        cluster.wait_at(tool, shells[tool])
    cluster.program("base", 2)
    cluster.run("deploy")
    cluster.run("remove", *NOW)
    for tool, shell in shells.items():
        cluster.open(tool)
        assert finish(shell).stdout.splitlines()[-1] == "0", tool


def test_a_build_sees_no_repository_around_the_tree(each_tool, cluster):
    git = "git -c user.name=a -c user.email=a@example.org"
    script = f"git init -q && {git} commit -q --allow-empty -m a && git tag site-2026"
    subprocess.run(script, shell=True, check=True, cwd=cluster.prefix.parent)
    subprocess.run(["chown", "-R", "61001", cluster.prefix.parent], check=True)
    cluster.program("base", "$(git describe --tags 2>/dev/null || echo 1)")
    cluster.edit("base", "$(git describe --tags 2>/dev/null || echo 1)", "")
    cluster.site("base")
    cluster.run("deploy")
    assert cluster.says("base") == ["base 1"]
