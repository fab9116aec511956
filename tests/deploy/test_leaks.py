"""What is licensed or secret stays closed to a plain user, wherever a copy of it goes."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.deploy.cluster import NOW
from tests.helpers.archives import make_archive, sha256

pytestmark = pytest.mark.long

MARKER = "marker4711"
# It prints each file that it can read and that holds the marker, also inside archives.
_SEARCH = """
import gzip, io, os, sys, tarfile, zipfile
def holds(data):
    if data[:2] == b"\\x1f\\x8b":
        return holds(gzip.decompress(data))
    if data[257:262] == b"ustar":
        tar = tarfile.open(fileobj=io.BytesIO(data))
        return any(holds(tar.extractfile(each).read()) for each in tar if each.isfile())
    if data[:4] == b"PK\\x03\\x04":
        return any(map(holds, map((z := zipfile.ZipFile(io.BytesIO(data))).read, z.namelist())))
    return sys.argv[1].encode() in data
for top in sys.argv[2:]:
    for parent, _, names in os.walk(top):
        for path in (os.path.join(parent, name) for name in names):
            if os.path.isfile(path) and os.access(path, os.R_OK) and holds(open(path, "rb").read()):
                print(path)
"""
_MAKEFILE = "all:\n\tcat source.txt; echo $$SERIAL; {more}\ninstall:\n\t{install}\n"


def found_by(user, cluster, *folders):
    return cluster.node.run(user, sys.executable, "-c", _SEARCH, MARKER, *folders).stdout.split()


def publish(cluster, name, text, more="true", version="1.0", **recipe):
    """A package that the node's own server has, behind a password. Its build prints its source."""
    install = f"install -D source.txt $(PREFIX)/share/{name}"
    files = {"Makefile": _MAKEFILE.format(more=more, install=install), "source.txt": text}
    archive = make_archive(files, f"{name}-{version}")
    (cluster.folder / "served" / f"{name}-{version}.tar.gz").write_bytes(archive)
    recipe |= {
        "source": {"url": f"http://me:{MARKER}@127.0.0.1:8080/{name}-{{version}}.tar.gz"},
        "versions": {version: {"sha256": sha256(archive)}},
        "build": {"system": "make"},
        "sanity": {"files": [f"share/{name}"]},
        "smoke": {"look": {"run": "true"}},
    }
    cluster.project.recipe(name, yaml.safe_dump(recipe))


@pytest.fixture
def served(cluster):
    """The cluster, with a server on its loopback address, and a cache that everyone can enter."""
    (folder := cluster.folder / "served").mkdir(mode=0o700)
    cluster.node.run("root", "ip", "link", "set", "lo", "up")
    server = [sys.executable, "-m", "http.server", "--bind=127.0.0.1", "8080"]
    cluster.node.start("root", *server, cwd=folder, output=subprocess.DEVNULL)
    reach = ["bash", "-c", "echo > /dev/tcp/127.0.0.1/8080"]
    cluster.wait_until(lambda: not cluster.node.run("root", *reach, code=None).returncode)
    del cluster.env["STACKGEN_MIRROR"]
    cluster.env |= {"STACKGEN_CACHE": cluster.signals / "cache", "TMPDIR": cluster.signals}
    return cluster


