"""Deploys with a site's own Spack."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
import yaml

from tests.deploy.cluster import MODULE_TOOLS
from tests.deploy.using import check_tally
from tests.support.projects import Workspace

pytestmark = pytest.mark.long


def use_spack(cluster, spack, **sections):
    """Give each admin that Spack, with the index of packages that takes minutes to make."""
    config = Workspace(cluster.folder / "site-spack")
    for name, section in sections.items():
        config.write(f"{name}.yaml", yaml.safe_dump({name: section}))
    for admin in ("alice", "bob"):
        cache = cluster.node.home(admin) / ".spack" / "cache"
        for index in (Path.home() / ".spack" / "cache").glob("*/builtin-*.json"):
            (cache / index.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy2(index, cache / index.parent.name)
        cluster.node.run("root", "chown", "-R", f"{admin}:", cluster.node.home(admin))
    cluster.tool = "spack"
    cluster.env |= {"SPACK_ROOT": spack.root, "SPACK_PYTHON": sys.executable}
    cluster.env["SPACK_SYSTEM_CONFIG_PATH"] = config.root


def test_two_admins_keep_a_stack_with_the_sites_spack(cluster, real_spack):
    theirs = cluster.prefix.parent / "their-modules"
    use_spack(
        cluster,
        real_spack,
        packages={"tally": {"require": ["build_type=Debug"]}},
        modules={"default": {"enable": ["lmod"], "roots": {"lmod": str(theirs)}}},
    )
    cluster.tally()
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("tally", "top", spack={"version": real_spack.series}, deploy={"group": "apps"})
    assert set(cluster.results("deploy").values()) == {"passed"}
    assert cluster.offered() == ["base/1.0", "tally/1.10", "top/1.0"]
    for tool in MODULE_TOOLS:
        check_tally(cluster, "tally", tool)
        assert cluster.says("top", "top", "base", tool=tool) == ["top 1 on base 1", "base 1"]
    prefixes = {
        name: Path(each) for name, each in cluster.results("status", field="prefix").items()
    }
    nodes = json.loads((prefixes["tally/1.10"] / ".spack/spec.json").read_text())["spec"]["nodes"]
    assert nodes[0]["parameters"]["build_type"] == "Debug"
    assert not theirs.exists()
    assert set(cluster.results("deploy", field="reused").values()) == {True}

    cluster.program("base", 2, build=cluster.gate("build"))
    killed = cluster.start("deploy")
    cluster.wait_at("build", killed)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    assert cluster.says("top", "top", "base") == ["top 1 on base 1", "base 1"]
    cluster.open("build")
    cluster.run("deploy", user="bob")
    assert cluster.says("top", "top", "base") == ["top 1 on base 2", "base 2"]

    cluster.run("remove", "--unused", user="bob")
    assert [name for name, each in prefixes.items() if each.exists()] == ["tally/1.10"]
    assert set(cluster.results("test").values()) == {"passed"}


def test_spack_through_slurm_solves_once(cluster, slurm, real_spack):
    use_spack(cluster, real_spack)
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top", spack={"version": real_spack.series}, slurm={"test": {"partition": "gpu"}})
    assert set(cluster.results("deploy", "--slurm", "--wait").values()) == {"passed"}
    assert cluster.says("top", "top", "base") == ["top 1 on base 1", "base 1"]
    assert len(list(cluster.prefix.glob("plans/spack-*"))) == 1
