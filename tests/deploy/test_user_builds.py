"""A plain user builds on a tree with their own EasyBuild or Spack."""

import json
import sys
from pathlib import Path

import pytest

from tests.deploy.cluster import MODULE_TOOLS, NOW
from tests.deploy.node import APPS

pytestmark = pytest.mark.long

EASYCONFIG = """
easyblock = 'Bundle'
name, version = 'mine', '1.0'
homepage = description = 'https://example.org'
toolchain = SYSTEM
dependencies = [('top', '{version}')]
postinstallcmds = [
    'mkdir -p %(installdir)s/bin',
    'echo "exec $EBROOTTOP/bin/top" > %(installdir)s/bin/mine && chmod +x %(installdir)s/bin/mine',
]
sanity_check_paths = {{'files': ['bin/mine'], 'dirs': []}}
"""


def build_as_user(cluster, start, version="1.0"):
    file = cluster.project.write("mine.eb", EASYCONFIG.format(version=version))
    eb = f"{sys.executable} -m easybuild.main"
    return cluster.shell(f"{start}; module load user-builds/easybuild; {eb} '{file}' --robot")


def externals(cluster, user):
    """What the files that this user's Spack would read have, by package."""
    script = cluster.user_script("module load user-builds/spack; env")
    lines = cluster.node.run(user, "bash", "-c", script).stdout.splitlines()
    env = dict(line.split("=", 1) for line in lines if "=" in line)
    scope, found = Path(env["SPACK_SYSTEM_CONFIG_PATH"]), {}
    for each in json.loads((scope / "include.yaml").read_bytes())["include"]:
        if not each.get("optional") and eval(each.get("when", "True"), {"env": env}):
            found |= json.loads((scope / each["path"] / "packages.yaml").read_bytes())["packages"]
    return found


@pytest.mark.parametrize("layout", ["flat", "hierarchy"])
def test_a_users_program_outlives_the_next_deploy_and_clean_up(cluster, layout):
    cluster.program("base")
    cluster.program("top", needs="base")
    sections = {"modules": {"syntax": "lua", "layout": layout}}
    cluster.site("top", **sections)
    cluster.run("deploy")
    start = f". {cluster.prefix}/init.sh"
    build_as_user(cluster, start)
    own = cluster.node.home("carol") / "stackgen/easybuild/software"
    assert [each.name for each in own.iterdir() if each.name[0] != "."] == ["mine"]
    use = f"{start}; module load user-builds/easybuild mine; mine"
    assert cluster.shell(use) == "top 1 on base 1"

    cluster.program("base", 2)
    cluster.run("deploy")
    cluster.run("remove", "--unused")
    assert cluster.shell(use) == "top 1 on base 1"
    cluster.run("remove", *NOW)
    assert cluster.shell(f"{use.removesuffix('mine')} top") == "top 1 on base 2"


@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_the_modules_follow_the_users_prefix_and_unload_cleanly(cluster, tool):
    cluster.program("top")
    cluster.site("top")
    cluster.run("deploy")
    script = """
        before=$MODULEPATH
        for own in easybuild spack; do
            export STACKGEN_USER_PREFIX=/scratch/mine
            module load user-builds/$own
            echo ${EASYBUILD_INSTALLPATH-}${STACKGEN_USER_SPACK-}
            STACKGEN_USER_PREFIX=/elsewhere
            module unload user-builds/$own
            [ "$MODULEPATH" = "$before" ]
        done
    """
    assert cluster.shell(script, tool).split() == ["/scratch/mine/easybuild", "/scratch/mine/spack"]


@pytest.mark.parametrize("syntax", ["tcl", "lua"])
def test_licensed_software_and_what_needs_it_is_offered_only_to_its_group(cluster, syntax):
    cluster.program("zlib")
    cluster.program("gaussian")
    cluster.program("gamess", needs="gaussian")
    builds = ("zlib", {"spec": "gaussian", "group": str(APPS)}, "gamess")
    cluster.site(*builds, modules={"syntax": syntax})
    cluster.edit("gamess", "name: gamess", "name: gamess\nspack: {name: molden}")
    cluster.run("deploy")
    asked = {"zlib", "gaussian", "molden"}
    assert externals(cluster, "bob").keys() & asked == asked
    assert externals(cluster, "carol").keys() & asked == {"zlib"}


@pytest.mark.parametrize(("tool", "syntax"), [("lmod", "lua"), *((x, "tcl") for x in MODULE_TOOLS)])
def test_a_prefix_that_the_tools_cannot_use_is_refused_at_once(cluster, tool, syntax):
    cluster.program("top")
    cluster.site("top", modules={"syntax": syntax})
    cluster.run("deploy")
    script = """
        export STACKGEN_USER_PREFIX="$HOME/my stuff"
        module load user-builds/easybuild || true
        echo "prefix=${EASYBUILD_PREFIX-}"
    """
    said = cluster.shell(script, tool)
    assert "STACKGEN_USER_PREFIX" in said and said.endswith("prefix=")


def test_a_partitions_machine_and_all_that_it_provides_are_offered(cluster):
    cluster.program("top", more="languages: []")
    mpi = {"version": "4.1.4", "prefix": "/usr", "provides": ["mpi"]}
    cluster.site("top", provided={"openmpi": mpi}, target="x86_64_v2")
    cluster.run("deploy")
    offered = externals(cluster, "carol")
    assert [each["spec"] for each in offered["openmpi"]["externals"]] == ["openmpi@4.1.4"]
    assert offered["all"] == {"providers": {"mpi": ["openmpi"]}, "target": ["x86_64_v2"]}
    assert "x86-64-v2" in cluster.shell(
        "module load user-builds/easybuild; echo $EASYBUILD_OPTARCH"
    )
