"""What a plain user gets from a deploy, in Lmod and in Environment Modules."""

import json
from importlib.metadata import version

import pytest

from tests.deploy.cluster import MODULE_TOOLS
from tests.deploy.using import check_tally

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def deployed(shared_cluster):
    cluster = shared_cluster
    cluster.tally()
    cluster.program("base", versions=["1.0", "2.0"])
    cluster.program("top", needs="base")
    cluster.site(
        "tally", "base@1.0", "base@2.0", "top ^base@2.0", deploy={"defaults": {"base": "1.0"}}
    )
    assert set(cluster.results("deploy").values()) == {"passed"}
    return cluster


@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_a_plain_user_finds_headers_libraries_cmake_packages_and_help(deployed, tool):
    check_tally(deployed, "Tally/1.10", tool)


@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_dependencies_come_and_go_with_a_module(deployed, tool):
    script = """
        module load top 2>/dev/null; echo $LOADEDMODULES
        module unload top 2>/dev/null; echo "[$LOADEDMODULES]"
    """
    assert deployed.shell(script, tool).splitlines() == ["base/2.0:top/1.0", "[]"]


@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_the_site_names_the_default_version(deployed, tool):
    assert deployed.says("base", "echo $LOADEDMODULES", tool=tool) == ["base/1.0"]


def test_users_are_offered_the_modules_and_nothing_else(deployed):
    assert deployed.offered() == ["Tally/1.10", "base/1.0", "base/2.0", "top/1.0"]


def test_a_plain_user_can_change_nothing(deployed):
    writable = "! -type l -writable -print -o ! -readable -prune"
    assert deployed.shell(f"find {deployed.prefix} {writable}") == ""
    for command in (["deploy"], ["remove", "top"]):
        refused = deployed.run(*command, user="carol", code=2)
        assert f"you cannot write to {deployed.prefix}" in refused.stderr


def test_a_second_run_does_nothing(deployed):
    # A draft is started among the generations, and dropped when it turns out the same.
    listing = f"find {deployed.prefix} ! -name generations -printf '%p %T@ %s\\n' | sort"
    before = deployed.shell(listing).splitlines()
    assert set(deployed.results("deploy", "--dry-run", field="state").values()) == {"up-to-date"}
    assert set(deployed.results("deploy", field="reused").values()) == {True}
    assert "Nothing has changed." in deployed.run("deploy").stdout
    assert set(deployed.shell(listing).splitlines()) ^ set(before) == set()


def test_every_user_can_see_what_a_module_came_from(deployed):
    rows = json.loads(deployed.run("status", "--check", "--format=json", user="carol").stdout)
    [tally] = (row for row in rows["results"] if row["package"] == "tally")
    recipe = (deployed.project.root / "recipes/tally/recipe.yaml").read_text()
    assert f"sha256: {tally['sources'][0]['sha256']}" in recipe
    assert list(tally["patches"]) == ["patched.patch"]
    assert tally["variants"]["types"] == ["int", "float"]
    assert (tally["tool_version"], tally["user"]) == (version("easybuild"), "alice")
    assert [(each["name"], each["verdict"]) for each in tally["smoke"]] == [("sum", "ran-on-cpu")]
    kept = json.loads((deployed.prefix / "store" / tally["key"] / "installation.json").read_text())
    assert (kept["recipe"], kept["sources"]) == (tally["recipe"], tally["sources"])
