"""A step's make runs as many jobs as it is told, whatever jobserver Spack has."""

import json

from tests.helpers.archives import make_archive, sha256
from tests.helpers.tools import provided_here

MAKEFILE = """\
together: left right
left right:
\ttouch $@.started
\ttimeout 30 sh -c 'until [ -e left.started -a -e right.started ]; do sleep 0.1; done'
in-turn: first second
first:
\tsleep 1; touch first
second:
\ttest -e first
install:
\tinstall -D Makefile $(PREFIX)/share/Makefile
"""
STEP = "make -j {jobs} together && make in-turn"
BUILDS = {
    "hooked": {"system": "copy", "steps": {"before_install": STEP}},
    "scripted": {"system": "copy", "steps": {"install": STEP + " install PREFIX={prefix}"}},
    "usual": {"system": "make", "targets": "together", "steps": {"after_build": "make in-turn"}},
}


def test_spack(tmp_path, workspace, real_spack):
    archive = tmp_path / "jobs-1.0.tar.gz"
    archive.write_bytes(make_archive({"Makefile": MAKEFILE}, "jobs"))
    pin = {"url": archive.as_uri(), "sha256": sha256(archive.read_bytes())}
    for name, build in BUILDS.items():
        workspace.recipe(name, f"versions: {json.dumps({'1.0': pin})}\nbuild: {json.dumps(build)}")
    provided = json.dumps(provided_here("gcc", "gmake"))
    workspace.site(*BUILDS, text=f"spack: {{version: '{real_spack.series}'}}\nprovided: {provided}")
    assert workspace.run("render", "--out", tmp_path / "out").exit_code == 0
    real_spack("-e", tmp_path / "out" / "spack", "install", "-j2")
    installed = [*tmp_path.glob("spack-store/**/Makefile")]
    assert len(installed) == len(BUILDS)
