"""`stackgen audit`, on what a site would build."""

import json
from xml.etree import ElementTree

import pytest

from stackgen.audit import records
from tests.audit.records import FIX, REPO, by_range, by_tags, record, write_dump

FLAW = record("T-1", by_tags("hdf5-1_14_3"), aliases=["CVE-0000-1"], summary="A \x1b[2J flaw")
ELSEWHERE = record("T-9", by_range("introduced 0", name="other"), by_tags("1", repo="x.org/y"))


def statuses(rows):
    return {package: row["status"] for package, row in rows.items()}


def test_a_flawed_library_is_listed_with_its_dependents(stack, audit):
    code, rows = audit(FLAW, ELSEWHERE)
    assert code == 1
    assert statuses(rows) == {
        "hdf5": "affected",
        **dict.fromkeys(["netcdf", "model", "my-pkg", "bundle"], "clear"),
        **dict.fromkeys(["nameless", "zlib"], "unknown"),
    }
    row = rows["hdf5"]
    assert (row["version"], row["module"]) == ("1.14.3", "hdf5/1.14.3")
    assert row["dependents"] == ["model/1.0", "netcdf/1.0"]
    [advisory] = row["advisories"]
    assert (advisory["id"], advisory["aliases"], advisory["fixed"]) == ("T-1", ["CVE-0000-1"], FIX)


def test_unknown_fails_only_if_strict(stack, audit):
    assert audit(ELSEWHERE)[0] == 0
    assert audit(ELSEWHERE, options=["--strict"])[0] == 1


def test_a_dump_for_another_ecosystem_clears_nothing(stack, audit):
    rows = audit(record("T-2", by_range("introduced 2")))[1]
    assert (rows["my-pkg"]["status"], rows["hdf5"]["status"]) == ("clear", "unknown")


def test_a_component_counts(stack, audit):
    rows = audit(record("T-2", by_range("introduced 0", "fixed 0.6")))[1]
    [advisory] = rows["bundle"]["advisories"]
    assert (rows["bundle"]["status"], rows["my-pkg"]["status"]) == ("affected", "clear")
    assert (advisory["package"], advisory["fixed"]) == ("inner", "0.6")


@pytest.mark.parametrize("of_one_version", [False, True])
@pytest.mark.parametrize("name", ["My_Pkg", "%(namelower)s"])
def test_the_members_of_an_imported_bundle_count(project, audit, name, of_one_version):
    section = {"easyblock": "PythonBundle", "parameters": {"exts_list": [{"tuple": [name, "0.5"]}]}}
    section = {"versions": {"1.0": section}} if of_one_version else section
    project.recipe("My-Pkg", build={"system": "native"}, easybuild=section)
    assert audit(record("T-2", by_range("introduced 0")))[1]["my-pkg"]["status"] == "affected"


def test_a_static_library_passes_its_flaw_on(stack, audit):
    stack.set_site("model", "hdf5~shared")
    found = statuses(audit(FLAW)[1])
    assert (found["netcdf"], found["model"]) == ("affected", "clear")


def test_an_identity_can_be_stated(stack, audit):
    stack.recipe("nameless", identity={"git": ["https://x.org/old.git", REPO]})
    zlib = {"version": "1.2.13", "prefix": "/usr", "identity": {"git": "https://x.org/zlib"}}
    stack.set_site(provided={"zlib": zlib})
    rows = audit(record("T-3", by_tags("v1.0"), by_tags("v1.2.13", repo="https://x.org/zlib")))[1]
    assert (rows["nameless"]["status"], rows["zlib"]["status"]) == ("affected", "affected")
    assert rows["zlib"]["dependents"] == ["model/1.0"]


def test_a_branch_is_never_clear(project, audit):
    project.recipe("tip", source={"git": REPO}, versions={"2.0": {"branch": "next"}})
    project.site("tip@2.0")
    assert audit(ELSEWHERE)[1]["tip"]["status"] == "unknown"


