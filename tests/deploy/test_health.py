"""A tree is never called up to date wrongly."""

import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.long


def prefix_of(quick, package):
    return next(entry.prefix for entry in quick.tree.entries() if entry.package == package)


@pytest.mark.parametrize("harm", ["emptied", "replaced", "deleted"])
def test_a_damaged_file_is_named_and_mended(stack, harm):
    file, untouched = prefix_of(stack, "base") / "data", prefix_of(stack, "other")
    if harm == "deleted":
        file.unlink()
    else:
        file.write_text("" if harm == "emptied" else "SOME DATA\n")
    assert stack.field("state", "status", "--check", code=1)["base/1.0"] == "broken"
    assert stack.field("reason", "status")["base/1.0"].startswith("data")
    assert stack.field("status", "test", "base", code=1) == {"base/1.0": "failed"}

    stack.run("deploy")
    stack.run("status", "--check", "--deep")
    assert (prefix_of(stack, "base") / "data").read_text() == "some data\n"
    # Jobs that run on the damaged installation keep what is left of it.
    assert (file.parent / "bin/base").exists()
    assert prefix_of(stack, "other") == untouched


def test_only_every_byte_shows_a_change_that_keeps_size_and_time(stack):
    file = prefix_of(stack, "other") / "data"
    before = file.stat()
    file.write_text("SOME DATA\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    stack.run("status", "--check")
    assert stack.field("state", "status", "--check", "--deep", code=1)["other/1.0"] == "broken"
    stack.run("deploy", "--deep")
    stack.run("status", "--check", "--deep")
    assert set(stack.field("state", "deploy", "--dry-run").values()) == {"up-to-date"}


def test_a_provided_prefix_that_changes(quick, tmp_path):
    def provide(folder):
        quick.site("base", provided={"zlib": {"version": "1.3", "prefix": str(tmp_path / folder)}})

    def complaint():
        [row] = quick.rows("status", "--check", code=1)
        return f"{row['state']}: {row['reason']}"

    (tmp_path / "zlib/lib").mkdir(parents=True)
    quick.package("base", 1, "zlib")
    provide("zlib")
    quick.run("deploy")
    (tmp_path / "zlib/lib/libz.so").touch()
    assert complaint().startswith(f"changed: the provided zlib in {tmp_path}/zlib has changed")
    assert quick.field("reused", "deploy") == {"base/1.0": True}
    quick.run("status", "--check")

    shutil.copytree(tmp_path / "zlib", tmp_path / "moved")
    provide("moved")
    assert complaint() == f"changed: the provided zlib is no longer the one in {tmp_path}/zlib"
    shutil.rmtree(tmp_path / "zlib")
    assert complaint() == f"broken: the provided zlib is gone from {tmp_path}/zlib"


def test_a_tree_with_no_module_is_not_in_order(quick):
    quick.package("base", smoke={"run": {"run": "false"}})
    quick.site("base")
    quick.run("deploy", code=1)
    assert "No module is published" in quick.run("status", "--check", code=1).stdout
    assert quick.field("state", "status") == {"base/1.0": "not-deployed"}


def test_one_site_does_not_replace_anothers_modules_by_accident(quick):
    quick.package("base")
    quick.site("base", name="old", target="x86_64")
    quick.site("base", name="new", target="x86_64_v2")
    quick.run("deploy", "--site=old")
    for more in ([], ["--dry-run"], ["--channel=testing"]):
        refusal = quick.run("deploy", "--site=new", *more, code=2).stderr
        assert "for x86_64, and this site is for x86_64_v2" in refusal
        assert "--take-over" in refusal
    quick.run("deploy", "--site=new", "--take-over")
    quick.run("deploy", "--site=old", code=2)

    quick.site("base", name="new", target="x86_64")
    quick.run("deploy", "--site=new")
    assert [entry.target for entry in quick.tree.entries()] == ["x86_64"]


def test_an_admin_with_no_home_and_no_account(stack):
    nobody = ["unshare", "--user", "--map-user=61999", "--map-group=61999"]
    if subprocess.run([*nobody, "true"]).returncode:
        pytest.skip("user namespaces are not allowed here")
    for command in (["remove", "other"], ["rollback"]):
        argv = [*nobody, sys.executable, "-m", "stackgen", *command, "--prefix", stack.prefix]
        subprocess.run(argv, env={"PATH": "/usr/bin:/bin"}, check=True)
    assert [row["user"] for row in stack.rows("history")[1:]] == ["61999", "61999"]


def test_require_gpu_has_one_rule(stack):
    for command in ("deploy", "test"):
        errors = stack.field("error", command, "other", "--require-gpu", code=1)
        assert errors == {"other/1.0": "--require-gpu, and no smoke test uses a GPU"}
    stack.run("status", "--check")
