import json
from datetime import UTC, datetime

import pytest

from stackgen.errors import UnavailableError
from stackgen.records import ResultStore


def test_the_latest_result_of_each_kind_and_key_is_kept_with_its_date(tmp_path):
    store, start = ResultStore(tmp_path), datetime.now(UTC)
    store.write("build", "prims", "f1", "a/b", {"status": "failed"})
    store.write("deploy", "prims", "f1", "a/b", {"status": "skipped"})
    store.write("build", "prims", "f1", "a/b", {"status": "passed"})
    records = store.read("prims", "f1")
    assert [(each.kind, each.key, each.result["status"]) for each in records] == [
        ("deploy", "a/b", "skipped"),
        ("build", "a/b", "passed"),
    ]
    assert all(start <= each.date <= datetime.now(UTC) for each in records)


def test_a_result_may_quote_bytes_that_are_not_unicode(tmp_path):
    store, text = ResultStore(tmp_path), "caf\udce9"
    store.write("build", "prims", "f1", text, {"error": text})
    assert [(each.key, each.result) for each in store.read("prims", "f1")] == [
        (text, {"error": text})
    ]


def test_a_changed_recipe_has_no_results(tmp_path):
    ResultStore(tmp_path).write("verify", "prims", "f1", "1.0", {"status": "ok"})
    assert ResultStore(tmp_path).read("prims", "f2") == []


def test_a_disk_that_refuses_fails_no_run(tmp_path):
    (tmp_path / "file").touch()
    assert not ResultStore(tmp_path / "file").write("verify", "prims", "f1", "1.0", {})


def test_a_damaged_record_is_left_out_and_a_newer_one_refused(tmp_path):
    store = ResultStore(tmp_path)
    store.write("verify", "prims", "f1", "1.0", {})
    [path] = tmp_path.rglob("*.json")
    for damaged in ("{", "[" * 100_000, path.read_text().replace('"verify"', "[]")):
        path.write_text(damaged)
        assert store.read("prims", "f1") == []
    path.write_text(json.dumps({"format": 2}))
    with pytest.raises(UnavailableError, match="newer stackgen"):
        store.read("prims", "f1")


def test_only_the_named_result_is_forgotten_for_every_state_of_the_recipe(tmp_path):
    store = ResultStore(tmp_path)
    for fingerprint in ("f1", "f2"):
        store.write("deploy", "prims", fingerprint, "a", {"module": "prims/1"})
    store.write("deploy", "prims", "f1", "b", {"module": "prims/2"})
    store.write("build", "prims", "f1", "c", {"module": "prims/1"})
    store.forget("deploy", "prims", module="prims/1")
    assert [each.key for each in store.read("prims", "f1") + store.read("prims", "f2")] == [
        "b",
        "c",
    ]