def test_aliases_are_one_advisory_and_withdrawn_records_are_none(stack, audit, tmp_path):
    twin = record("T-2", by_tags(), aliases=["CVE-0000-1"])
    gone = record("T-3", by_tags("1.14.3"), withdrawn="2024-01-01T00:00:00Z")
    [advisory] = audit(FLAW, twin, gone)[1]["hdf5"]["advisories"]
    assert (advisory["id"], advisory["aliases"]) == ("T-1", ["CVE-0000-1", "T-2"])
    later = {"id": "T-1", "modified": "2025-01-01T00:00:00Z", "withdrawn": "2025-01-01T00:00:00Z"}
    options = ["--advisories", write_dump(tmp_path / "later.zip", later)]
    assert audit(FLAW, options=options)[1]["hdf5"]["status"] == "clear"


@pytest.mark.parametrize(
    ("waiver", "status"),
    [
        ({}, "waived"),
        ({"package": "hdf5", "until": "2999-01-01", "patch": "fix.patch"}, "waived"),
        ({"package": "netcdf"}, "affected"),
        ({"until": "2020-01-01"}, "affected"),
        ({"patch": "other.patch"}, "affected"),
    ],
)
def test_waivers(stack, audit, waiver, status):
    stack.set_site(audit={"waivers": [{"advisory": "CVE-0000-1", "reason": "Unused", **waiver}]})
    code, rows = audit(FLAW)
    assert (code, rows["hdf5"]["status"]) == (int(status == "affected"), status)


def test_a_waiver_needs_a_reason(stack, tmp_path):
    stack.set_site(audit={"waivers": [{"advisory": "T-1", "reason": ""}]})
    done = stack.run("audit", "--advisories", write_dump(tmp_path / "all.zip", FLAW))
    assert done.exit_code == 2 and "default.yaml:" in done.stderr


def test_text_and_junit(stack, tmp_path):
    (tmp_path / "dump/GIT").mkdir(parents=True)
    (tmp_path / "dump/GIT/T-1.json").write_text(json.dumps(FLAW))
    write_dump(tmp_path / "dump/PyPI/all.zip", ELSEWHERE)
    done = stack.run("audit", "--advisories", tmp_path / "dump", "--junit", tmp_path / "junit.xml")
    assert "needed by model/1.0, netcdf/1.0" in done.stdout and "\x1b" not in done.output
    assert "by 2 records. The newest is from 2024-05-01" in done.stdout
    assert "these records are old" in done.stderr
    totals = ElementTree.parse(tmp_path / "junit.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["skipped"]) == ("7", "1", "2")


@pytest.mark.parametrize(
    ("name", "content", "code", "message"),
    [
        ("README", "", 3, "holds no OSV record"),
        ("a.json", "{", 2, "a.json: not an OSV record"),
        ("a.json", "[]", 2, "not an OSV record"),
        ("a.json", "{}", 2, "it has no id"),
        ("a.json", "[" * 900, 2, "not an OSV record"),
        ("a.json", json.dumps(record("T", by_tags(1))), 2, "affected.0.versions.0"),
        ("a.json", " " * 2000, 2, "past the limit"),
        ("a.zip", "PK", 2, "download the dump again"),
    ],
)
def test_a_bad_dump_is_no_pass(stack, tmp_path, monkeypatch, name, content, code, message):
    monkeypatch.setattr(records, "LARGEST_RECORD", 1000)
    (tmp_path / "dump").mkdir()
    (tmp_path / "dump" / name).write_text(content)
    done = stack.run("audit", "--advisories", tmp_path / "dump")
    assert done.exit_code == code and message in done.stderr


def test_each_partition_has_its_rows(stack, tmp_path):
    stack.set_site("netcdf", partitions={"a": {"target": "zen2"}, "b": {"target": "zen3"}})
    arguments = ["audit", "--advisories", write_dump(tmp_path / "all.zip", FLAW)]
    rows = stack.results(*arguments)[1]
    assert [row["partition"] for row in rows if row["status"] == "affected"] == ["a", "b"]
    assert {row["partition"] for row in stack.results(*arguments, "--partition", "b")[1]} == {"b"}
