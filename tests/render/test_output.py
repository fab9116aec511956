"""`stackgen render`, and what it does to a folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from stackgen.render import compare_output, write_output

GOLDEN = Path(__file__).with_name("golden")
TALLY = Path(__file__).parent.parent / "data" / "tally" / "recipe"


def tree(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def rendered(workspace, out):
    workspace.recipe("A")
    workspace.recipe("B")
    workspace.site("a", "b")
    assert workspace.run("render", "--out", out).exit_code == 0
    return tree(out)


def test_the_golden_files(workspace, out):
    """With STACKGEN_UPDATE_GOLDEN=1, this rewrites them."""
    (workspace.root / "recipes" / "tally").symlink_to(TALLY)
    workspace.site("tally types=int,double", text="compiler: gcc@14.3.0\ntarget: zen3")
    workspace.run("render", "--out", out)
    files = [*out.rglob("*.eb"), *out.rglob("*.py"), *out.rglob("*.yaml")]
    for file in files if os.environ.get("STACKGEN_UPDATE_GOLDEN") else ():
        (GOLDEN / file.name).write_bytes(file.read_bytes())
    assert {file.name: file.read_text() for file in files} == {
        file.name: file.read_text() for file in GOLDEN.iterdir()
    }


def test_output_is_the_same_in_any_process_and_locale(tmp_path):
    for seed, locale in (("1", "C.UTF-8"), ("2", "POSIX")):
        env = os.environ | {"PYTHONHASHSEED": seed, "LC_ALL": locale, "PYTHONUTF8": "0"}
        command = [sys.executable, "-m", "stackgen", "render", "--site", "lumi", "--out", seed]
        subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True)
    assert tree(tmp_path / "1") == tree(tmp_path / "2")


def test_check_writes_nothing_and_names_each_difference(workspace, out, rendered):
    assert workspace.run("render", "--out", out, "--check").exit_code == 0
    workspace.recipe("A", "versions: {2.0: }")
    done = workspace.run("render", "--out", out, "--check")
    assert done.exit_code == 1
    for line in (
        "missing: {}/a/A/A-2.0.eb",
        "stale: {}/a/A/A-1.0.eb",
        "differs: {}/easystack.yaml",
    ):
        assert line.format(out / "easybuild") in done.stdout
    assert tree(out) == rendered


def test_stale_files_go_and_other_peoples_stay(workspace, out, rendered):
    (out / "easybuild/a/A/mine.eb").write_text("mine")
    workspace.site()
    workspace.run("render", "--out", out)
    assert [file.name for file in out.rglob("*.eb")] == ["mine.eb"]
    assert not (out / "easybuild/b").exists()


def test_a_stale_file_that_was_edited_is_kept(workspace, out, rendered):
    (out / "easybuild/b/B/B-1.0.eb").write_text("edited")
    workspace.site("a")
    assert "B-1.0.eb is stale" in workspace.run("render", "--out", out).stderr
    assert (out / "easybuild/b/B/B-1.0.eb").read_text() == "edited"


@pytest.mark.parametrize("path", ["easybuild/b/B/B-1.0.eb", "spack/spack.yaml"])
def test_an_edit_is_saved_beside_the_file_and_named(workspace, out, rendered, path):
    file = out / path
    for text, saved in (("first", f"{path}.edited"), ("second", f"{path}.edited-2")):
        file.write_text(text)
        assert f"{path} (edited by hand)" in workspace.run("render", "--out", out, "--check").stdout
        assert saved in workspace.run("render", "--out", out).stderr
        assert (out / saved).read_text() == text
        assert file.read_bytes() == rendered[path]


KILLED_RENDER = """
import itertools, os, sys
from pathlib import Path
from stackgen.render import write_output
steps, rename = itertools.count(), os.replace
def killed(*paths):
    if next(steps) == int(sys.argv[2]):
        os._exit(9)
    rename(*paths)
