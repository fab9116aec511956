"""`adopt`, on trees that the plain tools have made."""

import json
import os

import pytest

from tests.deploy.cluster import NOW
from tests.deploy.own_files import OwnFiles

pytestmark = pytest.mark.long


def open_site(cluster, *builds, **sections):
    """One that the admin may write to."""
    cluster.site(*builds, **sections)
    cluster.node.run("root", "chown", "-R", "alice:", cluster.project.root)


def add_builds(cluster, *entries):
    site = cluster.project.root / "site/default.yaml"
    lines = "".join(f"  - {json.dumps(each)}\n" for each in entries)
    site.write_text(site.read_text().replace("builds:\n", f"builds:\n{lines}"))


def test_an_old_tree_joins_with_no_build_and_stays_as_it_is(cluster, each_tool):
    own = OwnFiles(cluster)
    own.package("answer")
    own.install_plainly(entry := own.package("teller", "answer"))
    before = own.snapshot()
    open_site(cluster, **own.sections)

    rows = cluster.rows("adopt", own.old)

    assert {name: row["status"] for name, row in rows.items()} == {
        "answer": "adopted",
        "teller": "adopted",
    }
    assert cluster.says("teller") == ["42"]
    assert "teller" in cluster.rows("uses", "answer")
    assert "example.org/answer/releases" in cluster.run("sbom").stdout
    cluster.run("status", "--check")

    own.recipe("asker", "answer")
    add_builds(cluster, "asker", entry)
    reused = {name: row["reused"] for name, row in cluster.rows("deploy").items()}
    assert reused == {"answer": True, "teller": True, "asker": False}
    found = cluster.says("asker/1.0", "asker", "ldd $(command -v asker) | grep libanswer")
    assert found[0] == "42"
    assert str(own.old) in found[1]

    cluster.run("remove", "asker", "teller", "answer")
    cluster.run("remove", *NOW)
    assert own.snapshot() == before

    own.install_plainly(own.package("later", "answer"))
    again = {name: row["status"] for name, row in cluster.rows("adopt", own.old).items()}
    assert again == {"answer": "known", "teller": "known", "later": "adopted"}
    assert cluster.says("later") == ["42"]


@pytest.mark.parametrize("syntax", ["Lua", "Tcl"])
def test_a_hierarchy_gets_flat_modules_and_what_is_unfinished_is_named(cluster, syntax):
    own = OwnFiles(cluster)
    compiler = "easyblock = 'Bundle'\nname = 'GCCcore'\nversion = '12.2.0'\ntoolchain = SYSTEM\n"
    compiler += "homepage = 'https://example.org'\ndescription = 'The OS has it.'\n"
    (own.folder / "GCCcore-12.2.0.eb").write_text(f"{compiler}moduleclass = 'compiler'\n")
    own.package("answer", toolchain="GCCcore/12.2.0")
    entry = own.package("teller", "answer", toolchain="GCCcore/12.2.0")
    flags = [
        "--module-naming-scheme=HierarchicalMNS",
        f"--module-syntax={syntax}",
        "--hide-deps=answer",
    ]
    own.install_plainly(entry, flags=flags)
    os.makedirs(own.old / "software/broken/1.0/bin")
    open_site(cluster, **own.sections)

    done = cluster.run("adopt", own.old, code=1)

    assert "software/broken/1.0" in done.stdout
    assert "3 newly adopted" in done.stdout
    assert cluster.offered() == ["GCCcore/12.2.0", "teller/1.0-GCCcore-12.2.0"]
    said = cluster.says(
        "teller/1.0-GCCcore-12.2.0", "teller", "echo $EBVERSIONGCCCORE", "echo $MODULEPATH"
    )
    assert said[:2] == ["42", "12.2.0"]
    assert str(own.old) not in said[2]

    add_builds(cluster, own.package("later", "answer", toolchain="GCCcore/12.2.0"))
    assert [name for name, row in cluster.rows("deploy").items() if not row["reused"]] == ["later"]
    assert cluster.says("later/1.0-GCCcore-12.2.0") == ["42"]
