"""One deploy by a plain admin with a cluttered shell, with each real tool."""

import json
import stat
from pathlib import Path

import pytest

from tests.deploy.node import APPS, finish
from tests.helpers.tools import PATH

pytestmark = pytest.mark.long

LICENSED = 61010
# GNU patch gives a patched file the old one's group, which a user namespace must know.
PATCH = "echo a > f; printf '%s\\n' '--- f' '+++ f' '@@ -1 +1 @@' -a +b | patch f"


def prepare(cluster):
    with (cluster.folder / "group").open("a") as groups:
        groups.write(f"licensed:x:{LICENSED}:alice\n")
    older = cluster.folder / "older" / "bin"
    older.mkdir(parents=True)
    (older / "stale").write_text("#!/bin/sh\necho stale 1\n")
    (older / "stale").chmod(0o755)
    # A provided prefix with a Python of its own, which has neither tool.
    tools = cluster.folder / "tools" / "bin"
    tools.mkdir(parents=True)
    for name in ("python", "python3", "ninja"):
        (tools / name).write_text("#!/bin/sh\necho provided python\n")
        (tools / name).chmod(0o755)
    cluster.env |= {
        "PATH": f"{older}:{PATH}",
        "CMAKE_PREFIX_PATH": older.parent,
        "SERVER": "27000@x",
    }
    clean = f'test "$SERVER" = 27000@x; ! env | grep {older.parent} || exit 1'
    cluster.program("plain", build=f'{clean}; {PATCH}; test "$(python3)" = "provided python"')
    cluster.edit("plain", "dependencies: []", "dependencies: [{spec: ninja, type: build}]")
    cluster.program("stale")
    cluster.edit("stale", "bin/stale", "libexec/stale")
    cluster.edit("stale", "system: make", "system: make\n  options: {PREFIX: '{prefix}/x'}")
    cluster.edit("stale", "libexec/stale", "x/bin/stale")
    cluster.program("insane")
    cluster.edit("insane", "sanity:\n", "sanity:\n  commands: ['insane | grep 2']\n")
    cluster.program("secret", build=f"{PATCH}; {cluster.gate('secret')}")
    return {"ninja": {"version": "1.11.1", "prefix": str(tools.parent)}}


def readable_secrets(cluster):
    """The files of the licensed package that a user outside its group can read."""
    ours = "-path '*secret*' -not -path '*/modules*' -not -path '*/generations/*'"
    records = "-not -name '*.lock' -not -name '*.json' -not -name group -not -name unfinished"
    return cluster.shell(f"find {cluster.prefix} {ours} {records} -type f -readable 2>&- || true")


def deploy_and_check(cluster, *more):
    secret = {"spec": "secret", "group": "licensed"}
    site = {"deploy": {"group": "apps"}, "pass_env": ["SERVER"], "provided": prepare(cluster)}
    cluster.site("plain", "stale", "insane", secret, *more, **site)
    deploy = cluster.start("deploy", "--format=json")
    cluster.wait_at("secret", deploy)
    assert readable_secrets(cluster) == ""
    cluster.open("secret")
    rows = {row["package"]: row for row in json.loads(finish(deploy, code=1).stdout)["results"]}
    assert [rows[name]["error"] for name in ("plain", "secret")] == ["", ""]
    assert "stale: command not found" in rows["stale"]["error"]
    assert rows["insane"]["status"] == "failed"
    assert "sanity" in rows["insane"]["error"].lower()

    assert readable_secrets(cluster) == ""
    for name, group, mode in (("plain", APPS, 0o775), ("secret", LICENSED, 0o750)):
        (file,) = cluster.prefix.glob(f"store/{name}-*/installation.json")
        record = json.loads(file.read_text())
        program = Path(record["prefix"], "bin", name).stat()
        assert (program.st_gid, stat.S_IMODE(program.st_mode)) == (group, mode)
        assert record["network"] is False
    return rows


def test_with_easybuild(cluster):
    deploy_and_check(cluster)


def test_with_spack_where_one_package_cannot_be_solved(cluster, real_spack):
    cluster.use_spack(real_spack)
    cluster.program("torn", more='spack: {code: \'conflicts("@1.0", msg="never")\'}')
    rows = deploy_and_check(cluster, "torn")
    assert "Spack could not solve it" in rows["torn"]["error"]
