"""A tree that a release deployed opens whole, and keeps working."""

import json
from pathlib import Path

import pytest

from tests.compatibility.released import EARLY
from tests.compatibility.shapes import assert_same_fields, missing_fields
from tests.deploy.cluster import NOW, by_module
from tests.deploy.slurm import Slurm
from tests.deploy.using import check_tally


def by_package(cluster, *arguments, field, **how):
    """The tools spell Tally's module differently."""
    results = cluster.results(*arguments, field=field, **how)
    return {module.partition("/")[0].lower(): value for module, value in results.items()}


def everywhere(value):
    return dict.fromkeys(["base", "tally", "top"], value)


def builds(cluster):
    return (cluster.signals / "built").read_text().split()


def tally_module(cluster):
    return "tally/1.10" if cluster.tool == "spack" else "Tally/1.10"


def replace_in_recipe(cluster, name, old, new):
    recipe = cluster.project.root / "recipes" / name / "recipe.yaml"
    assert old in recipe.read_text()
    recipe.write_text(recipe.read_text().replace(old, new))


def compare_releases(cluster, *arguments, code=0):
    """Returns what today's command printed."""
    before = cluster.run(*arguments, "--format=json", released=True, code=code)
    today = cluster.run(*arguments, "--format=json", code=code)
    assert_same_fields(before, today)
    return today


def test_status_reads_all_that_was_recorded(released_tree):
    before = released_tree.run("status", "--format=json", released=True)
    today = released_tree.run("status", "--check", "--format=json")
    assert_same_fields(before, today)
    assert list(by_module(today, "state").values()) == ["up-to-date"] * 3
    for field in ("prefix", "spec", "variants", "default", "needs", "planned", "user"):
        assert by_module(today, field) == by_module(before, field)


def test_its_smoke_tests_run_again(released_tree):
    assert list(by_module(compare_releases(released_tree, "test")).values()) == ["passed"] * 3
    assert all(released_tree.results("status", field="last_test").values())


def test_an_unchanged_site_is_up_to_date_and_builds_nothing(released_tree):
    prefixes = released_tree.results("status", field="prefix", released=True)
    plan = compare_releases(released_tree, "deploy", "--dry-run")
    assert list(by_module(plan, "state").values()) == ["up-to-date"] * 3
    done = compare_releases(released_tree, "deploy")
    assert list(by_module(done, "reused").values()) == [True] * 3
    assert builds(released_tree) == ["base", "top"]
    assert released_tree.results("status", field="prefix") == prefixes
    assert released_tree.says("top", "top", "base") == ["top 1 on base 1", "base 1"]
    slash = "" if (released_tree.tool, released_tree.release.commit) == ("spack", EARLY) else "\\"
    check_tally(released_tree, tally_module(released_tree), "lmod", slash)


def test_a_change_and_a_loss_in_a_released_tree_are_mended(released_tree):
    def compare(*arguments):
        return {name: row["state"] for name, row in released_tree.rows(*arguments).items()}

    assert compare("deploy", "--dry-run") == everywhere("up-to-date")
    released_tree.program("top", 2, needs="base")
    released_tree.run("deploy")
    assert compare("status") == everywhere("up-to-date")
    assert builds(released_tree) == ["base", "top"]

    (Path(released_tree.rows("status")["top"]["prefix"]) / "bin/top").write_text("")
    assert compare("status") == everywhere("up-to-date") | {"top": "broken"}
    released_tree.run("deploy")
    assert released_tree.says("top") == ["top 2 on base 1"]


@pytest.mark.parametrize(
    ("name", "old", "new", "changed"),
    [
        ("tally", "TALLY_BANNER: it's", "TALLY_BANNER: it was", ["tally"]),
        ("tally", "patches: [patched.patch]", "", ["tally"]),
        ("base", "  system: make", "  system: make\n  options: {FAST: 1}", ["base", "top"]),
    ],
    ids=["option", "patch", "option-of-a-dependency"],
)
def test_a_change_is_not_called_up_to_date(released_tree, name, old, new, changed):
    replace_in_recipe(released_tree, name, old, new)
    states = everywhere("up-to-date") | dict.fromkeys(changed, "changed")
    assert by_package(released_tree, "status", "--check", field="state", code=1) == states
    reused = by_package(released_tree, "deploy", "--dry-run", field="reused")
    assert reused == everywhere(True) | dict.fromkeys(changed, False)


def test_a_new_build_is_deployed_on_a_released_library(released_tree):
    released_tree.program("top", 2, needs="base")
    done = released_tree.run("deploy", "--format=json")
    assert_same_fields(released_tree.first_deploy, done)
    assert builds(released_tree) == ["base", "top"]
    assert released_tree.says("top", "top", "base") == ["top 2 on base 1", "base 1"]
    assert by_package(released_tree, "test", field="status") == everywhere("passed")


def test_remove_takes_only_what_nothing_needs(released_tree):
    prefixes = by_package(released_tree, "status", field="prefix")
    assert "top/1.0" in released_tree.run("remove", "base", code=2).stderr
    released_tree.run("remove", "top")
    released_tree.run("remove", *NOW)
    assert {name for name, each in prefixes.items() if Path(each).exists()} == {"base", "tally"}
    assert set(released_tree.offered()) == {"base/1.0", tally_module(released_tree)}
    assert released_tree.says("base") == ["base 1"]


def test_a_failed_deploy_prints_the_released_fields(released_cluster):
    released_cluster.program("bad", build="exit 1")
    released_cluster.program("child", needs="bad")
    released_cluster.site("child")
    done = compare_releases(released_cluster, "deploy", code=1)
    assert by_module(done) == {"bad/1.0": "failed", "child/1.0": "skipped"}


@pytest.mark.long
def test_jobs_that_a_release_left_in_slurm(released_cluster):
    cluster, slurm = released_cluster, Slurm(released_cluster)
    try:
        cluster.program("base")
        cluster.site("base")
        slurm.partition("build", "DOWN")
        submitted = cluster.run("deploy", "--slurm", "--format=json", released=True)
        before = cluster.run("status", "--format=json", released=True)
        jobs = json.loads(before.stdout)["jobs"]
        today = json.loads(cluster.run("status", "--format=json").stdout)["jobs"]
        assert [job["id"] for job in today] == [job["id"] for job in jobs] != []
        assert_same_fields(submitted, cluster.run("deploy", "--slurm", "--format=json"))
        slurm.partition("build", "UP")
        slurm.wait()
        assert missing_fields(jobs, today) == []
        assert cluster.results("status", field="state") == {"base/1.0": "up-to-date"}
        assert cluster.says("base") == ["base 1"]
    finally:
        slurm.stop()
