"""What an installation's own files add to its record."""

import json

import pytest
from pydantic import TypeAdapter

from stackgen.audit import audit
from stackgen.audit.inventory import Item
from stackgen.model.ingredients import Ingredients, Part
from tests.audit.records import REPO, by_range, by_tags, record, unrelated, write_dump

STORED_EARLIER = {"package": {"name": "lib", "version": "1.0", "repositories": [REPO]}}
PACKAGE_PY = ".spack/repos/spack_repo/site/packages/lib/package.py"
SITE = "lib/python3.12/site-packages"


@pytest.fixture
def status(tmp_path):
    def status(ingredients, files):
        tool = "spack" if PACKAGE_PY in files else "easybuild"
        for name, text in files.items():
            (tmp_path / "lib" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "lib" / name).write_text(text)
        item = Item("lib", ingredients, [("lib/1.0", "")], tool=tool, prefix=tmp_path / "lib")
        records = [record("T-1", by_tags("v0.1")), record("T-2", by_range("introduced 0"))]
        [finding], _ = audit([item], [write_dump(tmp_path / "all.zip", *records, *unrelated())])
        return finding.status

    return status


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"easybuild/lib.eb": "sources = ['a']"}, "clear"),
        ({"easybuild/lib.eb": "sources = ['a', 'b']"}, "unknown"),
        ({"easybuild/lib.eb": "crates = [('smallvec', '1.6.0')]"}, "unknown"),
        ({"easybuild/lib.eb": "easyblock = 'GoPackage'"}, "unknown"),
        ({"easybuild/lib.eb": "", f"{SITE}/my_pkg-1.0.dist-info/METADATA": ""}, "affected"),
        ({"easybuild/log": ""}, "unknown"),
        ({}, "unknown"),
        ({PACKAGE_PY: "class Lib(CMakePackage): pass"}, "clear"),
        ({PACKAGE_PY: "class Lib(CargoPackage): pass"}, "unknown"),
        ({PACKAGE_PY: "class Lib(Package): resource(name='zlib')"}, "unknown"),
    ],
)
def test_what_an_earlier_release_did_not_record_is_not_clear(status, files, expected):
    stored = TypeAdapter(Ingredients).validate_json(json.dumps(STORED_EARLIER))
    assert status(stored, files) == expected


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ("My_Pkg-1.0.dist-info", "affected"),
        ("my_pkg-0.3-py3.12.egg-info", "affected"),
        ("harmless-1.0.dist-info", "clear"),
        ("lib", "unknown"),
    ],
)
def test_installed_metadata_names_a_python_package(status, metadata, expected):
    part = Part("lib", "1.0", repositories=(REPO,), language="python")
    assert status(Ingredients(part, is_complete=True), {f"{SITE}/{metadata}/x": ""}) == expected
