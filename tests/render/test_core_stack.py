"""The shipped core stack resolves and renders in every release, for both tools."""

import ast

import pytest

from benchmarks.core.entries import read_entries
from stackgen import load
from stackgen.model import TOOLS
from stackgen.paths import shipped
from stackgen.render.stack import render

CORE = sorted(read_entries())


@pytest.fixture(scope="module")
def foss():
    return load(shipped(), "foss")


def test_the_site_foss_and_the_benchmark_have_all_of_it(foss):
    assert len(CORE) == 24
    for tool in TOOLS:
        assert {build.name for build in foss.resolve().for_tool(tool)} >= set(CORE)


@pytest.mark.parametrize("name", CORE)
def test_a_recipe_is_pinned_identified_tested_and_portable(foss, name):
    recipe = foss[name].recipe
    assert all(release.sha256 for release in recipe.versions.values())
    assert recipe.identity
    assert any(test.expect for test in recipe.smoke.values())
    assert not (recipe.easybuild and recipe.easybuild.parameters)
    assert not (recipe.spack and recipe.spack.code)


@pytest.mark.parametrize("name", CORE)
def test_every_release_renders(foss, workspace, name):
    tools = ("bison", "flex", "m4", "ninja", "perl", "pkgconfig")
    versions = dict.fromkeys(tools, "9.0") | {"cmake": "3.31.8", "python": "3.13.5"}
    provided = "".join(f"  {n}: {{version: {v}, prefix: /usr}}\n" for n, v in versions.items())
    machine = "target: zen3\ncompiler: gcc@14.3.0\n"
    for version in foss[name].recipe.versions:
        workspace.site(f"{name}@={version}", text=f"{machine}provided:\n{provided}")
        files = render(workspace.resolve()).files
        assert any(path.endswith(".eb") and f"-{version}" in path for path in files)
        for path in (each for each in files if each.endswith((".eb", ".py"))):
            ast.parse(files[path], path)
