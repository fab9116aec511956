import json

import pytest

from tests.audit.records import by_range, by_tags, record, write_dump
from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository


@pytest.fixture
def lib(project, tmp_path):
    """A library with releases up to 1.4, of which the recipe has the first."""
    repo = Repository(tmp_path / "lib.git")
    versions = ("1.0", "1.1", "1.2rc1", "1.2", "1.3", "1.4")
    commits = {each: repo.commit({"version": each}, tag=f"v{each}") for each in versions}
    first = {"1.0": {"tag": "v1.0", "commit": commits["1.0"]}}
    project.recipe("lib", source={"git": repo.url}, versions=first)
    project.recipe("app", dependencies=["lib"])
    project.site("app")
    repo.commits = commits
    return repo


@pytest.fixture
def fix(project, tmp_path):
    def fix(*records, options=()):
        dump = write_dump(tmp_path / "all.zip", *records)
        done = project.run("audit", "--advisories", dump, "--fix", "--format", "json", *options)
        return done.exit_code, json.loads(done.stdout)

    return fix


def test_the_lowest_release_with_no_flaw_is_taken(project, lib, fix, audit):
    flaws = [
        record(f"T-{n}", by_tags(*tags, repo=lib.url))
        for n, tags in enumerate([("v1.0", "v1.1"), ("v1.2",)])
    ]
    before = (project.root / "recipes/lib/recipe.yaml").read_text()
    assert fix(*flaws, options=["--dry-run"])[0] == 1
    assert (project.root / "recipes/lib/recipe.yaml").read_text() == before
    code, done = fix(*flaws)
    [moved] = done["fixes"]
    assert (code, moved["from"], moved["to"], moved["rebuilds"]) == (0, "1.0", "1.3", ["app/1.0"])
    assert done["commands"] == ["stackgen deploy --channel testing", "stackgen promote testing"]
    row = audit(*flaws)[1]["lib"]
    assert (row["version"], row["status"]) == ("1.3", "clear")


def test_a_fixed_commit_names_its_tag(lib, fix):
    span = [f"introduced {lib.commits['1.0']}", f"fixed {lib.commits['1.2']}"]
    assert fix(record("T-1", by_tags(repo=lib.url, span=span)))[1]["fixes"][0]["to"] == "1.2"


def test_a_flaw_with_no_fix_changes_nothing(lib, fix):
    code, done = fix(record("T-1", by_tags(repo=lib.url, span=["introduced 0"])))
    assert (code, done["fixes"][0]["to"], done["commands"]) == (1, None, [])


def test_a_site_that_names_the_old_version_is_pointed_out(project, lib, tmp_path):
    project.site("lib@1.0")
    dump = write_dump(tmp_path / "all.zip", record("T-1", by_tags("v1.0", repo=lib.url)))
    done = project.run("audit", "--advisories", dump, "--fix")
    assert done.exit_code == 1
    assert "default.yaml:2" in done.stdout and "change it to lib@1.1" in done.stdout


def test_with_no_listing_the_records_own_fix_is_taken(project, server, fix):
    archive = make_archive()
    server.serve("/get/p-1.5.tar.gz", archive)
    project.recipe("p", server.url + "/get/p-{version}.tar.gz", identity={"pypi": "my-pkg"})
    code, done = fix(record("T-1", by_range("introduced 0", "fixed 1.5")))
    assert (code, done["fixes"][0]["to"]) == (0, "1.5")
    assert sha256(archive) in (project.root / "recipes/p/recipe.yaml").read_text()
