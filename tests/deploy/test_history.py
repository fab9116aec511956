"""`history`, `diff`, `rollback`, `uses` and clean-up."""

import os
import shutil
import subprocess
import time

import pytest

from stackgen import load
from stackgen.deploy.cleanup import clean_cache
from stackgen.install import make_installer, open_runtime, run_stack
from stackgen.store import Store
from tests.helpers.projects import run

pytestmark = pytest.mark.long


def test_history_and_diff_speak_in_the_admins_terms(stack):
    def git(*arguments):
        who = ["-c", "user.name=admin", "-c", "user.email=admin@example.org"]
        argv = ["git", "-C", stack.project.root, *who, *arguments]
        return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()

    stack.project.write("recipes/base/fix.patch", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n")
    stack.package("base", 2, patches=["fix.patch"])
    fast = {"fast": {"description": "Fast", "default": True}}
    stack.package("other", versions=("1.0", "1.1"), variants=fast)
    stack.site("top", "other@1.1")
    git("init")
    git("add", ".")
    git("commit", "--message=Patch base")
    stack.run("deploy", "-m", "Ticket 7: wrong sums")
    stack.run("deploy")

    first, second = stack.rows("history")
    assert (first["generation"], first["current"], first["commit"]) == (1, False, "")
    assert (second["message"], second["commit"]) == (
        "Ticket 7: wrong sums",
        git("rev-parse", "HEAD"),
    )
    assert (second["added"], second["changed"]) == (["other/1.1"], ["base/1.0", "top/1.0"])
    assert second["user"] in stack.run("history").stdout
    details = stack.field("details", "diff")
    assert (
        details == stack.field("details", "diff", "1", "2") == stack.field("details", "diff", "1")
    )
    assert details["top/1.0"] == ["dependency base/1.0 was rebuilt"]
    assert details["other/1.1"] == ["version 1.0 -> 1.1", "variant no fast -> +fast"]
    assert "fix.patch added" in details["base/1.0"][0]
    assert details["base/1.0"][1:] == ["option -DEDITION=1 removed", "option -DEDITION=2 added"]
    assert "no generation 9" in stack.run("diff", "9", code=2).stderr


def test_a_rollback_needs_no_project_and_can_be_undone(stack, tmp_path, monkeypatch):
    assert "no earlier generation" in stack.run("rollback", code=2).stderr
    stack.package("base", 2)
    stack.run("deploy")
    stack.run("rollback", "--dry-run")
    assert stack.says("top") == "top 1 on base 2"

    shutil.rmtree(stack.project.root)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    for edition in (1, 2, 1):
        assert run("rollback", "--prefix", stack.prefix).exit_code == 0
        assert f"-DEDITION={edition}" in stack.tree.entries()[0].installation.inputs.options
    monkeypatch.undo()
    assert stack.says("top") == "top 1 on base 1"
    assert "top/1.0" in stack.shell("module --terse spider top 2>&1")


def test_clean_up_keeps_the_history_and_rollback_names_what_is_gone(stack):
    old = {entry.name: entry.installation for entry in stack.tree.entries()}
    stack.package("base", 2)
    stack.run("deploy")
    (old["top"].prefix / "bin/top").write_text("")
    refusal = stack.run("rollback", code=1).stderr
    assert "top/1.0 (easybuild): bin/top" in refusal

    # They were built long ago, and were in use until a moment ago.
    for entry in old.values():
        os.utime(stack.tree.store.folder(entry.key), (0, 0))
    assert stack.rows("remove", "--unused", "--older-than=90d") == []
    time.sleep(1)
    rows = stack.rows("remove", "--unused", "--older-than=1s", "--dry-run")
    assert [(row["module"], row["bytes"] > 0) for row in rows] == [
        ("base/1.0", True),
        ("top/1.0", True),
    ]
    with stack.tree.store.in_use():
        stack.run("remove", "--unused", code=3)
    assert "were freed" in stack.run("remove", "--unused", "--older-than=0s").stdout

    assert "base/1.0 (easybuild): its installation is gone" in stack.run("rollback", code=1).stderr
    assert len(stack.rows("history")) == len(stack.rows("diff")) == 2
    assert stack.says("top") == "top 1 on base 2"


@pytest.mark.parametrize("text", ["{", "[]", '{"format": 2}', '{"format": 2, "slots": [1]}'])
def test_a_damaged_manifest_is_named_and_can_be_left_behind(stack, text):
    stack.run("remove", "other")
    (stack.prefix / "current/manifest.json").write_text(text)
    for command in (["status"], ["deploy"], ["test"], ["remove", "--unused"], ["uses", "base"]):
        assert "manifest.json: this file is damaged" in stack.run(*command, code=2).stderr
    stack.run("rollback")
    stack.run("status", "--check")


def test_uses(quick):
    quick.package("base", 1, "zlib")
    quick.package("middle", 1, "base")
    quick.package("top", 1, "middle")
    quick.package("static", 1, {"spec": "base", "type": "build"})
    quick.site("top", "static", provided={"zlib": {"version": "1.3", "prefix": "/usr"}})
    quick.run("deploy")
    rows = quick.rows("uses", "base")
    assert {row["package"]: (row["direct"], row["at_run_time"]) for row in rows} == {
        "middle": (True, True),
        "top": (False, True),
        "static": (True, False),
    }
    assert quick.field("direct", "uses", "zlib") == {
        "base/1.0": True,
        **dict.fromkeys(["middle/1.0", "static/1.0", "top/1.0"], False),
    }
    assert "No module depends on top" in quick.run("uses", "top").stdout
    assert 'did you mean "base"' in quick.run("uses", "bas", code=2).stderr


def test_the_cache_of_builds_keeps_what_the_site_would_reuse(quick, tmp_path):
    def build():
        stack = quick.project.resolve()
        [result] = run_stack([make_installer("easybuild", stack, open_runtime("host"), store)])
        return result.installation.key

    store = Store(tmp_path / "builds")
    quick.package("base")
    quick.site("base")
    old = build()
    quick.package("base", 2)
    new = build()
    assert [each.key for each in clean_cache(store, load(quick.project.root))] == [old]
    assert [each.name for each in store.installations.iterdir()] == [new]
