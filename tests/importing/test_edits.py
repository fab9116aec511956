"""`import --force` replaces what an import wrote, and nothing that was typed."""

import shutil

import pytest

from tests.importing.samples import PATCH, easyconfig, package
from tests.importing.test_command import modules, run, snapshot

RECIPE, SITE = "recipes/prims/recipe.yaml", "site/default.yaml"
MORE = "patches = ['fix.patch']\ndependencies = [('zlib', '1.3'), ('gsl', '2.8', '-x', SYSTEM)]"


def release(tmp_path, version, more=MORE):
    path = easyconfig(tmp_path / version, more, version=version)
    (path.parent / "fix.patch").write_text(PATCH.replace("new", version))
    return path


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


@pytest.fixture(params=["one file", "a folder"])
def out(request, tmp_path, monkeypatch):
    if request.param == "a folder":
        monkeypatch.setattr("stackgen.importing.site_file.MAX_INLINE_BUILDS", 0)
    assert run(release(tmp_path, "1.0"), "--out", tmp_path / "out").exit_code == 0
    return tmp_path / "out"


def builds_file(out):
    return next(out.glob("site/default.d/prims.yaml"), out / SITE)


def refusal(out, path):
    before = snapshot(out)
    done = run(path, "--out", out, "--force")
    assert (done.exit_code, snapshot(out)) == (1, before)
    return done.stderr


def test_an_unedited_import_is_replaced_again_and_again(out, tmp_path):
    (out / "recipes/prims/NOTES").write_text("mine")
    edit(builds_file(out), "builds:\n", "builds:\n  # asked for by the chemists\n")
    for version in ("2.0", "3.0", "3.0"):
        assert run(release(tmp_path, version), "--out", out, "--force").exit_code == 0
        assert modules(out) == [f"Prims/{version}"]
    assert (out / "recipes/prims/NOTES").read_text() == "mine"
    assert "the chemists" in builds_file(out).read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (RECIPE, "\nversions:", "\nsmoke: {runs: {run: prims}}\nversions:", "was edited (smoke)"),
        (RECIPE, "Scan and", "Sort and", "was edited (description)"),
        (RECIPE, "\nversions:", "\n# 0.9 is broken\nversions:", "its comments"),
        (RECIPE, "\nversions:", "\n[\nversions:", "recipe.yaml was edited"),
        ("recipes/prims/fix.patch", "+1.0", "+ours", "fix.patch was edited"),
        ("", "toolchain: system\n", "toolchain: system\n    group: licensed\n", "the build at"),
        ("", "toolchain: system\n", "toolchain: system  # for now\n", "the build at"),
        ("", "builds:\n", "builds:\n  - {spec: prims@1.0, suffix: -ours}\n", "the build at"),
    ],
)
def test_an_edit_stops_it_and_is_named(out, tmp_path, file, old, new, named):
    edit(out / file if file else builds_file(out), old, new)
    assert named in refusal(out, release(tmp_path, "2.0"))


def test_an_edited_pin_of_a_dependency_stops_it(out, tmp_path):
    edit(next(out.glob("site/default.d/_pins.yaml"), out / SITE), "1.3", "1.3.1")
    assert "the build at" in refusal(out, release(tmp_path, "2.0"))


def test_a_file_of_ones_own_is_not_written_over(out, tmp_path):
    (out / "recipes/prims/more.patch").write_text("mine")
    newer = release(tmp_path, "2.0", "patches = ['more.patch']")
    (newer.parent / "more.patch").write_text(PATCH)
    assert "more.patch may hold edits" in refusal(out, newer)


def test_a_build_in_another_file_of_the_site_counts(out, tmp_path):
    (out / "site/base.yml").write_text("builds: [{spec: prims@1.0, suffix: -x, group: ours}]")
    edit(out / SITE, "format: 1\n", "format: 1\nextends: base.yml\n")
    assert "base.yml:1 is not" in refusal(out, release(tmp_path, "2.0"))


@pytest.mark.parametrize("record", [None, "", "[]", '{"format": 2}'])
def test_without_a_record_it_stops_until_the_same_files_are_imported(out, tmp_path, record):
    file = out / "recipes/prims/.imported.json"
    file.unlink() if record is None else file.write_text(record)
    assert "no import has recorded it" in refusal(out, release(tmp_path, "2.0"))
    assert run(release(tmp_path, "1.0"), "--out", out).exit_code == 0
    assert run(release(tmp_path, "2.0"), "--out", out, "--force").exit_code == 0
    assert modules(out) == ["Prims/2.0"]


def test_importing_the_same_file_does_not_vouch_for_an_edited_build(out, tmp_path):
    edit(builds_file(out), "toolchain: system\n", "toolchain: system\n    group: licensed\n")
    assert run(release(tmp_path, "1.0"), "--out", out).exit_code == 0
    shutil.rmtree(out / "recipes/prims")
    assert "the build at" in refusal(out, release(tmp_path, "2.0"))


def test_a_spack_package_is_held_to_the_same(tmp_path):
    out = tmp_path / "out"
    for body in ("", "depends_on('zlib')", "variant('fast', default=True, description='x')"):
        assert run(package(tmp_path / "in", body), "--out", out, "--force").exit_code == 0
    assert len(modules(out)) == 1
    edit(out / RECIPE, "Scan and", "Sort and")
    assert "was edited (description)" in refusal(out, package(tmp_path / "in"))


def test_comments_inside_brackets_are_not_lost(tmp_path):
    (site := tmp_path / "out" / SITE).parent.mkdir(parents=True)
    site.write_text("format: 1\nbuilds: [\n  kokkos,  # for the chemists\n  ]\n")
    done = run(easyconfig(tmp_path), "--out", tmp_path / "out")
    assert done.exit_code == 0 and "# for the chemists" in site.read_text()
