import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.helpers.archives import make_archive
from tests.helpers.git import Repository

ROOT = Path(__file__).parents[2]
WORKFLOWS = [ROOT / "examples/verify/github.yml", ROOT / ".github/workflows/verify.yml"]


@pytest.fixture
def base(project, server):
    """The commit that a change starts from. It has a source that is gone; the change is good."""
    repo, archive = Repository(project.root), make_archive()
    project.recipe("old", server.url + "/gone.tar.gz", archive)
    base = repo.commit()
    project.recipe("new", server.serve("/new.tar.gz", archive), archive)
    repo.commit()
    return base


def shell(line, **variables):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return subprocess.run(
        ["sh", "-c", line], env=os.environ | variables | {"PATH": path}
    ).returncode


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflows_pass_actionlint():
    assert subprocess.run(["actionlint", *WORKFLOWS]).returncode == 0


def test_the_workflow_checks_a_pull_requests_changes_and_weekly_everything(base):
    *_, changes, everything = yaml.safe_load(WORKFLOWS[0].read_text())["jobs"]["verify"]["steps"]
    assert (shell(changes["run"], BASE=base), shell(everything["run"])) == (0, 1)


def test_the_gitlab_job_does_the_same_and_leaves_its_report(base):
    [job] = yaml.safe_load((ROOT / "examples/verify/gitlab-ci.yml").read_text()).values()
    [line] = job["script"]
    assert shell(line, CI_MERGE_REQUEST_DIFF_BASE_SHA=base) == 0
    assert shell(line, CI_MERGE_REQUEST_DIFF_BASE_SHA="") == 1
    assert 'failures="1"' in Path(job["artifacts"]["reports"]["junit"]).read_text()


def test_the_hook_takes_the_files_that_verify_reads(base):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    taken = ["recipes/new/recipe.yaml", "p/Prims-1.0.eb", "repo/packages/prims/package.py"]
    files = [*taken, "site/default.yaml", "tools/package.py"]
    assert [file for file in files if re.search(hook["files"], file)] == taken
    assert shell(f"{hook['entry']} {taken[0]}") == 0
