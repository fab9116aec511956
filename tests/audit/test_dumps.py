"""Reading records: what is taken, and what is refused."""

import json
import os
import tracemalloc
import zipfile

import pytest
import yaml

from stackgen.audit.dumps import read_dump
from stackgen.audit.records import LARGEST_RECORD, MOST_VALUES
from stackgen.errors import StackgenError
from tests.audit.records import by_tags, record, write_dump

FLAW = record("T-1", by_tags("hdf5-1_14_3"), summary="Überlauf", withdrawn=None)
TEXT = json.dumps(FLAW, ensure_ascii=False)
NAME = ("GIT", "github.com/example/hdf5")


@pytest.fixture(params=["folder", "zip"])
def audit_files(request, stack, tmp_path):
    """Audits against some files, which lie in a folder or in a zip file."""

    def audit_files(files):
        dump = tmp_path / "dump"
        if request.param == "zip":
            with zipfile.ZipFile(dump, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    archive.writestr(name, content)
        else:
            for name, content in files.items():
                (dump / name).parent.mkdir(parents=True, exist_ok=True)
                (dump / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return stack.run("audit", "hdf5", "--advisories", dump)

    return audit_files


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("A.JSON", TEXT),
        (".own/.a.json", TEXT),
        ("a.yaml", yaml.dump(FLAW)),
        ("a.YML", yaml.dump(FLAW).encode("utf-8-sig")),
        ("a.json", TEXT.encode("utf-8-sig")),
        ("a.json", TEXT.encode("utf-16")),
    ],
    ids=["capitals", "hidden", "yaml", "yaml with a mark", "a mark", "utf-16"],
)
def test_a_record_is_read_however_it_was_saved(audit_files, name, content):
    beside = dict.fromkeys(["README.md", ".git/config", "__MACOSX/._a.json"], "x")
    done = audit_files({name: content, **beside})
    assert done.exit_code == 1 and "Überlauf" in done.stdout


def test_of_two_records_with_one_id_and_date_both_count(audit_files):
    mended = json.dumps(record("T-1", by_tags("v1.0")))
    assert audit_files({"a.json": mended, "b.json": TEXT, "c.json": mended}).exit_code == 1


BAD = [
    ("README", "", 3, "holds no OSV record"),
    ("a.json", "{", 2, "a.json: not an OSV record"),
    ("a.json", "[]", 2, "not an OSV record"),
    ("a.json", "{}", 2, "it has no id"),
    ("a.json", "[" * 900, 2, "not an OSV record"),
    ("a.json", TEXT.encode("latin-1"), 2, "not an OSV record"),
    ("a.json", json.dumps(record("T", by_tags(1))), 2, "affected.0.versions.0"),
    ("a.json", json.dumps(record("T", by_tags("1", repo=None))), 2, "has no `repo`"),
    ("a.json", json.dumps({"id": "T", "affects": {}}), 2, "no `affected`"),
    ("a.json", json.dumps(FLAW | {"schema_version": "2.0"}), 2, "schema_version is 2.0"),
    ("a.json", json.dumps(FLAW | {"withdrawn": "no"}), 2, "is not a time"),
    ("a.yaml", "id: [", 2, "a.yaml:1"),
    ("a.yaml", "#" * (2 << 20), 2, "past the limit of 1 MiB"),
    ("a.json.txt", TEXT, 2, "may hold records"),
    ("more.tar.gz", "x", 2, "may hold records"),
    ("a.zip", "PK", 2, "cannot be read"),
]


@pytest.mark.parametrize(("name", "content", "code", "message"), BAD, ids=[e[-1] for e in BAD])
def test_a_bad_dump_is_no_pass(audit_files, name, content, code, message):
    done = audit_files({name: content})
    assert done.exit_code == code and message in done.stderr


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_damage_anywhere_in_a_zip_file_is_harmless_or_refused(tmp_path, method):
    file = write_dump(tmp_path / "all.zip", FLAW, method=method)
    sound, refused = file.read_bytes(), 0
    for at in range(len(sound)):
        file.write_bytes(sound[:at] + bytes([sound[at] ^ 0x55]) + sound[at + 1 :])
        try:
            assert [each.id for each in read_dump([file], {NAME}).about([NAME])] == ["T-1"]
        except StackgenError:
            refused += 1
    assert refused > len(sound) / 2


def test_each_folder_is_read_once(tmp_path):
    (tmp_path / "dump/below").mkdir(parents=True)
    (tmp_path / "dump/below/a.json").write_text(TEXT)
    for link in ("one", "two", "below/up"):
        (tmp_path / "dump" / link).symlink_to(tmp_path / "dump")
    assert read_dump([tmp_path / "dump"], {NAME}).total.count == 1


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("gone")])
def test_what_is_no_file_is_refused(stack, tmp_path, make):
    write_dump(tmp_path / "dump/all.zip", FLAW)
    make(tmp_path / "dump/a.json")
    done = stack.run("audit", "--advisories", tmp_path / "dump")
    assert done.exit_code == 2 and "a.json" in done.stderr


@pytest.mark.parametrize(
    ("values", "limit"), [(10_000_000, f"{LARGEST_RECORD >> 20} MiB"), (MOST_VALUES, "values")]
)
def test_a_huge_record_is_refused_before_it_is_parsed(tmp_path, values, limit):
    file = tmp_path / "a.json"
    file.write_text('{"id": "T", "affected": [' + "{}," * values + "{}]}")
    tracemalloc.start()
    try:
        with pytest.raises(StackgenError, match=f"past the limit of .*{limit}"):
            read_dump([file], {NAME})
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()
