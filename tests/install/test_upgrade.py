"""Which easyconfigs of the first release prove an installation equal to today's."""

import pytest

from stackgen.support.files import write_tree
from stackgen.tools.easybuild.identity import format_1_inputs
from stackgen.tools.easybuild.render.files import easybuild_files
from stackgen.tools.spack import identity as spack_identity
from stackgen.tools.spack.render.package import spack_package_files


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
    [today] = easybuild_files(stack.builds[0], stack.site).files.values()
    assert old in today.decode()
    for folder in ("lib", "easybuild"):
        (tmp_path / folder).mkdir()
    (tmp_path / "easybuild/prims.eb").write_text(today.decode().replace(old, new))
    for module, same in ((False, same_files), (True, same_module)):
        assert any(format_1_inputs({"prims.eb": today}, stack.site, tmp_path, module)) == same


@pytest.mark.parametrize(("rivals", "adopted"), [((), True), (("prims types=int,float",), False)])
def test_spack_may_have_installed_a_build_with_more_values(workspace, tmp_path, rivals, adopted):
    workspace.recipe(
        "prims", "variants: {types: {values: [int, float], multi: true, default: int}}"
    )
    workspace.site("prims", *rivals, text="spack: {version: 0.23}")
    stack = workspace.resolve()
    build, kept = stack.builds[0], tmp_path / ".spack/repos/stackgen/packages/prims"
    write_tree(kept, spack_package_files(build.package, stack).files)
    assert any(spack_identity.format_1_inputs(build, stack, tmp_path, module=False)) == adopted
