"""The tutorial, run as a reader would run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from stackgen.support.files import write_tree
from tests.deploy.cluster import module_init
from tests.helpers.archives import make_archive, sha256
from tests.helpers.containers import default_container, need_runtime, share_images
from tests.helpers.docs import examples

IMPORTING, STEPS = examples("docs/tutorial.md", "sh")[:4], examples("docs/tutorial.md", "sh")[4:]
ZOPFLI = "e955a7739f71af37ef3349c4fa141c648e8775bceb2195be07e86f8e638814bd"
STAND_IN = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
        project(Zopfli C)
        add_library(zopfli zopfli.c)
        install(TARGETS zopfli)
        install(FILES zopfli.h DESTINATION include)
        install(PROGRAMS zopfli DESTINATION bin)""",
    "zopfli.c": "int zopfli;",
    "zopfli.h": "extern int zopfli;",
    "zopfli": '#!/bin/sh\nexec gzip --keep "$@"\n',
}


def follow(steps, folder, cache, user=()):
    folder.mkdir(exist_ok=True)
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    done = subprocess.run(
        [*user, "bash", "-ec", "".join(steps)],
        cwd=folder,
        env=os.environ | {"PATH": path, "STACKGEN_CACHE": str(cache)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.long
def test_a_public_easyconfig_becomes_a_loaded_module(tmp_path):
    """It builds Zopfli's real archive where the mirror has that, and a small stand-in elsewhere."""
    steps = [f"export HOME={tmp_path}; . {module_init('lmod')}\n", *IMPORTING]
    mirror = Path(os.environ.get("STACKGEN_MIRROR") or tmp_path)
    if not any(mirror.glob(f"_source-cache/archive/*/{ZOPFLI}.*")):
        archive = make_archive(STAND_IN, "zopfli-1.0.3")
        checksum = sha256(archive)
        write_tree(tmp_path, {f"_source-cache/archive/{checksum[:2]}/{checksum}.tar.gz": archive})
        swap = f"export STACKGEN_MIRROR={tmp_path}; sed -i s/{ZOPFLI}/{checksum}/ *.eb"
        steps[2] = steps[2].replace("stackgen import", f"{swap}\nstackgen import")
    user = ["unshare", "--user", "--map-user=1000", "--map-group=1000", "--net"]
    output = follow([*steps, "command -v zopfli"], tmp_path / "work", tmp_path / "cache", user)
    *_, last_number, program = output.splitlines()
    assert ("portable to Spack" in output, "passes:" in output, last_number) == (True, True, "1000")
    assert program.startswith(f"{tmp_path}/work/apps/store/")


def test_up_to_the_build(tmp_path):
    follow(STEPS[:-1], tmp_path / "work", tmp_path / "cache")
    easyconfigs = {file.name for file in tmp_path.rglob("*.eb")}
    assert easyconfigs == {"twice-1.1.eb", "twice-1.1-noshared.eb"}


@pytest.mark.long
@pytest.mark.longest
def test_to_the_end(tmp_path):
    need_runtime("bubblewrap")
    work, cache = tmp_path / "work", share_images(tmp_path / "cache")
    # The default site's packages, so that its image serves.
    packages = json.dumps(default_container().packages)
    steps = [step.replace("debian: trixie", f"packages: {packages}") for step in STEPS]
    assert follow(steps, work, cache).count("ran-on-cpu") >= 2
    assert "ran-on-cpu" in (work / "catalog" / "index.html").read_text()
