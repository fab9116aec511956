"""Ready images of each kind, made from a root that holds only bash."""

import re
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

from stackgen.install import open_runtime
from stackgen.model.container import Container
from stackgen.runtimes.command import RuntimeCommand
from tests.helpers.containers import need_runtime

pytestmark = pytest.mark.long


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "small, root"
    needed = re.findall(r"(/\S+) \(", subprocess.check_output(["ldd", "/bin/bash"], text=True))
    for file in ("/bin/bash", "/bin/sh", *needed):
        (folder / file[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / file[1:])
    (folder / "etc").mkdir()
    (folder / "etc" / "mark").write_text(uuid.uuid4().hex)
    return folder


def mark(runtime):
    return runtime.capture(RuntimeCommand(["bash", "-c", 'printf %s "$(</etc/mark)$GREETING"']))


def test_podman_imports_a_folder_and_then_runs_it_by_name(root):
    need_runtime("podman")
    expected = (root / "etc" / "mark").read_text()
    imported = open_runtime("podman", Container(root=str(root)))
    tag = f"localhost/stackgen:{imported.image.fingerprint}"
    try:
        assert mark(imported) == (0, expected)
        named = open_runtime("podman", Container(image=tag, env={"GREETING": ", hello"}))
        assert mark(named) == (0, f"{expected}, hello")
    finally:
        subprocess.run(["podman", "rmi", tag], check=True)


def test_apptainer_runs_a_sif_file(root):
    need_runtime("apptainer")
    file = root.with_name("my image.sif")
    subprocess.run(["apptainer", "--quiet", "build", file, root], check=True)
    runtime = open_runtime("auto", Container(image=file.name), base=root.parent)
    assert (runtime.name, mark(runtime)) == ("apptainer", (0, Path(root, "etc/mark").read_text()))
