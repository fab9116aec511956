"""What an installation's own files add to its record."""

import json
import os
import subprocess

import pytest
from pydantic import TypeAdapter

from stackgen.audit import audit
from stackgen.audit.inventory import InventoryItem
from stackgen.model.ingredients import Ingredient, IngredientDependency, Ingredients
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
        item = InventoryItem(
            "lib", ingredients, [("lib/1.0", "")], tool=tool, prefix=tmp_path / "lib"
        )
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
    part = Ingredient("lib", "1.0", repositories=(REPO,), language="python")
    assert status(Ingredients(part, is_complete=True), {f"{SITE}/{metadata}/x": ""}) == expected


@pytest.mark.parametrize("folder", [f"libexec/venv/{SITE}", f"{SITE}/lib/_vendor", "share/app"])
def test_a_python_package_is_found_anywhere(status, folder):
    ingredients = Ingredients(Ingredient("lib", "1.0", repositories=(REPO,)), is_complete=True)
    assert status(ingredients, {f"{folder}/my_pkg-1.0.dist-info/METADATA": ""}) == "affected"


def test_a_folder_that_cannot_be_read_is_not_clear(status, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("closed"):
            raise PermissionError  # Modes would not stop root.
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    ingredients = Ingredients(Ingredient("lib", "1.0", repositories=(REPO,)), is_complete=True)
    assert status(ingredients, {"closed/x": ""}) == "unknown"


@pytest.mark.parametrize(
    ("files", "types", "flags", "is_built_in"),
    [
        ("include/a.h bin/a", ("build", "link"), [], True),
        ("include/a.h bin/a", ("build",), [], False),
        ("include/a.h bin/a lib/x86_64-linux-gnu/liba.so", ("link",), [], False),
        ("lib/liba.a lib/liba.so", ("link",), [], False),
        ("lib/liba.a lib/liba.so", ("link",), ["-static"], True),
    ],
)
def test_what_is_built_into_a_dependent(tmp_path, files, types, flags, is_built_in):
    for name in (*(f"a/{each}" for each in files.split()), "app/bin/script"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    command = ["gcc", *flags, "-xc", "-", "-o", tmp_path / "app/bin/app"]
    subprocess.run(command, input=b"int main(void) { return 0; }", check=True)
    library, app = (
        InventoryItem(n, Ingredients(Ingredient(n, "1")), prefix=tmp_path / n) for n in ("a", "app")
    )
    app.needs[library] = IngredientDependency(library.part, types)
    assert app.has_built_in(library) == is_built_in
