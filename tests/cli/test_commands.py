import json
import os
import subprocess
import sys

import pytest

import stackgen
from stackgen.cli import COMMANDS
from stackgen.paths import shipped
from tests.helpers.projects import run


def results(done):
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)["results"]


def test_help_lists_every_command_and_loads_no_heavy_module():
    code = "from stackgen.cli import main; import sys; main(['--help'], standalone_mode=False); "
    code += "print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert set(COMMANDS) <= set(done.stdout.split())
    assert not {"pydantic", "requests", "jinja2", "rich", "yaml"} & set(done.stderr.split())


def test_version():
    assert run("--version").output == f"stackgen, version {stackgen.__version__}\n"


def test_a_mistyped_command_gets_a_suggestion():
    done = run("rendre")
    assert done.exit_code == 2
    assert 'did you mean "render"?' in done.stderr


def test_list_shows_a_projects_recipes_and_with_all_the_shipped_ones(workspace):
    workspace.recipe("Prims", "versions: {1.9: {}, 1.10: {}, main: {url: 'https://e.org/m.zip'}}")
    workspace.site("prims@1.9")
    assert workspace.run("list").stdout.split()[4:] == ["prims", "1.10", "Prims/1.9"]
    [listed] = results(workspace.run("list", "--format", "json"))
    assert (listed["versions"], listed["modules"]) == (["main", "1.10", "1.9"], ["Prims/1.9"])
    assert "kokkos" in workspace.run("list", "--all").stdout


def test_show_takes_a_spec_that_the_site_does_not_list():
    arguments = ("--project", shipped(), "--site", "nvidia", "show", "clblast@1.5.2", "~shared")
    [shown] = results(run(*arguments, "--format", "json"))
    assert shown["module"] == "CLBlast/1.5.2-GCC-14.3.0-noshared"
    assert shown["url"].endswith("/1.5.2.zip")
    assert "-DBUILD_SHARED_LIBS=OFF" in run(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "clblats"], 'did you mean "clblast"?'),
        (["show", "clblast@@1"], "cannot read"),
        (["show", "+shared"], "starts with a package's name"),
        (["list", "--site", "nvida"], 'did you mean "nvidia"?'),
        (["list", "--project", "/nowhere"], "is not a project"),
    ],
)
def test_bad_usage_names_the_cause(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run(*arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ren", "render"), ("render roc", "rocprim rocrand rocthrust"), ("list --site n", "nvidia")],
)
def test_bash_completes(typed, offered, tmp_path):
    script = f"""
        eval "$(_STACKGEN_COMPLETE=bash_source stackgen)"
        COMP_WORDS=(stackgen {typed}) COMP_CWORD={len(typed.split())}
        _stackgen_completion stackgen
        echo "${{COMPREPLY[*]}}"
    """
    env = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    said = subprocess.check_output(["bash", "-c", script], env=env, cwd=tmp_path, text=True)
    assert said.strip() == offered
