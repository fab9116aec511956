"""The pipelines that make one job for each partition."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from stackgen.cli.build import command as build

EXAMPLES = Path(__file__).parents[2] / "examples/partitions"
PARTITIONS = """
partitions:
  cpu: {target: zen3}
  gpu: {target: zen3, gpus: [gfx90a]}
"""

pytestmark = pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")


@pytest.fixture
def shell(workspace):
    workspace.recipe("prims")
    workspace.site("prims", text=PARTITIONS)

    def shell(script, **variables):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "SITE": "default", **variables}
        subprocess.run(["sh", "-ec", script], cwd=workspace.root, env=env, check=True)

    return shell


def assert_builds_one_partition(line):
    program, command, *arguments = shlex.split(line)
    options = build.make_context(command, arguments).params
    assert (program, command) == ("stackgen", "build")
    assert (options["partitions"], str(options["junit"])) == (("$PARTITION",), "junit.xml")


def test_githubs_matrix_has_each_partition(shell, tmp_path):
    jobs = yaml.safe_load((EXAMPLES / "github.yml").read_text())["jobs"]
    shell(jobs["plan"]["steps"][-1]["run"], GITHUB_OUTPUT=str(tmp_path / "output"))
    assert (tmp_path / "output").read_text() == 'partitions=["cpu","gpu"]\n'
    assert_builds_one_partition(jobs["build"]["steps"][-2]["run"])


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_githubs_workflow_passes_actionlint():
    assert subprocess.run(["actionlint", EXAMPLES / "github.yml"]).returncode == 0


def test_gitlabs_child_pipeline_has_a_job_for_each_partition(shell, workspace):
    pipeline = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())
    shell("\n".join(pipeline["plan-partitions"]["script"]))
    jobs = json.loads((workspace.root / "partitions.yml").read_text())
    assert [job["variables"]["PARTITION"] for job in jobs.values()] == ["cpu", "gpu"]
    assert jobs["build-gpu"]["artifacts"]["reports"] == {"junit": "junit.xml"}
    assert_builds_one_partition(*jobs["build-gpu"]["script"])
