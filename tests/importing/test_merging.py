"""Importing a package again keeps its edits, or shows the conflict and writes nothing."""

import pytest

import stackgen
from tests.helpers.projects import run
from tests.importing.samples import PATCH, easyconfig, package, sha

RECIPE, SITE = "recipes/prims/recipe.yaml", "site/default.yaml"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def imported(out, *arguments):
    return run("import", *arguments, "--out", out)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def arguments(out):
    builds = stackgen.load(out).resolve().builds
    return {str(b.version): [x.plain for x in b.steps.arguments[:-1]] for b in builds}


@pytest.mark.parametrize("flags", [[], ["--rebase"]])
def test_one_more_easyconfig_joins_the_edited_recipe(tmp_path, out, flags):
    older = easyconfig(tmp_path / "old", "configopts = '-DA=ON'\npatches = ['fix.patch']")
    older.with_name("fix.patch").write_text(PATCH)
    assert imported(out, older, *flags).exit_code == 0
    edit(out / RECIPE, "    A: ON\n", "    # The chemists need both.\n    A: ON\n    OURS: ON\n")
    older.unlink()

    newer = easyconfig(tmp_path / "new", "configopts = '-DA=ON -DB=ON'", version="2.0")
    before = snapshot(out)
    shown = imported(out, newer, *flags, "--dry-run").output
    assert snapshot(out) == before and "+  2.0:" in shown and "prims@2.0" in shown

    done = imported(out, newer, *flags)
    assert done.exit_code == 0 and "Prims-1.0" not in done.output
    assert arguments(out) == {
        "1.0": ["-DA=ON", "-DOURS=ON"],
        "2.0": ["-DA=ON", "-DB=ON", "-DOURS=ON"],
    }
    assert "# The chemists need both.\n    A: ON" in (out / RECIPE).read_text()
    after = snapshot(out)
    assert (imported(out, newer, *flags).exit_code, snapshot(out)) == (0, after)


def test_a_conflict_is_shown_and_nothing_is_written(tmp_path, out):
    imported(out, easyconfig(tmp_path, "configopts = '-DA=old'"))
    edit(out / RECIPE, "A: old", "A: ours")
    before = snapshot(out)
    done = imported(out, easyconfig(tmp_path, "configopts = '-DA=theirs'"))
    assert (done.exit_code, snapshot(out)) == (1, before)
    shown = " ".join(done.stderr.split())
    assert "build.options.A as imported: old as edited: ours now: theirs" in shown


def test_a_builds_own_keys_stay_while_its_pins_follow(tmp_path, out):
    imported(out, easyconfig(tmp_path, "dependencies = [('zlib', '1.2')]"))
    edit(out / SITE, "    toolchain: system\n", "    toolchain: system\n    hidden: true  # ours\n")
    assert imported(out, easyconfig(tmp_path, "dependencies = [('zlib', '1.3')]")).exit_code == 0
    [request] = stackgen.load(out).site.builds
    assert request.hidden and request.easybuild.dependencies[0].version == "1.3"
    assert "# ours" in (out / SITE).read_text()


def test_a_build_that_was_taken_out_stays_out(tmp_path, out):
    imported(out, easyconfig(tmp_path))
    (out / SITE).write_text("format: 1\nbuilds: []\n")
    imported(out, easyconfig(tmp_path, version="2.0"))
    assert list(arguments(out)) == ["2.0"]


def test_a_newer_package_brings_its_version_and_leaves_an_edited_patch(tmp_path, out):
    (file := package(tmp_path, 'patch("fix.patch")')).with_name("fix.patch").write_text(PATCH)
    imported(out, file)
    edit(out / "recipes/prims/fix.patch", "+new", "+ours")
    edit(out / RECIPE, "Scan and", "Sort and")
    package(tmp_path, f'version("2.0", sha256="{sha("2")}")\npatch("fix.patch")')
    assert imported(out, file).exit_code == 0
    prims = stackgen.load(out)["prims"]
    assert list(arguments(out)) == ["2.0"] and prims.recipe.description.startswith("Sort")
    assert b"+ours" in prims.files["fix.patch"]

    file.with_name("fix.patch").write_text(PATCH.replace("+new", "+theirs"))
    done = imported(out, file)
    assert done.exit_code == 1 and "fix.patch was edited" in done.stderr


def test_a_rebased_file_does_not_join_pinned_ones(tmp_path, out):
    imported(out, easyconfig(tmp_path))
    done = imported(out, easyconfig(tmp_path, version="2.0"), "--rebase")
    assert done.exit_code == 1 and "without --rebase" in done.stderr


def test_a_comment_stays_above_its_version(tmp_path, out):
    assert imported(out, easyconfig(tmp_path / "old")).exit_code == 0
    edit(out / RECIPE, "  1.0:\n", commented := "  # The chemists' one.\n  1.0:\n")
    assert imported(out, easyconfig(tmp_path / "new", version="2.0")).exit_code == 0
    text = (out / RECIPE).read_text()
    assert commented in text and "versions:\n  2.0:\n" in text
