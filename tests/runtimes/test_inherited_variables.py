"""What a login or a job leaves in the environment does not break the real container tools."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from stackgen.deploy.export.formats import write_as
from stackgen.model.container import Container
from tests.deploy.node import Node
from tests.helpers.tools import run_offline
from tests.runtimes import test_images

root = test_images.root

IN_APPTAINER = """
import sys
from stackgen.runtimes.apptainer import Apptainer
from stackgen.runtimes.images import Image, ImageKind
text = f"Bootstrap: localimage\\nFrom: {sys.argv[1]}\\n%post\\necho made > /etc/mark\\n"
image = Image(ImageKind.DEFINITION, sys.argv[1], "ours", definitions={"apptainer.def": text})
print((Apptainer(image).path / "etc/mark").read_text())
"""
IN_PODMAN = """
import sys
from stackgen.model.container import Container
from stackgen.runtimes import open_runtime
from stackgen.runtimes.command import RuntimeCommand
runtime = open_runtime("podman", Container(**{sys.argv[1]: sys.argv[2]}))
print(*runtime.capture(RuntimeCommand(["bash", "-c", 'printf %s "$(</etc/mark)"'])))
"""


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def export_of(tmp_path):
    (tmp_path / "work/tree").mkdir(parents=True)
    (tmp_path / "work/tree/init.sh").write_text("")
    tree = SimpleNamespace(root=Path("/apps"), live=None)
    return SimpleNamespace(is_restricted=False, tree=tree, slots=())


def test_source_date_epoch_changes_nothing_in_a_squashfs(tmp_path, monkeypatch):
    need("mksquashfs")
    export = export_of(tmp_path)
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    write_as("squashfs", export, tmp_path / "work", tmp_path / "plain", None)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    write_as("squashfs", export, tmp_path / "work", tmp_path / "dated", None)
    assert (tmp_path / "dated").read_bytes() == (tmp_path / "plain").read_bytes()


@pytest.mark.long
@pytest.mark.parametrize("variable", ["APPTAINER_BIND", "SINGULARITY_BINDPATH"])
def test_apptainer_builds_without_the_users_mounts(root, tmp_path, variable):
    need("apptainer")
    root = root.rename(tmp_path / "root")
    (tmp_path / "scratch").mkdir()
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], variable: f"{tmp_path}/scratch:/s"}
    env["APPTAINER_IGNORE_FAKEROOT_COMMAND"] = "1"  # The small root cannot run it.
    assert run_offline([sys.executable, "-c", IN_APPTAINER, root], env).split()[-1] == "made"


@pytest.mark.long
def test_a_sif_file_is_exported_whatever_the_user_has_set(root, tmp_path, monkeypatch):
    need("apptainer")
    monkeypatch.setenv("APPTAINER_BIND", f"{tmp_path}/nowhere:/scratch")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    base = Container(root=str(root.rename(tmp_path / "root")))
    write_as("sif", export_of(tmp_path), tmp_path / "work", tmp_path / "out.sif", base)
    assert (tmp_path / "out.sif").stat().st_size


@pytest.mark.long
@pytest.mark.parametrize("used_at_login", [False, True])
def test_podman_runs_where_the_logins_runtime_folder_is_missing(root, used_at_login):
    need("podman")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        node, session = Node(Path(name)), Path(name, "run")
        home = node.home("carol")
        Path(name, "ranges").write_text("carol:200000:65536\n")
        Path(name, "tmp").mkdir()
        Path(name, "tmp").chmod(0o1777)
        own = shutil.copytree(root, home / "root")
        env = {"XDG_RUNTIME_DIR": session, "TMPDIR": f"{name}/tmp", "PATH": os.environ["PATH"]}

        def end_session():
            """podman leaves a process that holds the user's namespaces."""
            for file in Path(name).glob("**/libpod/tmp/pause.pid"):
                os.kill(int(file.read_text()), 9)
                file.unlink()

        def marked(*container):
            return node.run("carol", sys.executable, "-c", IN_PODMAN, *container, env=env).stdout

        try:
            node.run("root", "chown", "-R", "carol:", own)
            for file in ("/etc/subuid", "/etc/subgid"):
                node.run("root", "mount", "--bind", f"{name}/ranges", file)
            expected = f"0 {(root / 'etc/mark').read_text()}\n"
            if used_at_login:
                node.run("root", "install", "-d", "-m700", "-ocarol", session)
                script = f"tar -C {own} -c . | podman import - localhost/ours"
                node.run("carol", "sh", "-c", script, env=env)
                end_session()
                shutil.rmtree(session)
                assert marked("image", "localhost/ours") == expected
            assert marked("root", own) == expected
        finally:
            end_session()
            node.close()
