"""What a container can reach and what it leaves behind, in each real runtime."""

import json
import os
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.support.processes import TimedOutError
from tests.deploy.node import Node, finish, wait_until
from tests.helpers.containers import TESTED_RUNTIMES, default_runtime, share_images
from tests.helpers.lab import STACKGEN, Lab, cmake_project, processes_with, verdicts
from tests.helpers.server import Server

pytestmark = pytest.mark.long

COPY = """
tar -C "$1" --ignore-failed-read --exclude='llvm-*' --exclude='libLLVM*' -c "$2" | tar -C "$3" -x
"""


@pytest.fixture(params=TESTED_RUNTIMES)
def runtime(request, cache):
    share_images(cache)
    return default_runtime(request.param)


@pytest.fixture
def forever():
    """A time to sleep for, by which the process can be told from all others."""
    return f"9999.{uuid.uuid4().int % 10**12}"


@pytest.fixture
def open_folder():
    """Unlike `tmp_path`, other users can enter it."""
    with tempfile.TemporaryDirectory(prefix="plain-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def bash(runtime, script, **command):
    return runtime.capture(RuntimeCommand(["bash", "-c", script], **command))


def assert_nothing_left(runtime, word):
    wait_until(lambda: not processes_with(word))
    if runtime.name == "podman":
        listing = ["podman", "ps", "--all", "--no-trunc"]
        wait_until(lambda: word not in subprocess.check_output(listing, text=True))


def test_arguments_variables_and_the_exit_code_pass_unchanged(runtime):
    text = 'it\'s "$HOME", `id` \\ é\n-x'
    script = 'printf "%s|%s|%s" "$1" "$TEXT" "$PWD"; exit 7'
    command = RuntimeCommand(["bash", "-c", script, "-", text], Path("/usr"), {"TEXT": text})
    assert runtime.capture(command) == (7, f"{text}|{text}|/usr")


def test_a_container_has_no_network_home_or_environment(runtime, tmp_path, monkeypatch):
    (tmp_path / "diary").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("APPTAINER_BIND", str(tmp_path))
    for name in ("NOTE", "APPTAINERENV_NOTE", "ftp_proxy"):
        monkeypatch.setenv(name, "of the user's")
    assert "of the user's" not in bash(runtime, "env")[1]
    assert bash(runtime, f"ls -A {tmp_path} {Path.home()}/.cache 2>/dev/null")[1] == ""
    with Server() as server:
        get = f"import urllib.request as r; r.urlopen('{server.serve('/a', b'a')}')"
        assert runtime.capture(RuntimeCommand(["python3", "-c", get]))[0] == 1
        assert server.paths == []
        assert runtime.capture(RuntimeCommand(["python3", "-c", get], network=True)) == (0, "")


def test_only_writable_mounts_change(runtime, tmp_path):
    outer = tmp_path / 'a "b", c:é'
    (outer / "inner").mkdir(parents=True)
    mounts = [Mount(outer, Path("/m")), Mount(outer / "inner", Path("/m/inner"), writable=True)]
    bash(runtime, "touch /m/no /m/inner/yes /usr/stray", mounts=mounts)
    assert sorted(path.name for path in outer.rglob("*")) == ["inner", "yes"]
    assert bash(runtime, "test -e /usr/stray")[0] == 1


def test_a_time_out_leaves_nothing(runtime, tmp_path, forever):
    script = f"trap '' TERM; setsid sleep {forever} & sleep {forever}"
    with pytest.raises(TimedOutError):
        runtime.run(RuntimeCommand(["bash", "-c", script]), tmp_path / "log", timeout=5)
    assert_nothing_left(runtime, forever)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_a_stopped_run_leaves_nothing(runtime, lab, forever, sent):
    lab.library("slow", cmake_project(f"execute_process(COMMAND sleep {forever})"))
    lab.default_site("slow")
    # A shell starts its background jobs with Ctrl-C ignored, and pytest may be one.
    process = lab.start(
        "--runtime", runtime.name, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(lambda: processes_with(forever) or process.poll() is not None)
    process.send_signal(sent)
    done = finish(process, 130 if sent == signal.SIGINT else -sent)
    if sent == signal.SIGINT:
        progress = (
            "easybuild: fetching sources\neasybuild: preparing\neasybuild slow/1.0: building\n"
        )
        assert (done.stderr, processes_with(forever)) == (f"{progress}interrupted\n", [])
    assert_nothing_left(runtime, "slow-1.0-")
    assert_nothing_left(runtime, forever)
    assert not list(lab.cache.glob("builds-v1/store/*/installation.json"))


def test_doctor_starts_the_image(runtime, lab):
    lab.default_site()
    rows = json.loads(lab.run("doctor", "--format=json").stdout)["results"]
    (row,) = (row for row in rows if row["name"] == runtime.name)
    assert row["detail"].endswith("it starts the site's image")


def test_root_and_a_plain_user_each_build(runtime, open_folder):
    """The plain user has no network, and so takes the image and the EasyBuild that root made."""
    cache = share_images(open_folder / "cache")
    lab = Lab(open_folder, cache)
    lab.tally()
    lab.default_site("tally")
    assert verdicts(lab.results("--runtime", runtime.name)["tally"]) == {"sum": "ran-on-cpu"}

    node = Node(open_folder)
    home = node.home("carol")
    own, root = home / "cache", Path(runtime.image.location).resolve()
    images = own / root.parent.name
    env = {"STACKGEN_CACHE": own, "XDG_RUNTIME_DIR": home, "PATH": os.environ["PATH"]}
    (open_folder / "ranges").write_text("carol:200000:65536\n")
    try:
        for file in ("/etc/subuid", "/etc/subgid"):
            node.run("root", "mount", "--bind", open_folder / "ranges", file)
        node.run("carol", "mkdir", "-p", images)
        node.run("carol", "ln", "-s", *root.parent.glob("tools-*"), images)
        if runtime.name == "podman":
            # It runs a folder in place only for its owner, as the user who bootstraps one is.
            node.run("carol", "sh", "-c", COPY, "copy", root.parent, root.name, images)
        else:
            node.run("carol", "ln", "-s", root, images)
        arguments = ["build", "--runtime", runtime.name, "--format=json"]
        done = node.run("carol", *STACKGEN, *arguments, env=env, cwd=lab.root)
    finally:
        if runtime.name == "podman":
            # This ends the process that podman leaves to hold a user's namespaces.
            node.run("carol", "podman", "system", "migrate", env=env, code=None)
        node.close()
    (row,) = json.loads(done.stdout)["results"]
    assert (row["reused"], verdicts(row)) == (False, {"sum": "ran-on-cpu"})
    assert {path.lstat().st_uid for path in own.glob("builds-v1/**/*")} == {own.stat().st_uid}
