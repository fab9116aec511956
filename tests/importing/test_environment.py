"""A file sees only the variables that it is given."""

import json

import pytest

from stackgen.importing import import_paths
from tests.helpers import projects
from tests.importing.samples import easyconfig, package
from tests.importing.test_command import run, snapshot

SECRET = "serial-0451"
ASKING = [
    ("KEY", "os.getenv('KEY')"),
    ("KEY", "os.getenv('KEY', 'none')"),
    ("KEY", "os.environ['KEY']"),
    ("KEY", "os.environ.get('KEY') or 'none'"),
    ("KEY", "'a' if 'KEY' in os.environ else 'b'"),
    ("KEY", "os.path.expandvars('/opt/${KEY}')"),
    ("HOME", "os.path.expanduser('~/licence')"),
]


@pytest.fixture(autouse=True)
def _secrets(monkeypatch, tmp_path):
    monkeypatch.setenv("KEY", SECRET)
    monkeypatch.setenv("HOME", str(tmp_path / SECRET))


def asking(tool, folder, expression):
    if tool == "spack":
        return package(
            folder, f"homepage = 'https://example.org/' + ({expression})", head="import os"
        )
    return easyconfig(folder, f"import os\nmodextravars = {{'LICENCE': {expression}}}")


@pytest.mark.parametrize(
    ("tool", "name", "expression"),
    [
        *((tool, *each) for tool in ("easybuild", "spack") for each in ASKING),
        ("easybuild", "HOME", "HOME + '/licence'"),
    ],
)
def test_a_file_that_asks_for_more_fails_and_names_the_variable(tmp_path, tool, name, expression):
    file, out = asking(tool, tmp_path / "in", expression), tmp_path / "out"
    done = run(file, "--out", out, "--format=json")
    [row] = json.loads(done.stdout)["results"]
    assert (done.exit_code, row["status"]) == (1, "failed")
    assert name in file.read_text().splitlines()[row["error"]["line"] - 1].replace("~", "HOME")
    assert f"--env {name}=VALUE" in row["error"]["remedy"]
    assert SECRET not in done.output
    assert not (out / "recipes").exists()
    assert import_paths([file], out).reports[0].status == "failed"

    assert run(file, "--out", out, f"--env={name}=given").exit_code == 0
    assert not [path for path, content in snapshot(out).items() if SECRET.encode() in content]


def test_a_file_cannot_catch_the_refusal(tmp_path):
    more = "import os\ntry:\n    suffix = os.environ['KEY']\nexcept:\n    suffix = ''"
    assert run(easyconfig(tmp_path, more), "--out", tmp_path / "out").exit_code == 1


def test_the_default_holds_for_a_variable_that_is_said_to_be_unset(tmp_path):
    file = asking("easybuild", tmp_path, "os.getenv('KEY', 'trial')")
    done = run(file, "--out", tmp_path / "out", "--unset=KEY")
    assert (done.exit_code, "used KEY, which is not set" in done.stdout) == (0, True)
    assert "LICENCE: trial" in (tmp_path / "out/recipes/prims/recipe.yaml").read_text()
    assert run(file, "--out", tmp_path / "out", "--unset=KEY", "--env=KEY=1").exit_code == 2


def test_another_users_home_is_not_guessed(tmp_path):
    file = asking("easybuild", tmp_path, "os.path.expanduser('~apps/licence')")
    [note] = import_paths([file], tmp_path / "out").reports[0].left_behind
    assert "~apps is known only when the file runs" in note.reason


@pytest.mark.parametrize("command", ["lint", "verify"])
@pytest.mark.parametrize("tool", ["easybuild", "spack"])
def test_lint_and_verify_see_only_what_they_are_given(tmp_path, command, tool):
    url = f"'{tmp_path.as_uri()}/' + os.getenv('KEY', 'trial')"
    if tool == "spack":
        file = package(tmp_path / "in", f"url = {url} + '/prims-1.0.tar.gz'", head="import os")
    else:
        file = easyconfig(tmp_path / "in", f"import os\nsource_urls = [{url}]")
    done = projects.run(command, file)
    assert done.exit_code
    assert ("--env KEY=VALUE" in done.output, SECRET in done.output) == (True, False)

    done = projects.run(command, file, "--env=KEY=given")
    assert ("No problems" if command == "lint" else "/given/prims-1.0.tar.gz") in done.output
