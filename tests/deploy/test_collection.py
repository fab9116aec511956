"""Collection entries, with the real tools."""

import pytest

from tests.deploy.cluster import NOW
from tests.deploy.own_files import OwnFiles

pytestmark = pytest.mark.long


def test_an_entry_is_deployed_like_any_build_and_follows_its_file(cluster, each_tool):
    own = OwnFiles(cluster)
    own.package("answer")
    library = own.file
    entry = own.package("teller", "answer")
    own.recipe("asker", "answer")
    other = {"collection": "zlib-1.3.1.eb" if each_tool == "spack" else "zlib +pic"}
    cluster.site(entry, "asker", other, **own.sections)

    rows = cluster.rows("deploy")

    assert {name: row["status"] for name, row in rows.items()} == dict.fromkeys(
        ("answer", "teller", "asker"), "passed"
    )
    assert cluster.says("teller/1.0") == cluster.says("asker/1.0") == ["42"]
    assert {"asker", "teller"} <= cluster.rows("uses", "answer").keys()
    assert "example.org/answer/releases/answer-1.0.tar.gz" in cluster.run("sbom").stdout

    library.write_text(f"{library.read_text()}\n# A comment.\n")
    assert set(cluster.results("deploy", "--dry-run", field="state").values()) == {"up-to-date"}

    old, new = (
        ('"install", ', '"install", "V=1", ') if each_tool == "spack" else ("CC=gcc", "CC=cc")
    )
    library.write_text(library.read_text().replace(old, new))
    plan = cluster.rows("deploy", "--dry-run")
    assert ("package.py" if each_tool == "spack" else "buildopts") in plan["answer"]["reason"]
    assert plan["teller"]["state"] == plan["asker"]["state"] == "changed"

    cluster.run("remove", *NOW)
    assert cluster.says("teller/1.0") == ["42"]


def test_a_wrapper_becomes_an_alias(cluster):
    own = OwnFiles(cluster)
    own.package("answer")
    text = (
        "easyblock = 'ModuleRC'\nname = 'answer'\nversion = '1'\nhomepage = 'https://example.org'\n"
    )
    text += "description = 'Any 1.x.'\ntoolchain = SYSTEM\ndependencies = [('answer', '1.0')]\n"
    (own.folder / "answer-1.eb").write_text(text)
    entry = own.package("teller", "answer", more="dependencies = [('answer', '1')]\n")
    cluster.site(entry, **own.sections)

    assert set(cluster.results("deploy")) == {"answer/1.0", "answer/1", "teller/1.0"}
    assert cluster.says("teller/1.0") == ["42"]
    assert cluster.says("answer/1", "echo $EBVERSIONANSWER") == ["1.0"]
