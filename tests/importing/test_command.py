import json
import shutil

import pytest
from click.testing import CliRunner

import stackgen
from stackgen.cli import main
from tests.importing.samples import easyconfig, package


def run(*arguments):
    return CliRunner().invoke(main, ["import", *map(str, arguments)], catch_exceptions=False)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def modules(project, site=None):
    return [build.module for build in stackgen.load(project, site).resolve().builds]


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    easyconfig(tmp_path / "in", "import os\nbuildopts = os.getenv('J')\nusage = open('u').read()")
    easyconfig(tmp_path / "in", "if", name="Broken")
    package(tmp_path / "in", name="other")
    done = run(tmp_path / "in", "--out", tmp_path / "out", "--format", "json", "--env", "J=-j2")
    broken, partial, complete = json.loads(done.stdout)["results"]
    assert done.exit_code == 1
    assert "Broken-1.0.eb:10: not valid Python" in done.stderr
    assert (broken["status"], broken["portable"], broken["error"]["line"]) == ("failed", False, 10)
    assert (partial["status"], partial["environment"]) == ("partial", {"J": "-j2"})
    assert [note["line"] for note in partial["left_behind"]] == [12]
    assert (complete["status"], complete["left_behind"]) == ("complete", [])
    assert stackgen.load(tmp_path / "out").own == ("other", "prims")


def test_a_partial_file_is_a_warning(tmp_path):
    done = run(easyconfig(tmp_path, "usage = open('u').read()"), "--out", tmp_path / "out")
    assert done.exit_code == 0
    assert "not lossless for EasyBuild, not portable to Spack" in done.stdout
    assert "line 10: left behind" in done.stdout


@pytest.mark.parametrize("name", ["missing", "empty", "notes.txt"])
def test_a_wrong_path_writes_nothing(tmp_path, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").touch()
    done = run(easyconfig(tmp_path), tmp_path / name, "--out", tmp_path / "out")
    assert (done.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert name in done.stderr


def test_a_recipe_is_replaced_only_when_asked(tmp_path):
    out, path = tmp_path / "out", easyconfig(tmp_path / "in")
    run(path, "--out", out)
    first = snapshot(out)
    assert (run(path, "--out", out).exit_code, snapshot(out)) == (0, first)

    newer = easyconfig(tmp_path / "in", version="2.0")
    shutil.rmtree(out / "recipes/prims/.imported")  # as an earlier release left it
    first, done = snapshot(out), run(newer, "--out", out)
    assert (done.exit_code, snapshot(out)) == (1, first)
    assert "--force" in done.stderr

    assert run(newer, "--out", out, "--force").exit_code == 0
    assert modules(out) == ["Prims/2.0"]


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "builds: []\n",
        "builds:\ngpus: [sm_90]\n",
        "provided: {cmake: 3.31.6}\nbuilds: [old@1.0]  # mine\n",
        "builds:\n- old@1.0\n\n# about provided\nprovided:\n    cmake:\n        version: 3.31.6\n",
        "builds:\r\n  - spec: old@1.0\r\n    suffix: ''\r\n  # the end\r\n...\r\n",
    ],
)
def test_a_site_that_exists_keeps_its_text_and_gets_the_builds(tmp_path, rest):
    out = tmp_path / "out"
    run(easyconfig(tmp_path, name="Old"), "--out", out)
    site = out / "site" / "default.yaml"
    if rest:
        site.write_text("# our café\nformat: 1\n" + rest)
    before = site.read_text()
    assert (
        run(easyconfig(tmp_path, "dependencies = [('zlib', '1.3')]"), "--out", out).exit_code == 0
    )
    assert modules(out) == ["Old/1.0"] * ("old@" in before) + ["Prims/1.0"]
    comments = [line.partition("#")[2] for line in before.splitlines()]
    assert all(comment in site.read_text() for comment in comments)


def test_a_broken_site_stops_the_import_before_it_writes(tmp_path):
    (tmp_path / "out" / "site").mkdir(parents=True)
    (tmp_path / "out" / "site" / "default.yaml").write_text("format: 1\nbuild: []\n")
    done = run(easyconfig(tmp_path), "--out", tmp_path / "out")
    assert (done.exit_code, (tmp_path / "out" / "recipes").exists()) == (2, False)
    assert run(easyconfig(tmp_path), "--out", tmp_path / "out", "--site", "new").exit_code == 0
    assert modules(tmp_path / "out", "new") == ["Prims/1.0"]
