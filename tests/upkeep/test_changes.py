"""`--changed-since`, annotations, and the workflow for a pull request."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from stackgen import load
from stackgen.upkeep.changes import changed_packages
from tests.helpers.archives import Executable, make_archive, sha256
from tests.helpers.containers import need_runtime, share_images
from tests.helpers.git import Repository
from tests.helpers.projects import run

WORKFLOW = Path(__file__).parents[2] / "examples/recipes/github.yml"


@pytest.fixture
def branch(workspace):
    for name, needs in {"core": "", "middle": "core", "app": "middle", "other": ""}.items():
        workspace.recipe(name, f"dependencies: [{needs}]")
    workspace.site("app", "other")
    assert workspace.run("render", "--out", workspace.root / "out").exit_code == 0
    (repository := Repository(workspace.root)).commit()
    repository.git("switch", "--create", "change")
    return repository


def changed(workspace):
    return changed_packages(load(workspace.root), "main")


def test_a_change_takes_its_dependents_along(workspace, branch):
    assert changed(workspace) == []
    workspace.write("recipes/middle/notes.txt", "new")
    assert changed(workspace) == ["app", "middle"]


def test_a_sites_entry_changes_its_package_and_another_key_changes_all(workspace, branch):
    workspace.site("app", "other", "core@1.0")
    assert changed(workspace) == ["app", "core", "middle"]
    workspace.site("app", "other", text="target: x86_64_v3")
    assert changed(workspace) is None


def test_a_recipe_that_is_gone_changes_all(workspace, branch):
    shutil.rmtree(workspace.root / "recipes/other")
    assert changed(workspace) is None


@pytest.mark.parametrize("command", ["lint", "render --out=out", "build"])
def test_with_no_change_there_is_nothing_to_do(workspace, branch, command):
    done = workspace.run(*command.split(), "--changed-since=main")
    assert (done.exit_code, done.output) == (0, "No package has changed since main.\n")


def test_lint_annotates_the_line(workspace, branch, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(workspace.root))
    workspace.recipe("core", "license: Mine")
    lines = workspace.run("lint", "--changed-since=main", "--format=github").output.splitlines()
    assert any(x.startswith("::warning file=recipes/core/recipe.yaml,line=11,") for x in lines)
    assert not any("other" in line for line in lines)


def test_render_shows_how_its_output_differs(workspace, branch):
    workspace.recipe("core", "build: {system: cmake, options: {NEW: ON}}")
    done = workspace.run(
        "render", "--changed-since=main", "--check", "--out", workspace.root / "out"
    )
    assert done.exit_code == 1 and "\n+configopts = '-DNEW=ON" in done.output


def test_an_annotations_path_starts_at_the_top_of_the_repository(workspace, monkeypatch):
    Repository(workspace.root.parent)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    monkeypatch.chdir(workspace.root)
    workspace.recipe("core", "license: Mine")
    workspace.site("core")
    place = f"::warning file={workspace.root.name}/recipes/core/recipe.yaml,"
    assert place in run("lint", "--format=github").output


def test_an_edit_of_the_output_is_found_where_no_recipe_changed(workspace, branch):
    out = workspace.root / "out"
    workspace.recipe("unlisted")
    assert workspace.run("render", "unlisted", "--out", out).exit_code == 0
    assert workspace.run("render", "app", "--out", out).exit_code == 0
    branch.commit()
    check = ("render", "--changed-since=HEAD", "--check", "--out", out)
    assert workspace.run(*check).exit_code == 0
    [easyconfig] = out.rglob("core-*.eb")
    easyconfig.write_text(easyconfig.read_text() + "parallel = 1\n")
    done = workspace.run(*check)
    assert done.exit_code == 1 and f"{easyconfig} (edited by hand)" in done.output


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_passes_actionlint():
    assert subprocess.run(["actionlint", WORKFLOW]).returncode == 0


def run_steps(workspace, tmp_path):
    """The exit code of each of the workflow's own steps. Only GitHub's client is a stand-in."""
    (tmp_path / "gh").write_text('#!/bin/sh\ncat "$RUNNER_TEMP/body.md" >"$RUNNER_TEMP/comment"\n')
    (tmp_path / "gh").chmod(0o755)
    env = os.environ | {
        "PATH": f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "RUNNER_TEMP": str(tmp_path),
        "STACKGEN_CACHE": str(share_images(tmp_path / "cache")),
        "BASE": "main",
        "RENDERED": "out",
        "NUMBER": "1",
        "IS_OURS": "true",
    }
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["check"]["steps"]
    command = ["bash", "-eo", "pipefail", "-c"]
    return [
        subprocess.run([*command, each["run"]], cwd=workspace.root, env=env).returncode
        for each in steps
        if "name" in each
    ]


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_workflow_builds_a_change_and_reports_its_verdict(workspace, branch, server, tmp_path):
    need_runtime("bubblewrap")
    archive = make_archive(
        {"bin/hello": Executable("#!/bin/sh\necho hello\n"), "a": ""}, "hello-1.0"
    )
    url = server.serve("/hello-1.0.tar.gz", archive)
    versions = f"versions: {{1.0: {{sha256: {sha256(archive)}}}}}"
    smoke = "smoke: {greets: {run: hello, expect: hello}}"
    workspace.recipe("hello", f"source: {{url: '{url}'}}\n{versions}\nbuild: copy\n{smoke}")
    assert run_steps(workspace, tmp_path) == [0, 0, 1, 0, 0]
    assert (
        "| `hello/1.0` | easybuild | passed | greets: ran-on-cpu |"
        in (tmp_path / "comment").read_text()
    )
    assert workspace.run("render", "hello", "--out", workspace.root / "out").exit_code == 0
    assert run_steps(workspace, tmp_path) == [0] * 5
