"""Where the dependencies of imported Spack packages come from."""

from stackgen.importing import import_paths
from stackgen.tools.importing.selection import ImportFilter
from tests.importing.samples import Imported, package, sha

SITE = "format: 1\nprovided:\n  cmake: {version: 3.25.1, prefix: /usr}\nbuilds: []\n"


def with_site(tmp_path):
    (tmp_path / "out" / "site").mkdir(parents=True)
    (tmp_path / "out" / "site" / "default.yaml").write_text(SITE)
    return tmp_path / "out"


def test_a_bundle_supplies_what_easybuild_has_no_module_of(tmp_path):
    body = 'depends_on("py-numpy@1.20:")\ndepends_on("py-tomli", when="^python@:3.10")'
    result = Imported(tmp_path / "out", package(tmp_path, body, "py-prims", "PythonPackage"))
    assert "('SciPy-bundle', " in result.text(".eb")
    assert result.stack.site.easybuild.toolchain.startswith("gfbf/")


def test_the_version_inside_a_bundle_must_fit(tmp_path):
    path = package(tmp_path, 'depends_on("py-numpy@:1.10")', "py-prims", "PythonPackage")
    result = Imported(tmp_path / "out", path)
    assert "py-numpy@:1.10" in result.report.obstacles[0].reason
    assert not result.has(".eb")


def test_a_package_moves_to_the_toolchain_that_has_its_dependencies(tmp_path):
    for name, versions in (("a", "2:"), ("b", "2:"), ("old", ":1")):
        package(tmp_path / "in", f'depends_on("py-numpy@{versions}")', name, "PythonPackage")
    result = Imported(tmp_path / "out", tmp_path / "in")
    toolchains = {build.name: build.toolchain.version for build in result.stack.builds}
    assert all(report.portable for report in result.reports)
    assert toolchains["old"] < toolchains["a"] == toolchains["b"]


def test_a_package_is_not_portable_if_what_it_needs_is_not(tmp_path):
    package(tmp_path / "in", 'depends_on("site-solver")')
    package(tmp_path / "in", name="site-solver", base="Package")
    result = Imported(tmp_path / "out", tmp_path / "in")
    assert "site-solver" in result.report.obstacles[0].reason
    assert len(result.stack.for_tool("spack")) == 2


def test_rebase_and_robot_follow_dependencies_to_a_version_that_fits(tmp_path):
    more = f'version("2.0", sha256="{sha("2")}")\n'
    first = package(tmp_path / "in", more + 'depends_on("site-solver@:1", when="@:1")')
    package(tmp_path / "in", more + 'depends_on("cmake", type="build")', name="site-solver")
    package(tmp_path / "in", name="unused")
    selection = ImportFilter(versions=("prims@1.0",))
    result = Imported(with_site(tmp_path), first, rebase=True, robot=True, selection=selection)
    assert [(report.package, report.portable) for report in result.reports] == [
        *(("prims", True), ("site-solver", True))
    ]
    assert [(b.name, str(b.version)) for b in result.stack.for_tool("easybuild")] == [
        *(("site-solver", "1.0"), ("prims", "1.0"))
    ]
    assert list(result.stack.site.provided) == ["cmake"]


def test_rebase_names_what_nothing_supplies_and_what_is_too_old(tmp_path):
    lacking = package(tmp_path / "in", 'depends_on("site-solver")')
    demanding = package(tmp_path / "in", 'depends_on("cmake@3.30:")', name="new")
    outcome = import_paths([lacking, demanding], with_site(tmp_path), rebase=True)
    assert outcome.missing == {lacking: ["site-solver"]}
    assert "the site provides 3.25.1" in outcome.reports[1].obstacles[0].reason
