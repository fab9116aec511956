"""The tutorial, run as a reader would run it."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.containers import default_container, need_runtime, share_images
from tests.support.docs import examples

STEPS = examples("docs/tutorial.md", "sh")


def follow(steps, folder, cache):
    folder.mkdir(exist_ok=True)
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "".join(steps)],
        cwd=folder,
        env=os.environ | {"PATH": path, "STACKGEN_CACHE": str(cache)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_up_to_the_build(tmp_path):
    follow(STEPS[:-1], tmp_path / "work", tmp_path / "cache")
    easyconfigs = {file.name for file in tmp_path.rglob("*.eb")}
    assert easyconfigs == {"twice-1.1.eb", "twice-1.1-noshared.eb"}


@pytest.mark.long
def test_to_the_end(tmp_path):
    need_runtime("bubblewrap")
    work, cache = tmp_path / "work", share_images(tmp_path / "cache")
    # The default site's packages, so that its image serves.
    packages = json.dumps(default_container().packages)
    steps = [step.replace("debian: trixie", f"packages: {packages}") for step in STEPS]
    assert follow(steps, work, cache).count("ran-on-cpu") >= 2
    assert "ran-on-cpu" in (work / "catalog" / "index.html").read_text()
