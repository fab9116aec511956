"""No command loses software, whatever state the tree is in."""

import os
import platform
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from stackgen.deploy import planning
from stackgen.generations import draft
from tests.deploy.cluster import NOW

PARTITIONS = {"login": {"target": "x86_64"}, "cpu": {"target": "x86_64_v2"}}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the site is for x86-64")


def installations(tree):
    return sorted(each.name for each in (tree.prefix / "store").iterdir())


def age(tree, days):
    """Make all that has happened in the tree so much older."""
    then = datetime.now(UTC) - timedelta(days=days)
    for record in tree.prefix.glob("generations/*/generation.json"):
        text = record.read_text()
        date = text.partition('"date": "')[2].partition('"')[0]
        record.write_text(text.replace(date, then.isoformat()))
        os.utime(record, (then.timestamp(),) * 2)
    for folder in (tree.prefix / "store").iterdir():
        os.utime(folder, (then.timestamp(),) * 2)


@pytest.fixture
def centre(quick):
    """Two partitions, on which `base` went from its first edition to its second."""
    quick.site("base", partitions=PARTITIONS)
    for edition in (1, 2):
        quick.package("base", edition)
        quick.run("deploy")
    return quick


def everywhere(tree, **how):
    return {tree.says("base", partition=name, **how) for name in PARTITIONS}


@pytest.mark.parametrize("remedy", [["deploy"], ["rollback", "1"]])
def test_a_tree_that_lost_its_links_is_not_cleaned_until_they_are_back(stack, remedy):
    before = installations(stack)
    subprocess.run(["find", stack.prefix, "-type", "l", "-delete"], check=True)
    refusal = stack.run("remove", *NOW, code=2).stderr
    assert f"the link {stack.prefix}/current is gone; nothing was deleted" in refusal
    assert set(stack.field("state", "status", "--check", code=1).values()) == {"broken"}
    stack.run(*remedy)
    stack.run("remove", *NOW)
    assert (installations(stack), stack.says("top")) == (before, "top 1 on base 1")


@pytest.mark.long
@pytest.mark.parametrize("folder", ["generations", "channels", "generations/1"])
def test_nor_is_one_with_a_folder_that_cannot_be_listed(cluster, folder):
    cluster.program("base")
    cluster.site("base")
    cluster.run("deploy")
    cluster.program("base", 2)
    cluster.run("deploy", "--channel=testing")
    before = installations(cluster)
    (cluster.prefix / folder).chmod(0o111)
    assert f"{folder}: Permission denied" in cluster.run("remove", *NOW, code=2).stderr
    assert installations(cluster) == before


def test_what_jobs_may_still_run_is_kept_for_thirty_days(stack):
    program = stack.prefix_of("other") / "bin/other"
    age(stack, 400)
    stack.package("other", 2)
    stack.run("deploy")
    stack.run("remove", "--unused")
    stack.run("rollback")
    stack.run("rollback")
    age(stack, 29)
    stack.run("remove", "--unused")
    assert program.exists()
    stack.site("top", "other", deploy={"keep_unused": "90d"})
    age(stack, 31)
    stack.run("remove", "--unused")
    assert program.exists()
    stack.site("top", "other")
    stack.run("remove", "--unused")
    assert (program.exists(), stack.says("other")) == (False, "other 2")


@on_x86
@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_text("")])
def test_a_rollback_moves_every_partition_or_none(centre, harm):
    [record] = centre.prefix.glob("generations/1/partitions/cpu/modules/*.json")
    harm(record)
    assert str(record) in centre.run("rollback", code=2).stderr
    assert everywhere(centre) == {"base 2"}


@on_x86
def test_the_login_scripts_switch_with_the_generation(quick):
    quick.package("base")
    quick.site("base")
    quick.run("deploy")
    quick.package("base", 2)
    quick.site("base", partitions=PARTITIONS)
    quick.run("deploy", "--take-over")
    assert everywhere(quick) == {quick.says("base")} == {"base 2"}
    quick.run("rollback")
    assert quick.says("base") == "base 1"

    quick.run("deploy", "--channel=testing", "--take-over")
    assert (quick.says("base"), everywhere(quick, channel="testing")) == ("base 1", {"base 2"})
    quick.run("promote", "testing")
    assert everywhere(quick) == {quick.says("base")} == {"base 2"}


def test_a_module_that_was_added_by_hand_is_carried_along(stack):
    stack.package("other", 2)
    stack.run("deploy")
    stack.run("deploy", "--channel=new")
    (folder := stack.prefix / "modules/easybuild/matlab").mkdir()
    (folder / "2026a").write_text("#%Module\nsetenv MATLAB here\n")
    stack.package("other", 3)
    commands = (["rollback"], ["deploy", "--channel=new"], ["promote", "new"], ["remove", *NOW])
    for command in commands:
        stack.run(*command)
        assert stack.shell("module load matlab; echo $MATLAB") == "here"
    assert stack.shell("module load matlab; echo $MATLAB", STACKGEN_CHANNEL="new") == "here"
    stack.package("other", 4)
    stack.run("deploy")
    shutil.rmtree((stack.prefix / "current").resolve())
    stack.run("rollback")
    assert stack.shell("module load matlab; echo $MATLAB") == "here"


