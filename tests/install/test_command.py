"""`build` and `doctor` where they need no container: bad input, definitions and missing tools."""

import json
import subprocess

import pytest

from stackgen import UnavailableError
from stackgen.install import open_runtime
from stackgen.model.container import Container
from stackgen.runtimes.images import find_image


@pytest.fixture(autouse=True)
def small(lab):
    lab.library("small")
    lab.site("small")


@pytest.mark.parametrize(
    ("container", "arguments", "message"),
    [
        ("{}", ["smal"], 'did you mean "small"?'),
        ("{}", ["--shell"], "--shell takes one NAME and one --tool"),
        ("{}", ["--image=a", "--root=/"], "give --image or --root, not both"),
        ("{}", ["--image=--privileged"], "is not an image's name"),
        ("{}", ["--image=a:1", "--runtime=bubblewrap"], "choose from: podman, apptainer, docker"),
        ("{image: a.sif}", ["--runtime=podman"], "podman cannot run a SIF file"),
        ("{image: a:1}", ["--definitions=out"], "it has no definition"),
        ("{root: gone}", [], "gone does not exist"),
        ("{root: recipes}", [], "it has no bin/sh"),
        ("{root: /, mounts: [gone]}", [], "container.mounts: "),
        ("{image: a, root: b}", [], "default.yaml:3: container: give only one of image and root"),
        ("{image: a, packages: [gdb]}", [], "name it as `base`"),
        ("{packages: ['a; id']}", [], "is not a Debian package"),
    ],
)
def test_bad_input_is_named(lab, container, arguments, message):
    lab.site("small", text=f"container: {container}")
    done = lab.run("build", *arguments)
    assert done.exit_code == 2
    assert message in done.stderr


def test_definitions_keep_a_setup_command_as_typed(lab, tmp_path):
    command = f"printf %s \"it's $((40 + 2)) é <&>\" \\\n  > '{tmp_path}/said'"
    container = {"base": "example.org/cuda:13", "packages": ["gdb"], "setup": [command]}
    lab.site("small", text=f"container: {json.dumps(container)}")
    assert lab.run("build", "--definitions", tmp_path).exit_code == 0
    lines = (tmp_path / "Containerfile").read_text().splitlines()
    assert {"FROM example.org/cuda:13", "        gdb \\", "        lmod \\"} <= set(lines)
    (setup,) = (json.loads(line[4:]) for line in lines if line.startswith("RUN ["))
    definition = (tmp_path / "apptainer.def").read_text()
    assert "Bootstrap: docker\nFrom: example.org/cuda:13\n" in definition
    for argv in (setup, ["sh", "-c", definition.split("\n\n")[2]]):
        subprocess.run(argv, check=True)
        assert (tmp_path / "said").read_text() == "it's 42 é <&>"
        (tmp_path / "said").unlink()


def test_a_change_within_a_ready_root_is_seen(lab):
    def fingerprint():
        return find_image(Container(root="root"), lab.root).fingerprint

    lab.write("root/bin/sh", "")
    before = fingerprint()
    lab.write("root/var/log/last", "")
    assert fingerprint() == before
    lab.write("root/usr/include/new.h", "")
    assert fingerprint() != before


def test_with_no_runtime_both_commands_say_how_to_get_one(lab, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = lab.run("build")
    assert done.exit_code == 3
    assert "podman: not installed\n    install podman" in done.stderr

    done = lab.run("doctor", "--format=json")
    assert done.exit_code == 3
    found = {row["name"]: row for row in json.loads(done.stdout)["results"]}
    assert (found["bubblewrap"]["status"], found["cache"]["blocks"]) == ("missing", False)
    assert "install mmdebstrap" in found["image"]["remedy"]


def test_a_machine_with_no_runtime_is_told_the_simplest(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match="install bubblewrap and mmdebstrap"):
        open_runtime("auto")