def test_a_plain_user_reads_the_marker_nowhere(served, each_tool):
    cluster, out = served, served.signals
    patch = f"--- a/source.txt\n+++ b/source.txt\n@@ -1 +1,2 @@\n {MARKER}\n+patched\n"
    publish(cluster, "solver", f"{MARKER}\n", patches=["fix.patch"])
    cluster.project.write("recipes/solver/fix.patch", patch)
    publish(cluster, "broken", f"{MARKER}\n", "echo error: `cat source.txt`; false")
    publish(cluster, "free", "free\n")
    licensed = [{"spec": name, "group": "apps"} for name in ("solver", "broken")]
    cluster.site(*licensed, "free", pass_env=["SERIAL"])
    cluster.env["SERIAL"] = MARKER

    def without_tree(*arguments, code=0):
        argv = [sys.executable, "-m", "stackgen", *arguments]
        cluster.node.run("alice", *argv, env=cluster.env, cwd=cluster.project.root, code=code)

    without_tree("verify")
    without_tree("mirror", "--out", out / "mirror")
    statuses = cluster.results("deploy", code=1)
    assert statuses == {"solver/1.0": "passed", "broken/1.0": "failed", "free/1.0": "passed"}
    publish(cluster, "free", "still free\n")
    cluster.run("deploy", "free", "--channel=testing")
    for command in (["promote", "testing"], ["rollback"], ["test"], ["history"], ["diff", "1"]):
        cluster.run(*command)
    cluster.run("export", "--as=tar", "--out", out / "stack.tar")
    for kind in ("spdx", "cyclonedx"):
        (out / f"{kind}.json").write_text(cluster.run("sbom", f"--format={kind}").stdout)
    (out / "status.json").write_text(cluster.run("status", "--format=json", user="carol").stdout)
    (out / "audit.json").write_text(
        cluster.run("audit", "--advisories", out / "none", code=2).stderr
    )
    cluster.run("catalog", "--out", out / "catalogue")
    cluster.site(licensed[1], "free", pass_env=["SERIAL"])
    cluster.run("catalog", "--out", out / "without-its-entry")
    assert found_by("carol", cluster, cluster.prefix, out) == []
    # The search can find it: a member of the group reads the source and the installation.
    assert {Path(each).name for each in found_by("bob", cluster, cluster.prefix)} >= {"solver"}
    cluster.run("remove", *NOW)
    assert found_by("carol", cluster, cluster.prefix, out) == []

    # No admin finds the password or the variable in what is published.
    free = cluster.rows("status")["free"]["prefix"]
    assert found_by("bob", cluster, free, cluster.prefix / "generations") == []


def test_a_group_that_is_added_closes_the_old_installation_and_its_source(served, each_tool):
    publish(served, "solver", f"{MARKER} at first\n", version="0.9")
    served.site("solver")
    served.run("deploy")
    served.run("remove", "solver")
    publish(served, "solver", f"{MARKER}\n")
    served.run("deploy")
    old = served.rows("status")["solver"]["prefix"]
    assert len(found_by("carol", served, served.prefix)) >= 2
    served.site({"spec": "solver", "group": "apps"})
    served.run("deploy")
    assert found_by("carol", served, served.prefix, served.signals) == []
    assert f"{old}/share/solver" in found_by("bob", served, old)

    opening = [("chmod", "a+rX", served.prefix / "sources"), ("chgrp", "carol", served.prefix)]
    for program, how, top in [*opening, ("chmod", "a+rX", served.prefix)]:
        served.node.run("root", program, "-R", how, top)
        assert "is open to users outside" in served.run("status", "--check", code=1).stdout
        served.run("deploy")
        served.run("status", "--check")
        assert found_by("carol", served, served.prefix, served.signals) == []


def test_what_an_admin_outside_the_group_built_can_be_closed(served):
    publish(served, "solver", f"{MARKER}\n")
    served.site("solver", deploy={"group": "apps"})
    served.env["STACKGEN_CACHE"] = ""
    served.run("deploy", user="bob")
    served.site({"spec": "solver", "group": "alice"}, deploy={"group": "apps"})
    assert (
        "can deploy solver/1.0, which is licensed"
        in served.run("deploy", user="bob", code=2).stderr
    )
    refusal, _, remedy = served.run("deploy", code=1).stderr.partition("or run: ")
    assert "only bob can change that" in refusal
    served.node.run("bob", *remedy.split())
    served.run("deploy")
    assert found_by("carol", served, served.prefix) == []


def test_an_export_packs_only_stackgens_own_scripts(stack, tmp_path):
    (stack.prefix / "licence-env.sh").write_text(MARKER)
    stack.run("export", "--as=tar", "--out", tmp_path / "stack.tar")
    with tarfile.open(tmp_path / "stack.tar") as tar:
        names = {Path(each).name for each in tar.getnames()}
    assert ("init.sh" in names, "licence-env.sh" in names) == (True, False)
