"""Recipes with the name of one of Spack's own packages, in rendered files."""

import json
import sys

import pytest

from stackgen.render.stack import render
from tests.helpers.projects import Workspace
from tests.helpers.tools import provided_here, run_offline

PINNED = f"versions: {{9.0: {{sha256: {'a' * 64}}}}}\n"
BUNDLE = "from spack_repo.builtin.build_systems.bundle import BundlePackage\n"
THEIRS = """from spack.package import *

class Theirs(BundlePackage):
    version("1.0")
    depends_on("zlib+pic")
"""


def site(workspace, *builds, series="1"):
    here = provided_here("gcc", "cmake", "gmake")
    settings = {"compiler": f"gcc@{here['gcc']['version']}", "provided": here}
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
    workspace.site(*builds, text="".join(lines) + f"spack: {{version: {series}}}")


def package_py(workspace, folder):
    files = render(workspace.resolve(), ["spack"]).files
    [text] = (text for path, text in files.items() if path.endswith(f"/{folder}/package.py"))
    return text.decode()


@pytest.mark.parametrize(
    ("series", "name", "folder", "statement"),
    [
        ("1", "py-six", "py_six", "spack_repo.builtin.packages.py_six.package import PySix"),
        ("1", "7zip", "_7zip", "spack_repo.builtin.packages._7zip.package import _7zip"),
        ("0.23", "py-six", "py-six", "spack.pkg.builtin.py_six import PySix"),
        ("0.23", "7zip", "7zip", "spack.pkg.builtin.num7zip import _7zip"),
    ],
)
def test_each_series_has_its_own_way_to_import_a_package(
    workspace, series, name, folder, statement
):
    workspace.recipe(name)
    site(workspace, name, series=series)
    assert f"from {statement} as " in package_py(workspace, folder)


def test_no_other_recipe_turns_a_recipes_name_into_a_virtual_one(workspace):
    workspace.recipe("zlib")
    workspace.recipe("zlib-ng", "provides: [zlib, zlib-api]")
    site(workspace, "zlib", "zlib-ng")
    text = package_py(workspace, "zlib_ng")
    assert ('provides("zlib-api")' in text, 'provides("zlib")' in text) == (True, False)


def test_a_recipe_that_spack_skips_leaves_it_the_virtual_package(workspace):
    workspace.recipe("java", "spack: {skip: it is a wrapper}")
    workspace.recipe("app", "dependencies: [{spec: java, type: test}]")
    site(workspace, "app")
    assert 'depends_on("java", type="test")' in package_py(workspace, "app")


def test_a_smoke_test_makes_no_circle_through_the_cmake_that_spack_builds(workspace):
    workspace.site("zlib", "hwloc", text="provided: {pkgconfig: {}}")
    assert 'depends_on("cmake"' in package_py(workspace, "hwloc")
    assert 'depends_on("cmake"' not in package_py(workspace, "zlib")
    site(workspace, "zlib")
    assert 'depends_on("cmake"' in package_py(workspace, "zlib")


def test_spack_solves_them_with_their_own_variants_only(workspace, real_spack):
    """Spack's packages ask these for other variants, values and build systems."""
    names = ["boost", "curl", "jsoncpp", "openmpi", "python", "szip", "zlib", "zlib-ng"]
    for name in names:
        workspace.recipe(name, PINNED)
    workspace.recipe("hdf5", PINNED + "variants: {api: {values: [own], default: own}}")
    workspace.recipe("gmp", PINNED + "variants: {libs: {values: [own], default: own}}")
    # Spack's own has CMake only from version 3.
    workspace.recipe("hypre", PINNED.replace("9.0", "2.0"))
    workspace.recipe("app", PINNED + "dependencies: [gmp, hdf5, hypre, szip]")
    site(workspace, "app", *names, series=real_spack.series)
    out = workspace.root / "out"
    assert workspace.run("render", "--tool=spack", "--out", out).exit_code == 0
    # Static analysis would leave out most of the packages that ask.
    flags = [] if real_spack.series == "0.23" else ["-c", "concretizer:static_analysis:false"]
    real_spack(*flags, "-e", out / "spack", "concretize")

    nodes = json.loads((out / "spack/spack.lock").read_text())["concrete_specs"].values()
    ours = {node["name"]: node["parameters"] for node in nodes if node["namespace"] == "stackgen"}
    assert ours.keys() == {"app", "gmp", "hdf5", "hypre", "szip-package", *names} - {"szip"}
    assert (ours["hdf5"]["api"], ours["jsoncpp"]["build_system"]) == ("own", "cmake")
    assert ours["zlib"].keys() == ours["app"].keys()


def test_lint_names_a_variant_that_is_really_needed(workspace, real_spack, tmp_path):
    workspace.recipe("zlib", PINNED)
    workspace.recipe("app", PINNED + "dependencies: [theirs]")
    here = provided_here("gcc", "cmake", "gmake") | {"theirs": {}}
    text = f"compiler: gcc@{here['gcc']['version']}\nprovided: {json.dumps(here)}\n"
    workspace.site("app", "zlib", text=f"{text}spack: {{version: {real_spack.series}}}")
    root = tmp_path / "spack_repo" / "centre"
    repository, is_legacy = Workspace(root), real_spack.series == "0.23"
    repository.write(
        "repo.yaml", f"repo: {{namespace: centre{'' if is_legacy else ', api: v2.0'}}}"
    )
    repository.write("packages/theirs/package.py", THEIRS if is_legacy else BUNDLE + THEIRS)
    repos = [str(root)] if is_legacy else {"centre": str(root)}
    (real_spack.config / "repos.yaml").write_text(json.dumps({"repos": repos}))
    command = [sys.executable, "-m", "stackgen", "lint", "--native", "--tool=spack"]
    report = run_offline([*command, "--project", workspace.root], real_spack.env, check=False)
    assert "app/9.0: Spack's own packages need a variant" in report
    assert "a recipe lacks: zlib+pic, for theirs" in report
