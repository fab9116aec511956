"""The downloads, records and builds in a cache of a release are still found."""

import json

import pytest

from stackgen.install import build_store
from tests.compatibility.released import TODAY
from tests.compatibility.shapes import assert_same_fields
from tests.helpers.containers import need_runtime, share_images
from tests.helpers.lab import Lab


def catalogued(release, project, cache, package):
    """The package's data in the catalogue."""
    out = cache.parent / "catalogue"
    release.run("catalog", "--out", out, cwd=project.root, cache=cache)
    return json.loads((out / "packages" / package / "index.json").read_text())


def statuses(data):
    """Each `status` in it, however deep."""
    if isinstance(data, dict):
        own = [data["status"]] if "status" in data else []
        return own + statuses(list(data.values()))
    return [each for item in data for each in statuses(item)] if isinstance(data, list) else []


def test_the_catalogue_shows_what_was_verified(released, project, tmp_path):
    cache = tmp_path / "cache"
    released.run("verify", "prims", "wrong", cwd=project.root, cache=cache, code=1)
    assert "ok" in statuses(catalogued(TODAY, project, cache, "prims"))
    assert "mismatch" in statuses(catalogued(TODAY, project, cache, "wrong"))


def test_a_download_is_not_fetched_again(released, tmp_path):
    lab, cache = Lab(tmp_path, tmp_path / "cache"), tmp_path / "cache"
    lab.library("small")
    lab.site("small")
    released.run("mirror", "--out", tmp_path / "first", cwd=lab.root, cache=cache)
    [download] = (lab.root / "downloads").iterdir()
    content = download.read_bytes()
    download.unlink()
    TODAY.run("mirror", "--out", tmp_path / "second", cwd=lab.root, cache=cache)
    assert {file.read_bytes() for file in (tmp_path / "second").rglob("*.tar.gz")} == {content}


def test_the_catalogue_shows_what_was_deployed(released_tree, tmp_path):
    records = released_tree.node.home("alice") / ".cache" / "stackgen" / "records"
    out = tmp_path / "catalogue"
    TODAY.run("catalog", "--out", out, "--records", records, cwd=released_tree.project.root)
    for package in ("base", "tally", "top"):
        data = json.loads((out / "packages" / package / "index.json").read_text())
        assert "passed" in statuses(data), package


@pytest.mark.long
def test_a_build_store(released, tmp_path, monkeypatch):
    need_runtime("bubblewrap")
    lab = Lab(tmp_path, share_images(tmp_path / "cache"))
    monkeypatch.setenv("STACKGEN_CACHE", str(lab.cache))
    lab.tally()
    lab.default_site("tally")

    def build(release):
        return release.run("build", "--runtime=bubblewrap", "--format=json", cwd=lab.root)

    before = build(released)
    assert "passed" in statuses(catalogued(TODAY, lab, lab.cache, "tally"))
    store = build_store()
    [record] = store.installations.glob("*/installation.json")
    assert store.read(record.parent.name).package == "tally"
    assert "include/tally.h" in store.contents(record.parent.name).headers
    today = build(TODAY)
    assert_same_fields(before, today)
    assert [row["reused"] for row in json.loads(today.stdout)["results"]] == [True]

    lab.tally(recipe=("TALLY_BANNER: it's", "TALLY_BANNER: it was"))
    [row] = json.loads(build(TODAY).stdout)["results"]
    assert (row["status"], row["reused"]) == ("passed", False)
