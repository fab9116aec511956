"""`stackgen audit`, on what a site would build."""

import json
from xml.etree import ElementTree

import pytest

from tests.audit.records import (
    FIX,
    REPO,
    by_range,
    by_tags,
    days_ago,
    record,
    unrelated,
    write_dump,
)

FLAW = record("T-1", by_tags("hdf5-1_14_3"), aliases=["CVE-0000-1"], summary="A \x1b[2J flaw")
MENDED = [
    record(f"T-{name}", by_tags("v0.1", repo=f"https://github.com/example/{name}"))
    for name in ("netcdf", "model", "bundle")
]
GITHUB = "https://github.com/example/{}/archive/v{{version}}.tar.gz"


def statuses(rows):
    return {package: row["status"] for package, row in rows.items()}


def test_a_flawed_library_is_listed_with_its_dependents(stack, audit):
    code, rows = audit(FLAW, *MENDED)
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


def test_a_named_package_has_the_dependents_that_are_not_named(stack, audit):
    _, rows = audit(FLAW, options=["hdf5"])
    assert list(rows) == ["hdf5"] and rows["hdf5"]["dependents"] == ["model/1.0", "netcdf/1.0"]


def test_a_named_package_is_audited_on_a_site_with_a_broken_build(stack, tmp_path):
    stack.set_site("model", "nameless@9")
    dump = write_dump(tmp_path / "all.zip", FLAW, *unrelated())
    done = stack.run("audit", "hdf5", "--advisories", dump)
    assert "T-1" in done.stdout and "dependents may be missing" in done.stderr


def test_unknown_fails_only_if_strict(stack, audit):
    assert audit()[0] == 0
    assert audit(options=["--strict"])[0] == 1


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_a_dump_for_another_ecosystem_clears_nothing(stack, audit, options):
    # The records of a registry often have commits too.
    with_commits = by_range("introduced 2")
    with_commits["ranges"] += by_tags(repo="https://github.com/example/netcdf")["ranges"]
    dump = [record("T-1", with_commits), record("T-2", by_range("introduced 2"))]
    code, rows = audit(*dump, alone=True, options=options)
    assert (code, rows["my-pkg"]["status"], rows["hdf5"]["status"]) == (3, "clear", "unknown")
    assert "needs records for GIT" in rows["hdf5"]["detail"]
    assert audit(record("T-2", by_range("introduced 0")), alone=True, options=options)[0] == 1


def test_the_dump_of_commits_does_not_stand_for_a_registry(stack, audit):
    with_commits = by_range("introduced 0", name="other")
    with_commits["ranges"] += by_tags(repo="https://x.org/other")["ranges"]
    code, rows = audit(record("T-1", with_commits), *MENDED, alone=True)
    assert (code, rows["my-pkg"]["status"], rows["netcdf"]["status"]) == (3, "unknown", "clear")


@pytest.mark.parametrize("modified", [days_ago(1100), days_ago(31), days_ago(-400), "lately"])
def test_old_records_clear_nothing(stack, audit, modified):
    stack.set_site("netcdf")
    old = [each | {"modified": modified} for each in MENDED]
    code, rows = audit(*old, alone=True)
    assert (code, rows["netcdf"]["status"]) == (3, "unknown")
    assert "needs newer records" in rows["netcdf"]["detail"]
    assert audit(*old, FLAW | {"modified": modified}, alone=True)[0] == 1


def test_a_new_record_beside_an_old_dump_does_not_renew_it(stack, audit, tmp_path):
    own = ["--advisories", write_dump(tmp_path / "own.zip", *unrelated())]
    old = [each | {"modified": days_ago(1100)} for each in MENDED]
    code, rows = audit(*old, alone=True, options=own)
    assert (code, rows["netcdf"]["status"], rows["my-pkg"]["status"]) == (3, "unknown", "clear")


def test_a_repository_that_no_record_names_says_so(stack, audit):
    row = audit()[1]["hdf5"]
    assert row["status"] == "unknown"
    assert "no record names github.com/example/hdf5 at all" in row["detail"]


