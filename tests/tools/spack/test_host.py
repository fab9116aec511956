"""What stackgen learns of the user's own Spack."""

import ast
import json
import sys

import pytest

from stackgen.tools.spack.host import INQUIRY, find_spack


@pytest.fixture
def describe(real_spack, monkeypatch):
    for name, value in real_spack.env.items():
        monkeypatch.setenv(name, value)
    return find_spack().describe


def test_it_is_read_as_spack_reads_it(real_spack, describe, tmp_path, monkeypatch):
    """With variables, padding, and keys that override other scopes."""
    monkeypatch.setitem(real_spack.env, "TREES", str(tmp_path / "my trees"))
    monkeypatch.setenv("TREES", str(tmp_path / "my trees"))
    tree = {"root": "${TREES}/$OS-$target_family", "padded_length": 200}
    closed = {"all": {"permissions:": {"read": "group"}}, "m4:": {"permissions": {"read": "world"}}}
    for name, section in {"config": {"install_tree:": tree}, "packages": closed}.items():
        (real_spack.config / f"{name}.yaml").write_text(json.dumps({name: section}))
    real_spack("reindex")
    (database,) = tmp_path.rglob(".spack-db")

    setup = describe()
    assert setup.install_tree == database.parent
    assert len(str(setup.install_tree)) == 200
    assert (setup.restricts("zlib"), setup.restricts("m4")) == (True, False)
    assert (setup.repos["builtin"] / "packages/zlib/package.py").is_file()
    assert list(setup.indexes.glob("providers/builtin-*"))
    assert setup.python == sys.executable
    assert not describe(local_config=False).restricts("zlib")


def test_scripts_import_only_spacks_public_module():
    imported = set()
    for file in INQUIRY.parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    assert {each for each in imported if each.split(".")[0] in ("spack", "llnl")} == {
        "spack.package"
    }
