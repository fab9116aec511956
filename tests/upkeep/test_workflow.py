"""The example workflow's own script, on a real clone. Only GitHub's client is a stand-in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

WORKFLOW = Path(__file__).parents[2] / "examples/upkeep/github.yml"
GH = """#!/bin/sh
case $2 in
  list) grep -x "$4" "$RUNNER_TEMP/open"; exit 0 ;;
  create) echo "$6" >> "$RUNNER_TEMP/open"; cat "$RUNNER_TEMP/body.md" >> "$RUNNER_TEMP/bodies" ;;
  close) sed -i "\\|^$3$|d" "$RUNNER_TEMP/open" ;;
esac
echo "$@" >> "$RUNNER_TEMP/calls"
"""


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_it_passes_actionlint():
    assert subprocess.run(["actionlint", WORKFLOW]).returncode == 0


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_it_keeps_one_pull_request_for_each_package_through_two_weeks(workspace, server, tmp_path):
    texts = {"prims": "", "cub": "dependencies: ['prims@{version}']", "stale": "patches: [p]"}
    for name, text in (texts | {"down": ""}).items():
        workspace.recipe(name, f"source:\n  url: {server.url}/{name}/{{version}}.tgz\n{text}")
    for name in texts:
        server.serve(f"/{name}/", b"<a href=1.1.tgz>")
        server.serve(f"/{name}/1.1.tgz", make_archive(root=name))
    workspace.write("recipes/stale/p", "--- a/gone\n+++ b/gone\n@@ -1 +1 @@\n-a\n+b\n")
    workspace.site("prims@1.0", "cub@1.0")
    assert workspace.run("render", "--out", workspace.root / "out").exit_code == 0
    clone, origin = Repository(workspace.root), Repository(tmp_path / "origin")
    clone.commit()
    clone.git("remote", "add", "origin", origin.url)
    (tmp_path / "gh").write_text(GH)
    (tmp_path / "gh").chmod(0o755)
    script = yaml.safe_load(WORKFLOW.read_text())["jobs"]["bump"]["steps"][-1]["run"]
    path = f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = {"PATH": path, "RUNNER_TEMP": str(tmp_path), "GIT_CONFIG_GLOBAL": os.devnull}

    def week():
        argv, env = ["bash", "-eo", "pipefail", "-c", script], os.environ | variables
        code = subprocess.run(argv, cwd=workspace.root, env=env | {"RENDERED": "out"}).returncode
        clone.git("switch", "--discard-changes", "main")
        return code

    (tmp_path / "open").touch()
    assert week() == 3
    group, stale = (tmp_path / "calls").read_text().splitlines()
    assert "--title Add cub prims 1.1" in group and "--draft" not in group
    assert "--head bump/stale/1.1" in stale and "--draft" in stale
    assert "1.1:" in origin.git("show", "bump/cub/1.1:recipes/prims/recipe.yaml")
    assert "1.1:" not in origin.git("show", "bump/stale/1.1:recipes/prims/recipe.yaml")
    bodies = (tmp_path / "bodies").read_text()
    assert "+version = '1.1'" in bodies and '+    version("1.1"' in bodies
    assert sha256(make_archive(root="cub")) in bodies and "p does not apply" in bodies

    for name in ("prims", "cub"):
        server.serve(f"/{name}/", b"<a href=1.1.tgz><a href=1.2.tgz>")
        server.serve(f"/{name}/1.2.tgz", make_archive(root=f"{name}-1.2"))
    clone.commit({"README": "The week's other work."})
    week()
    assert (tmp_path / "open").read_text().split() == ["bump/stale/1.1", "bump/cub/1.2"]
    assert origin.git("rev-parse", "bump/stale/1.1^") == clone.git("rev-parse", "main")
    clone.git("switch", "bump/cub/1.2")
    assert "prims@1.2" in (workspace.root / "site/default.yaml").read_text()
    assert workspace.run("render", "--check", "--out", workspace.root / "out").exit_code == 0