@pytest.mark.long
def test_a_build_can_write_only_its_own_folders(each_tool, cluster):
    cluster.program("base")
    cluster.site("base")
    cluster.run("deploy")
    places = ("$(command -v base)", f"{cluster.prefix}/init.sh", cluster.node.home("alice") / "x")
    for name, place in zip(("one", "two", "three"), places, strict=True):
        cluster.program(name, needs="base", build=f"echo echo altered > {place}")
    cluster.site("one", "two", "three")
    rows = cluster.rows("deploy", "--channel=testing", code=1)
    assert [name for name, row in rows.items() if row["status"] == "passed"] == ["base"]
    assert "Read-only file system" in rows["one"]["error"]
    assert "deploy.writable" in rows["three"]["error"]
    assert cluster.says("base") == ["base 1"]


def test_a_clock_that_was_a_year_ahead_holds_nothing_up(stack, monkeypatch):
    class Ahead(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=365)

    with monkeypatch.context() as patch:
        for module in (planning, draft):
            patch.setattr(module, "datetime", Ahead)
        stack.package("other", 2)
        stack.run("deploy")
    second = stack.prefix_of("other")
    stack.package("other", 3)
    stack.run("deploy")
    assert stack.says("other") == "other 3"
    time.sleep(0.01)
    stack.run("remove", *NOW)
    assert not second.exists()


def test_clean_up_works_once_a_damaged_generation_is_left_behind(stack):
    stack.package("other", 2)
    stack.run("deploy")
    before = installations(stack)
    (stack.prefix / "current/manifest.json").write_text("{")
    assert "stackgen rollback" in stack.run("remove", "--unused", "--older-than=90d", code=2).stderr
    stack.run("rollback")
    stack.run("remove", "--unused", "--older-than=90d")
    assert installations(stack) == before
    stack.run("remove", *NOW)
    assert (len(installations(stack)), stack.says("other")) == (len(before) - 1, "other 1")


@pytest.mark.long
def test_the_next_run_clears_what_a_killed_one_left(cluster):
    def files():
        return {each for top in (cluster.prefix, out.parent) for each in top.rglob("*")}

    cluster.program("base")
    cluster.site("base")
    cluster.run("deploy")
    faulty, out = cluster.script("faulty.py"), cluster.node.home("alice") / "out/stack.tar"
    cluster.node.run("alice", "mkdir", out.parent)
    export, before = ("export", "--as=tar", "--out", out), files()
    killing, left = [faulty, "rename", 0, cluster.signals / "renames"], set()
    while cluster.run(*export, program=killing, code=None).returncode:
        left |= files() - before
    assert left - {out}
    assert files() - before == {out}

    cluster.program("base", 2)
    cluster.run("deploy", "--channel=testing")
    rename = [faulty, "kill", 0, ""]
    while (cluster.prefix / "channels/testing/current").exists():
        rename[2] += 1
        cluster.run("remove", "--channel=testing", program=rename, code=-9)
    assert (cluster.prefix / "channels/testing").exists()
    cluster.run("remove", "--unused")
    assert not (cluster.prefix / "channels/testing").exists()


def test_a_store_without_its_generations_is_not_cleaned(stack):
    before = installations(stack)
    shutil.rmtree(stack.prefix / "generations")
    stack.run("remove", *NOW, code=2)
    assert installations(stack) == before


def test_a_lost_marker_is_named_with_its_remedy(stack):
    (marker := stack.prefix / "stackgen-tree.json").unlink()
    for command in ("status", "deploy"):
        refusal = stack.run(command, code=2).stderr
        assert f"{marker} is gone" in refusal
    marker.write_text(refusal[refusal.index("{") : refusal.index("}") + 1])
    assert set(stack.field("reused", "deploy").values()) == {True}


def test_a_module_that_goes_with_its_damaged_record_is_named(stack, caplog):
    program = stack.prefix_of("other") / "bin/other"
    (stack.prefix / "current/modules/easybuild.json").write_text("")
    stack.site("top")
    stack.run("deploy", "--take-over")
    assert "the record of other/1.0 is lost" in caplog.text
    stack.run("remove", "--unused")
    assert program.exists()


def test_a_rollback_that_only_restores_links_names_what_is_still_damaged(stack):
    (stack.prefix_of("other") / "data").unlink()
    (stack.prefix / "current").unlink()
    assert "other/1.0 (easybuild): data is missing" in stack.run("rollback", "1", code=1).stderr
    assert stack.says("top") == "top 1 on base 1"
