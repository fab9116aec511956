"""Which files that dd3f425 rendered prove an installation equal to today's."""

import pytest

from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.legacy import early_hash
from stackgen.support.files import write_tree
from stackgen.tools import backend
from stackgen.tools.easybuild.render.files import easybuild_files
from stackgen.tools.spack.render.package import spack_package_files


def is_proven(tool, stack, prefix, with_module):
    identity = backend(tool).identity()(stack, BuildPlatform("", False, ""), BuilderSettings())
    return bool(early_hash.inputs(identity, stack.builds[0], prefix, with_module))


@pytest.mark.parametrize(
    ("system", "old", "new", "same_files", "same_module"),
    [
        ("cmake", "# Generated", "# Written", True, True),
        ("cmake", "LIBDIR:PATH=", "LIBDIR=", True, True),
        ("autotools", "preconfigopts", "# preconfigopts", True, True),
        ("cmake", "moduleclass = 'lib'", "moduleclass = 'math'", True, False),
        ("cmake", "configopts = '", "configopts = '-DMORE=ON ", False, False),
    ],
)
def test_a_kept_easyconfig(workspace, tmp_path, system, old, new, same_files, same_module):
    workspace.recipe("prims", f"build: {system}")
    workspace.site("prims")
    stack = workspace.resolve()
    [today] = easybuild_files(stack.builds[0], stack.site, guarded=False).files.values()
    assert old in today.decode()
    for folder in ("lib", "easybuild"):
        (tmp_path / folder).mkdir()
    (tmp_path / "easybuild/prims-1.0.eb").write_text(today.decode().replace(old, new))
    for module, same in ((False, same_files), (True, same_module)):
        assert is_proven("easybuild", stack, tmp_path, module) == same


@pytest.mark.parametrize(("rivals", "adopted"), [((), True), (("prims types=int,float",), False)])
def test_spack_may_have_installed_a_build_with_more_values(workspace, tmp_path, rivals, adopted):
    workspace.recipe(
        "prims", "variants: {types: {values: [int, float], multi: true, default: int}}"
    )
    workspace.site("prims", *rivals, text="spack: {version: 0.23}")
    stack = workspace.resolve()
    build, kept = stack.builds[0], tmp_path / ".spack/repos/stackgen/packages/prims"
    write_tree(kept, spack_package_files(build.package, stack, guarded=False).files)
    assert is_proven("spack", stack, tmp_path, False) == adopted


@pytest.mark.parametrize(("value", "is_kept"), [("a b", True), ("a\\b", False)])
def test_a_spack_module_that_lost_a_backslash_is_written_again(workspace, tmp_path, value, is_kept):
    workspace.recipe("prims", f"module: {{env: {{WORDS: '{value}'}}}}")
    workspace.site("prims")
    stack = workspace.resolve()
    files = spack_package_files(stack.builds[0].package, stack, guarded=False).files
    write_tree(tmp_path / ".spack/repos/stackgen/packages/prims", files)
    assert is_proven("spack", stack, tmp_path, False)
    assert is_proven("spack", stack, tmp_path, True) == is_kept
