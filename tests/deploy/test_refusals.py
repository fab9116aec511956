"""What is refused before any tool runs, and leaves the disk as it was."""

import json

import pytest

from stackgen.deploy import Tree
from stackgen.model.deployment import DeploySettings


@pytest.fixture
def project(workspace):
    workspace.recipe("prims", "versions:\n  1.0: {sha256: %s}\n" % ("a" * 64))
    workspace.site("prims")
    return workspace


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("deploy: {defaults: {prims: 2.0}}", "deploy.defaults.prims: no build of prims is 2.0"),
        ("deploy: {defaults: {prism: 1.0}}", 'did you mean "prims"?'),
        ('deploy: {defaults: {prims: "1:"}}', "give one version"),
        ("deploy: {umask: 000}", "a umask such as 022"),
        ("deploy: {group: no-such-group}", 'there is no group "no-such-group"'),
        ("slurm: {time: two hours}", "a time limit"),
        ("slurm: {options: [--dependency=singleton]}", "--dependency cannot be set"),
    ],
)
def test_a_wrong_setting(project, tmp_path, site, message):
    project.site("prims", text=site)
    result = project.run("deploy", "--prefix", tmp_path / "apps")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "apps").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["deploy"], "give --prefix DIR"),
        (["deploy", "--prefix", "my apps"], "a path with ' ' in it"),
        (["deploy", "--prefix", "apps", "--wait"], "--wait goes with --slurm"),
        (["status", "--prefix", "apps"], "nothing was deployed in"),
        (["test", "--prefix", "apps"], "nothing was deployed in"),
        (["remove", "--prefix", "apps"], "name the modules to remove"),
    ],
)
def test_a_wrong_command(project, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = project.run(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert list(tmp_path.iterdir()) == [project.root]


def test_slurm_where_there_is_none(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = project.run("deploy", "--slurm", "--prefix", tmp_path / "apps")
    assert (result.exit_code, "no sbatch on PATH" in result.stderr) == (3, True)
    assert not (tmp_path / "apps").exists()


@pytest.mark.parametrize("taken", ["work", "modules/easybuild"])
def test_a_folder_that_holds_something_else(project, tmp_path, taken):
    (theirs := tmp_path / "apps" / taken).mkdir(parents=True)
    result = project.run("deploy", "--prefix", tmp_path / "apps")
    assert (result.exit_code, "choose" in result.stderr) == (2, True)
    assert [each for each in (tmp_path / "apps").rglob("*") if each not in theirs.parents] == [
        theirs
    ]


def test_a_tree_that_was_moved(project, tmp_path):
    Tree.at(tmp_path / "apps").create(DeploySettings())
    (tmp_path / "apps").rename(tmp_path / "moved")
    result = project.run("status", "--prefix", tmp_path / "moved")
    assert (result.exit_code, "move it back" in result.stderr) == (2, True)
    (tmp_path / "apps").symlink_to("moved")
    assert project.run("status", "--prefix", tmp_path / "moved").exit_code == 0


@pytest.mark.parametrize(
    ("text", "message"), [(json.dumps({"format": 3}), "a newer stackgen"), ("{", "is damaged")]
)
def test_a_tree_that_cannot_be_read(project, tmp_path, text, message):
    (tmp_path / "stackgen-tree.json").write_text(text)
    result = project.run("deploy", "--prefix", tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True)
