"""The example workflow's own script, with the dumps on a loopback server."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.audit.records import by_tags, record, write_dump

WORKFLOW = Path(__file__).parents[2] / "examples/audit/github.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_it_passes_actionlint():
    assert subprocess.run(["actionlint", WORKFLOW]).returncode == 0


@pytest.mark.long
def test_it_fails_on_a_flaw_and_leaves_its_reports(stack, server, tmp_path):
    dump = write_dump(tmp_path / "all.zip", record("T-1", by_tags("1.14.3")))
    for ecosystem in ("GIT", "PyPI"):
        server.serve(f"/{ecosystem}/all.zip", dump)
    script = yaml.safe_load(WORKFLOW.read_text())["jobs"]["audit"]["steps"][-2]["run"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = {"PATH": path, "RUNNER_TEMP": str(tmp_path), "DUMPS": server.url}
    assert subprocess.run(["bash", "-ec", script], env=os.environ | variables).returncode == 1
    assert 'failures="1"' in (stack.root / "audit/junit.xml").read_text()
    assert (stack.root / "audit/bill.cdx.json").exists()