def test_a_waiver_accepts_what_is_unknown_but_no_flaw_and_no_missing_dump(stack, audit):
    waiver = {"advisory": "unknown", "package": "hdf5", "reason": "It has no records"}
    stack.set_site("hdf5", audit={"waivers": [waiver]})
    code, rows = audit(options=["--strict"])
    assert (code, rows["hdf5"]["status"]) == (0, "waived")
    assert audit(FLAW)[0] == 1
    assert audit(unrelated()[0], alone=True)[0] == 3


@pytest.mark.parametrize(
    "source",
    [
        {"url": "https://ffmpeg.org/releases/ffmpeg-{version}.tar.xz"},
        {"url": "https://example.org/x.tgz", "git": "https://git.videolan.org/ffmpeg.git"},
    ],
)
def test_known_mirrors_are_one_repository(project, audit, source):
    project.recipe("ffmpeg", source=source)
    flaw = record("T-1", by_tags("n1.0", repo="https://github.com/ffmpeg/ffmpeg"))
    assert audit(flaw)[1]["ffmpeg"]["status"] == "affected"


@pytest.mark.parametrize(
    ("repo", "status"),
    [("https://git.example.org/HDF5.git", "unknown"), ("https://github.com/fork/hdf5", "clear")],
)
def test_a_namesake_on_another_host_may_be_a_mirror(stack, audit, repo, status):
    row = audit(record("T-1", by_tags("1.0")), record("T-2", by_tags("1.14.3", repo=repo)))[1]
    assert row["hdf5"]["status"] == status


@pytest.mark.parametrize(
    "keys",
    [
        {"build": {"system": "python"}},
        {"build": {"system": "native"}, "easybuild": {"easyblock": "PythonPackage"}},
    ],
)
@pytest.mark.parametrize(
    ("entry", "status"),
    [
        (by_range("introduced 0", "fixed 1.1"), "affected"),
        (by_range("introduced 0", "fixed 1.0"), "clear"),
        (by_range("introduced 0", name="what-pypi-calls-it"), "unknown"),
    ],
)
def test_a_python_package_from_a_forge(project, audit, keys, entry, status):
    project.recipe("py-tool", GITHUB.format("My_Pkg"), **keys)
    project.site("py-tool", provided={"python": {"version": "3.11", "prefix": "/usr"}})
    mended = record("T-2", by_tags("v0.1", repo="https://github.com/example/my_pkg"))
    assert audit(record("T-1", entry), mended)[1]["py-tool"]["status"] == status


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("https://zlib.net/fossils/zlib-1.2.11.tar.gz", "affected"),
        ("https://github.com/madler/zlib/archive/v1.2.11.tar.gz", "affected"),
        ("https://zlib.net/fossils/zlib-1.3.1.tar.gz", "clear"),
        ("https://github.com/madler/zlib/archive/develop.tar.gz", "unknown"),
        ("https://example.org/copies/zlib-1.2.11.tar.gz", "unknown"),
    ],
)
def test_an_extra_source_counts(project, audit, url, status):
    project.recipe("model", GITHUB.format("model"), extra_sources={"z": {"url": url, "path": "z"}})
    span = {"versions": [{"introduced": "0"}, {"fixed": "1.2.12"}]}
    flaw = record("T-1", by_tags(repo="https://github.com/madler/zlib", database_specific=span))
    assert audit(flaw, *MENDED)[1]["model"]["status"] == status


ZLIB = {"source_urls": ["https://zlib.net/"], "filename": "zlib-1.2.11.tar.gz"}


