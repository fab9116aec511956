"""What is in a project's folders is read, or is an error. It never just goes missing."""

import sys

import pytest

from stackgen import load
from stackgen.errors import InputError
from tests.helpers.tools import run_offline


@pytest.fixture
def project(workspace):
    workspace.recipe("kokkos", "smoke: {builds: {cmake: smoke}}")
    workspace.write("recipes/kokkos/smoke/CMakeLists.txt", "")
    workspace.write("recipes/kokkos/smoke/src/main.c", "")
    workspace.site(text="include: more")
    workspace.write("site/more/a.yml", "builds: [kokkos]")
    return workspace


def test_an_included_folder_is_read_however_its_files_end(project):
    project.write("site/more/b.YAML", "builds: [b]")
    project.write("site/more/c.yaml", "builds: [c]")
    for other in ("README.md", ".a.yaml", "c.yaml~"):
        project.write(f"site/more/{other}", "builds: [no]")
    assert [each.spec.name for each in load(project.root).site.builds] == ["kokkos", "b", "c"]


@pytest.mark.parametrize(
    ("folder", "mode"),
    [
        ("site/more", 0o000),
        ("site/more", 0o444),
        ("site", 0o111),
        ("recipes", 0o111),
        ("recipes", 0o444),
        ("recipes/kokkos", 0o000),
        ("recipes/kokkos", 0o444),
        ("recipes/kokkos/smoke/src", 0o000),
        ("recipes/kokkos/smoke/src", 0o444),
    ],
)
def test_a_closed_folder_is_an_error(project, folder, mode):
    """Without the error, the shipped Kokkos or the shipped site would take its place."""
    (project.root / folder).chmod(mode)
    command = [sys.executable, "-m", "stackgen", "lint", "--project", project.root]
    printed = run_offline(command, {"HOME": str(project.root)}, check=False)
    (project.root / folder).chmod(0o755)
    assert str(project.root / folder) in printed
    assert "Permission denied" in printed
    assert "Traceback" not in printed


@pytest.mark.parametrize("path", ["site", "recipes", "recipes/kokkos", "site/more/a.yml"])
def test_a_link_that_leads_nowhere_is_an_error(project, tmp_path, path):
    (project.root / path).rename(tmp_path / "elsewhere")
    (project.root / path).symlink_to(tmp_path / "not mounted")
    with pytest.raises(InputError, match=f"{path}(:1)?: cannot be"):
        load(project.root).resolve()


@pytest.mark.parametrize("name", ["recipe.yml", "Recipe.YAML"])
def test_a_recipe_under_another_name_is_an_error(project, name):
    file = project.root / "recipes/kokkos/recipe.yaml"
    file.rename(file.with_name(name))
    with pytest.raises(InputError, match=f"{name}:1: this file is not read"):
        load(project.root)


def test_two_files_of_one_site_are_an_error(project):
    project.write("site/default.yml", "format: 1\nbuilds: []")
    with pytest.raises(InputError, match=r"default\.yml: names the same site as"):
        load(project.root).resolve()