os.rename = os.replace = killed
write_output({"x/changed": b"new", "z/one": b"new", "z/two": b"new"}, Path(sys.argv[1]))
"""


@pytest.mark.parametrize("step", [2, 4, 5])
def test_the_run_after_a_killed_one_tidies_up(out, step):
    files = {"x/changed": b"old"}
    write_output(files, out)
    before = tree(out)
    done = subprocess.run([sys.executable, "-c", KILLED_RENDER, out, str(step)], check=False)
    assert done.returncode == 9
    assert compare_output(files, out)
    assert not write_output(files, out).edited
    assert tree(out) == before


def test_each_partition_gets_a_folder(workspace, out, rendered):
    text = "partitions: {old: {target: x86_64_v2}, new: {target: zen3}}"
    workspace.site("a", {"spec": "b", "partitions": "new"}, text=text)
    workspace.run("render", "--out", out)
    assert sorted(str(file.relative_to(out)) for file in out.rglob("*.eb")) == [
        "new/easybuild/a/A/A-1.0.eb",
        "new/easybuild/b/B/B-1.0.eb",
        "old/easybuild/a/A/A-1.0.eb",
    ]
    assert "znver3" in (out / "new/easybuild/a/A/A-1.0.eb").read_text()
    assert "target=x86_64_v2" in (out / "old/spack/spack.yaml").read_text()
    whole = tree(out)
    assert workspace.run("render", "--out", out, "--partition", "old").exit_code == 0
    assert tree(out) == whole
    workspace.site("a", text="partitions: {old: {target: x86_64_v2}}")
    workspace.run("render", "--out", out)
    assert not (out / "new").exists()


def test_a_compiler_that_is_too_old_for_the_target_gets_the_nearest(workspace, out):
    workspace.recipe("A")
    workspace.site("a", text="target: zen4\ncompiler: gcc@12.2.0")
    done = workspace.run("render", "--out", out)
    assert "gcc@12.2.0 has no flags for zen4, so its builds get those for zen3" in done.stderr
    assert "-march=znver3" in (out / "easybuild/a/A/A-1.0.eb").read_text()
    assert "target=zen3" in (out / "spack/spack.yaml").read_text()


@pytest.mark.parametrize(
    ("version", "narrow", "unify"),
    [("1", "types:=int", "when_possible"), ("0.23", "types=int", False)],
)
def test_a_build_with_more_values_cannot_stand_for_one_with_fewer(
    workspace, out, version, narrow, unify
):
    workspace.recipe("A", "variants: {types: {values: [int, float], multi: true, default: int}}")
    workspace.site("a", "a types=int,float", text=f"spack: {{version: {version}}}")
    workspace.run("render", "--out", out)
    environment = yaml.safe_load((out / "spack/spack.yaml").read_text())["spack"]
    assert [spec.split()[1] for spec in environment["specs"]] == [narrow, "types=int,float"]
    assert environment["concretizer"]["unify"] == unify


def test_a_file_in_the_way_stops_the_run(workspace, out, rendered):
    (out / "easybuild/a/A/A-2.0.eb").write_text("mine")
    before = tree(out)
    workspace.recipe("A", "versions: {2.0: }")
    done = workspace.run("render", "--out", out)
    assert (done.exit_code, tree(out)) == (2, before)
    assert "did not write this file" in done.stderr


@pytest.mark.parametrize("more", [["a"], ["--tool", "spack"]])
def test_rendering_a_part_leaves_the_rest(workspace, out, rendered, more):
    assert workspace.run("render", "--out", out, *more).exit_code == 0
    assert tree(out) == rendered


@pytest.mark.parametrize("failing", range(6))
def test_a_failure_at_any_step_leaves_the_previous_output(out, monkeypatch, failing):
    write_output({"x/changed": b"old", "y/stale": b"old"}, out)
    before, steps, rename = tree(out), iter(range(99)), os.replace

    def unreliable(source, target):
        if next(steps) == failing:
            raise OSError("no space left")
        rename(source, target)

    monkeypatch.setattr(os, "rename", unreliable)
    monkeypatch.setattr(os, "replace", unreliable)
    with pytest.raises(OSError, match="no space"):
        write_output({"x/changed": b"new", "z/added": b"new"}, out)
    assert tree(out) == before


def test_a_native_recipe_is_skipped_by_the_other_tool_unless_asked_for(workspace, out):
    workspace.recipe("Tools", "build: native\neasybuild: {easyblock: Bundle}")
    workspace.recipe("user", "dependencies: [tools]")
    workspace.site("user")
    done = workspace.run("render", "--out", out)
    assert done.exit_code == 0
    assert "Spack: skipped tools" in done.stderr
    assert "Spack: skipped user@1.0: it needs tools" in done.stderr
    easyconfig = (out / "easybuild/t/Tools/Tools-1.0.eb").read_text()
    assert "'Bundle'" in easyconfig
    assert "sanity" not in easyconfig
    assert workspace.run("render", "tools", "--tool", "spack", "--out", out).exit_code == 2


@pytest.mark.parametrize("python", ["", ", python: {version: 3.11.2, prefix: /usr}"])
def test_an_installed_pip_without_its_python_is_pointed_out(workspace, tmp_path, python):
    workspace.recipe("a", "build: python")
    workspace.site("a", text=f"provided: {{py-pip: {{version: 23.0, prefix: /usr}}{python}}}")
    notes = workspace.run("render", "--out", tmp_path / "out").stderr
    assert ("add python under `provided`" in notes) == (not python)


def test_a_range_of_python_for_old_versions_leaves_the_new_ones_their_python(workspace, out):
    needs = "dependencies: [{spec: 'python@:3.11', when: '@:0.9'}]"
    workspace.recipe("trace", f"versions: {{1.0: {{}}, 0.9: {{}}}}\nbuild: python\n{needs}")
    workspace.site("trace", text="provided: {python: {version: 3.11.2, prefix: /usr}}")
    assert workspace.run("render", "--out", out).exit_code == 0
    assert (
        'depends_on("python", type=("build", "run"))' in next(out.rglob("package.py")).read_text()
    )


def test_setuptools_does_not_depend_on_itself(workspace, out):
    workspace.recipe("setuptools", "build: python\nspack: {name: py-setuptools}")
    workspace.site("setuptools")
    assert workspace.run("render", "--out", out).exit_code == 0
    assert 'depends_on("py-setuptools"' not in next(out.rglob("package.py")).read_text()


def test_a_pin_below_a_dependency_is_a_directive_of_its_own(workspace, out):
    """Spack refuses `^` in `depends_on`."""
    workspace.recipe("low", "variants: {wide: }")
    workspace.recipe("middle", "dependencies: [low]")
    needs = "dependencies: [{spec: 'middle@{version} ^low+wide', when: +wide}]"
    workspace.recipe("top", f"variants: {{wide: }}\n{needs}")
    workspace.site("top +wide")
    assert workspace.run("render", "--out", out).exit_code == 0
    text = next(out.rglob("top/package.py")).read_text()
    assert 'depends_on("low +wide", when="+wide")' in text
    assert 'depends_on("middle@=1.0", when="@=1.0 +wide")' in text
