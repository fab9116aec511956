import pytest

from stackgen.render.stack import render

RECIPE = """
build: {system: autotools}
spack:
  files: [fix.patch]
  code: depends_on("libmd@1:", patches=patch("fix.patch"))
"""


@pytest.fixture
def project(workspace):
    workspace.recipe("prims", RECIPE)
    workspace.write("recipes/prims/fix.patch", "--- a/x\n+++ b/x\n")
    workspace.site("prims")
    return workspace


def stand_in(project):
    files = render(project.resolve(), ["spack"]).files
    return files["spack/spack_repo/stackgen/packages/libmd/package.py"].decode()


def test_a_patched_dependency_is_in_the_repository_once(project):
    assert "class Libmd(BuiltinLibmd):" in stand_in(project)
    project.recipe("libmd", "build: {system: autotools}")
    assert "class Libmd(AutotoolsPackage):" in stand_in(project)
