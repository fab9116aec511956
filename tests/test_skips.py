import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SKIPPING = """
import pytest

def test_one():
    pytest.skip("there is no GPU")

@pytest.mark.skip(reason="there is no Spack")
def test_other():
    pass
"""


def test_a_skip_that_was_not_expected_fails(tmp_path):
    (tmp_path / "test_skipping.py").write_text(SKIPPING)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "tests.conftest"],
        cwd=tmp_path,
        env=os.environ | {"STACKGEN_TEST_EXPECTED_SKIPS": "GPU", "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "this skip was not expected: Skipped: there is no Spack" in done.stdout
    assert "1 skipped" in done.stdout
