"""What the catalogue and the records must not give away."""

import json
import os
import stat

import pytest

from stackgen import load
from stackgen.records import ResultStore, build_fingerprints
from tests.sources.conftest import ScratchProject

PIN = {"sha256": "a" * 64}


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = ScratchProject(tmp_path / "project")
    monkeypatch.chdir(project.root)
    return project


def published(project, out):
    done = project.run("catalog", "--out", out)
    assert done.exit_code == 0, done.output
    return b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("keys", "builds"),
    [
        ({}, [{"spec": "solver", "group": "lab"}]),
        ({"easybuild": {"parameters": {"group": "lab"}}}, ["solver"]),
    ],
)
def test_licensed_software_is_listed_without_its_files_or_its_errors(project, out, keys, builds):
    def write(**keys):
        smoke = {"runs": {"run": "solver --serial PRIVATE"}}
        url = "https://example.org/PRIVATE.tgz"
        project.recipe("solver", url, b"source", patches=["a.patch"], smoke=smoke, **keys)

    project.write("recipes/solver/a.patch", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-PRIVATE\n+b\n")
    write()
    project.site("solver")
    assert b"PRIVATE" in published(project, out)
    write(**keys)
    project.site(*builds)
    [build] = load().resolve().builds
    row = {"site": "default", "tool": "easybuild", "status": "failed", "error": "x.c: PRIVATE"}
    row["smoke"] = [{"name": "runs", "verdict": "failed", "detail": "PRIVATE"}]
    row["fingerprint"] = build_fingerprints([build])[build]
    ResultStore().write("build", "solver", build.package.fingerprint, "key", row)
    assert b"PRIVATE" not in published(project, out)
    folder = out / "packages/solver"
    assert {path.name for path in folder.rglob("*.*")} == {"index.html", "index.json"}
    [shown] = json.loads((folder / "index.json").read_bytes())["builds"]
    assert (shown["offers"][0]["group"], shown["tools"]["easybuild"]["status"]) == ("lab", "failed")


@pytest.mark.parametrize("other", ["format: 1\nbuilds: [{spec: solver, group: lab}]", "builds: ["])
def test_another_site_may_be_the_one_that_names_the_group(project, out, other):
    project.recipe("solver", "https://example.org/PRIVATE.tgz", b"source")
    project.recipe("free", "https://example.org/free.tgz", b"free")
    project.site("free")
    assert b"PRIVATE" in published(project, out)
    project.write("site/other.yaml", other)
    assert b"PRIVATE" not in published(project, out)


def test_no_secret_is_published_wherever_a_url_has_it(project, out):
    login = "https://me:hunter2@example.org"
    project.recipe("site", pinned=b"source")
    project.recipe(
        "ssh", source={"git": "ssh://git:hunter2@example.org/p.git"}, versions={"1": {"tag": "1"}}
    )
    project.recipe("section", pinned=b"source", easybuild={"parameters": {"source_urls": [login]}})
    project.recipe("slash", "https://example.org/p.tgz?sig=a/hunter2", b"source")
    project.recipe("tests", pinned=b"source", smoke={"get": {"run": f"curl {login}/data"}})
    override = {"spec": "site", "source": {"url": f"{login}/own.tgz", **PIN}}
    project.site(override, "ssh", "section", "slash", "tests")
    text = published(project, out)
    assert b"example.org/own.tgz" in text
    assert b"hunter2" not in text


def test_records_are_their_owners_alone_and_hold_no_secret(tmp_path):
    folder = tmp_path / "cache/records"
    folder.mkdir(parents=True)
    folder.chmod(0o2775)
    row = {"error": "cannot clone https://me:hunter2@example.org/p.git", "smoke": []}
    assert stat.S_IMODE(ResultStore().folder.stat().st_mode) == 0o700
    assert ResultStore().write("build", "p", "f", "key", row)
    assert b"hunter2" not in next(folder.rglob("*.json")).read_bytes()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a folder to another user")
def test_each_user_of_a_shared_cache_keeps_records(tmp_path):
    ResultStore().write("verify", "p", "f", "theirs", {})
    os.chown(tmp_path / "cache/records", 61999, -1)
    assert ResultStore().write("verify", "p", "f", "mine", {})
    assert len(list(tmp_path.glob("cache/records-0/p/*/*.json"))) == 1
    assert [each.key for each in ResultStore().read("p", "f")] == ["theirs", "mine"]