@pytest.mark.parametrize(
    ("easyblock", "parameters", "status"),
    [
        ("Cargo", {"crates": [{"tuple": ["smallvec", "1.6.0"]}]}, "affected"),
        ("Cargo", {"crates": [{"tuple": ["smallvec", "1.6.1-pre.1"]}]}, "affected"),
        ("Cargo", {"crates": [{"tuple": ["smallvec", "1.6.1"]}]}, "clear"),
        ("Cargo", {}, "unknown"),
        ("GoPackage", {}, "unknown"),
        ("MakeCp", {"sources": ["model.tgz", ZLIB]}, "affected"),
        ("MakeCp", {"sources": ["model.tgz", "more.tgz"]}, "unknown"),
        ("MakeCp", {"sources": ["model.tgz"]}, "clear"),
    ],
)
def test_what_an_easyconfig_builds_in_counts(project, audit, easyblock, parameters, status):
    section = {"easyblock": easyblock, "parameters": parameters}
    project.recipe("model", GITHUB.format("model"), build={"system": "native"}, easybuild=section)
    crate = by_range("introduced 0", "fixed 1.6.1", name="smallvec", ecosystem="crates.io")
    zlib = by_tags("v1.2.11", repo="https://github.com/madler/zlib")
    assert audit(record("T-1", crate), record("T-2", zlib), *MENDED)[1]["model"]["status"] == status


def test_submodules_are_unknown(project, audit):
    source = {"git": "https://github.com/example/model", "submodules": True}
    project.recipe("model", source=source, versions={"1.0": {"tag": "v1.0"}})
    assert "git submodules" in audit(*MENDED)[1]["model"]["detail"]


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
    found = statuses(audit(FLAW, *MENDED)[1])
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
    assert audit()[1]["tip"]["status"] == "unknown"


def test_aliases_are_one_advisory_and_withdrawn_records_are_none(stack, audit, tmp_path):
    twin = record("T-2", by_tags(), aliases=["CVE-0000-1"])
    gone = record("T-3", by_tags("1.14.3"), withdrawn="2024-01-01T00:00:00Z")
    [advisory] = audit(FLAW, twin, gone)[1]["hdf5"]["advisories"]
    assert (advisory["id"], advisory["aliases"]) == ("T-1", ["CVE-0000-1", "T-2"])
    later = {"id": "T-1", "modified": days_ago(0), "withdrawn": days_ago(0)}
    options = ["--advisories", write_dump(tmp_path / "later.zip", later)]
    assert audit(FLAW, options=options)[1]["hdf5"]["advisories"] == []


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


@pytest.mark.parametrize(("advisory", "reason"), [("T-1", ""), ("unknown", "Whatever it is")])
def test_a_waiver_needs_a_reason_and_a_subject(stack, tmp_path, advisory, reason):
    stack.set_site(audit={"waivers": [{"advisory": advisory, "reason": reason}]})
    done = stack.run("audit", "--advisories", write_dump(tmp_path / "all.zip", FLAW))
    assert done.exit_code == 2 and "default.yaml:" in done.stderr


def test_text_and_junit(stack, tmp_path):
    (tmp_path / "dump/GIT").mkdir(parents=True)
    (tmp_path / "dump/GIT/T-1.json").write_text(json.dumps(FLAW | {"modified": days_ago(20)}))
    write_dump(tmp_path / "dump/PyPI/all.zip", unrelated()[0] | {"modified": days_ago(40)})
    done = stack.run("audit", "--advisories", tmp_path / "dump", "--junit", tmp_path / "junit.xml")
    assert "needed by model/1.0, netcdf/1.0" in done.stdout and "\x1b" not in done.output
    assert f"by 2 records. The newest is from {days_ago(20)[:10]}" in done.stdout
    assert "these records are old" in done.stderr
    totals = ElementTree.parse(tmp_path / "junit.xml").getroot().attrib
    assert [totals[key] for key in ("tests", "failures", "errors", "skipped")] == [*"7124"]


def test_each_partition_has_its_rows(stack, tmp_path):
    stack.set_site("netcdf", partitions={"a": {"target": "zen2"}, "b": {"target": "zen3"}})
    arguments = ["audit", "--advisories", write_dump(tmp_path / "all.zip", FLAW)]
    rows = stack.results(*arguments)[1]
    assert [row["partition"] for row in rows if row["status"] == "affected"] == ["a", "b"]
    assert {row["partition"] for row in stack.results(*arguments, "--partition", "b")[1]} == {"b"}
