"""Spack's permissions go by package, while a site gives groups to builds."""

import re

import pytest
import yaml

from stackgen.render.stack import render


def test_spack_gives_no_build_the_group_of_another(workspace):
    workspace.recipe("A", "versions: {1.0: , 2.0: }")
    workspace.site({"spec": "a@1.0", "group": "one"}, {"spec": "a@2.0", "group": "two"})
    environment = yaml.safe_load(render(workspace.resolve()).files["spack/spack.yaml"])["spack"]
    assert environment["packages"]["a"]["permissions"] == {"read": "user", "write": "user"}


def test_a_licence_group_reaches_both_tools(workspace, tmp_path):
    workspace.recipe("A", "versions: {1.0: , 2.0: }")
    workspace.site(*({"spec": spec, "group": "licensed"} for spec in ("a@1.0", "a@2.0")))
    assert workspace.run("render", "--out", tmp_path).exit_code == 0
    assert "group = 'licensed'" in (tmp_path / "easybuild/a/A/A-1.0.eb").read_text()
    packages = yaml.safe_load((tmp_path / "spack/spack.yaml").read_text())["spack"]["packages"]
    assert packages["a"]["permissions"] == {"read": "group", "write": "user", "group": "licensed"}


@pytest.mark.parametrize("other", ["{spec: a@2.0, group: two}", "a@2.0", "a@1.0 +fast", "user"])
def test_builds_with_different_readers_are_refused_for_spack_alone(workspace, tmp_path, other):
    workspace.recipe("A", "versions: {1.0: , 2.0: }\nvariants: {fast: {default: false}}")
    workspace.recipe("user", "dependencies: [a@2.0]")
    text = f"format: 1\nbuilds:\n- {other}\n- {{spec: a@1.0, group: one}}\n"
    workspace.write("site/default.yaml", text)
    out = tmp_path / "out"
    done = workspace.run("render", "--out", out)
    assert (done.exit_code, out.exists()) == (2, False)
    assert re.search(r"default.yaml:[34]: builds.*: a has builds for .*the group one", done.stderr)

    assert workspace.run("render", "--tool", "easybuild", "--out", out).exit_code == 0
    closed = [file.name for file in out.rglob("*.eb") if "group = 'one'" in file.read_text()]
    assert closed == ["A-1.0.eb"]
    assert "only one group" not in workspace.run("lint").output
