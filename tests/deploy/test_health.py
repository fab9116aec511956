"""A tree is never called up to date wrongly."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long


def standings(cluster, *arguments, code=1):
    rows = cluster.rows("status", "--check", *arguments, code=code)
    return {name: f"{row['state']}: {row['reason']}" for name, row in rows.items()}


def test_damaged_files_are_named_and_mended(each_tool, cluster):
    harmed = ("emptied", "replaced", "deleted")
    for name in (*harmed, "other"):
        cluster.program(name)
    cluster.program("top", needs="emptied")
    cluster.site(*harmed, "top", "other")
    cluster.run("deploy")
    before = {name: Path(row["prefix"]) for name, row in cluster.rows("status").items()}
    (before["emptied"] / "bin/emptied").write_text("")
    # It still passes its smoke test.
    (before["replaced"] / "bin/replaced").write_text("#!/bin/sh\necho replaced 1 by hand\n")
    shutil.rmtree(before["deleted"] / "bin")

    found = standings(cluster)
    assert [found[name] for name in (*harmed, "other")] == [
        "broken: bin/emptied is empty",
        "broken: bin/replaced was changed",
        "broken: bin/deleted is missing",
        "up-to-date: ",
    ]
    assert set(cluster.results("test", *harmed, code=1).values()) == {"failed"}

    cluster.run("deploy")
    assert set(standings(cluster, "--deep", code=0).values()) == {"up-to-date: "}
    said = cluster.says("top replaced deleted", "top", *harmed)
    assert said == ["top 1 on emptied 1", *(f"{name} 1" for name in harmed)]
    assert Path(cluster.rows("status")["other"]["prefix"]) == before["other"]
    # Jobs that run on a damaged installation keep what is left of it.
    assert cluster.shell(f"{before['replaced']}/bin/replaced") == "replaced 1 by hand"


def test_only_every_byte_shows_a_change_that_keeps_size_and_time(stack):
    [file] = [stack.prefix_of("other") / "data"]
    before = file.stat()
    file.write_text("SOME DATA\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    stack.run("status", "--check")
    assert stack.field("state", "status", "--check", "--deep", code=1)["other/1.0"] == "broken"
    stack.run("deploy", "--deep")
    stack.run("status", "--check", "--deep")
    assert set(stack.field("state", "deploy", "--dry-run").values()) == {"up-to-date"}


def test_a_module_file_that_links_to_itself_is_gone(stack):
    file = stack.prefix / "modules/easybuild/other/1.0"
    file.unlink()
    file.symlink_to(file.name)
    reasons = stack.field("reason", "status", "--check", code=1)
    assert reasons["other/1.0"] == "the module file other/1.0 is gone"


def test_a_provided_prefix_that_changes(each_tool, cluster):
    first, moved = cluster.folder / "zlib", cluster.folder / "moved"

    def provide(prefix):
        cluster.site("base", provided={"zlib": {"version": "1.3.1", "prefix": str(prefix)}})

    (first / "lib").mkdir(parents=True)
    cluster.program("base")
    cluster.edit("base", "dependencies: []", "dependencies: [zlib]")
    provide(first)
    cluster.run("deploy")
    (first / "lib/libz.so").touch()
    stale = f"stale: the provided zlib in {first} has changed since it was built"
    assert standings(cluster) == {"base": stale}
    assert cluster.results("deploy", "--accept", field="reused") == {"base/1.0": True}
    cluster.run("status", "--check")

    provide(shutil.copytree(first, moved))
    complaint = f"changed: the provided zlib is no longer the one in {first}"
    assert standings(cluster) == {"base": complaint}
    shutil.rmtree(first)
    assert standings(cluster) == {"base": f"broken: the provided zlib is gone from {first}"}


def test_one_site_does_not_replace_anothers_modules_by_accident(each_tool, cluster):
    cluster.program("base")
    cluster.site("base", name="old", target="x86_64")
    cluster.site("base", name="new", target="x86_64_v2")
    cluster.run("deploy", "--site=old")
    for more in ([], ["--dry-run"], ["--channel=testing"]):
        refusal = cluster.run("deploy", "--site=new", *more, code=2).stderr
        assert "for x86_64, and this site is for x86_64_v2" in refusal
        assert "--take-over" in refusal
    cluster.run("deploy", "--site=new", "--take-over")
    assert cluster.results("status", "--site=new", field="target") == {"base/1.0": "x86_64_v2"}
    cluster.run("deploy", "--site=old", code=2)

    cluster.site("base", name="new", target="x86_64")
    cluster.run("deploy", "--site=new")
    assert cluster.results("status", "--site=new", field="target") == {"base/1.0": "x86_64"}


def test_require_gpu_has_one_rule(each_tool, cluster):
    cluster.program("base")
    cluster.site("base")
    cluster.run("deploy")
    for command in ("deploy", "test"):
        errors = cluster.results(command, "--require-gpu", field="error", code=1)
        assert errors == {"base/1.0": "--require-gpu, and no smoke test uses a GPU"}
    cluster.run("status", "--check")


def test_an_admin_with_no_home_and_no_account(each_tool, cluster):
    def run(*arguments, code=0):
        nobody = ["unshare", "--user", "--map-user=61999", "--map-group=61999"]
        argv = [*nobody, "env", "-u", "HOME", "-u", "USER", sys.executable, "-m", "stackgen"]
        how = {"env": cluster.env, "cwd": cluster.project.root, "code": code}
        return cluster.node.run("alice", *argv, *arguments, "--prefix", cluster.prefix, **how)

    cluster.program("base")
    cluster.site("base")
    assert "there is no home folder; set HOME" in run("deploy", "--tool", each_tool, code=1).stdout
    cluster.run("deploy")
    run("remove", "base")
    run("rollback")
    assert cluster.says("base") == ["base 1"]
    history = json.loads(run("history", "--format=json").stdout)["results"]
    assert [row["user"] for row in history] == ["alice", "61999", "61999"]
