import re
import textwrap

import pytest

from stackgen.model import origin_of
from tests.importing.samples import PATCH, Imported, easyconfig, package, sha


@pytest.fixture
def imported(tmp_path):
    def run(body, **keywords):
        return Imported(tmp_path / "out", package(tmp_path / "in", body, **keywords))

    return run


def arguments(result):
    return [argument.plain for argument in result.stack.builds[0].steps.arguments]


def test_loops_and_blocks_are_unrolled(imported):
    recipe = imported(
        f"""
        _sums = {{"0.9": "{sha("0.9")}", "0.8": "{sha("0.8")}"}}
        with default_args(deprecated=True):
            for number, checksum in _sums.items():
                version(number, sha256=checksum)
        variant("mpi", default=False, description="MPI")
        with when("+mpi"), default_args(type="build"):
            depends_on("cmake@3.20:", when="@1:")
        """
    ).recipe
    assert {str(v): (r.sha256, r.deprecated) for v, r in recipe.versions.items()} == {
        "1.0": (sha("1.0"), False),
        "0.9": (sha("0.9"), True),
        "0.8": (sha("0.8"), True),
    }
    [dependency] = recipe.dependencies
    assert (str(dependency.when), dependency.type) == ("@1: +mpi", ("build",))
    assert not (recipe.spack.code or recipe.spack.attributes)


def test_url_for_version_becomes_patterns(imported):
    recipe = imported(
        f"""
        version("0.9.1", sha256="{sha("a")}")
        version("0.8.2", sha256="{sha("b")}")

        def url_for_version(self, version):
            if version < Version("1"):
                return f"https://example.org/{{version.up_to(2)}}/p_{{version.underscored}}.zip"
            return super().url_for_version(version)
        """
    ).recipe
    assert [origin_of(recipe, version).url for version in recipe.versions] == [
        "https://example.org/releases/prims-1.0.tar.gz",
        "https://example.org/0.9/p_0_9_1.zip",
        "https://example.org/0.8/p_0_8_2.zip",
    ]
    assert len(recipe.source.url) == 2
    assert not recipe.spack.code


def test_url_for_version_may_put_the_version_into_another_url(imported):
    recipe = imported(
        f"""
        version("0.9", sha256="{sha("a")}")

        def url_for_version(self, version):
            if self.spec.satisfies("@:0"):
                return substitute_version_in_url(self.urls[0].replace("gz", "bz2"), version)
        """
    ).recipe
    assert [origin_of(recipe, version).url for version in recipe.versions] == [
        "https://example.org/releases/prims-1.0.tar.gz",
        "https://example.org/releases/prims-0.9.tar.bz2",
    ]


def test_cmake_args_become_options(imported):
    result = imported(
        """
        variant("shared", default=True, description="Shared")
        variant("mpi", default=False, description="MPI")
        depends_on("zlib")

        def cmake_args(self):
            spec = self.spec
            args = [self.define_from_variant("BUILD_SHARED_LIBS", "shared")]
            args += [self.define("TESTS", self.run_tests), "-DZ=%s" % spec["zlib"].prefix.lib]
            if "+mpi" in spec:
                args.append("-DMPI=ON")
            else:
                args.append("-DMPI=OFF")
            if spec.satisfies("@2:"):
                args.append(self.define("API", 2))
            else:
                args.append(self.define("API", 1))
            return args
        """
    )
    assert arguments(result)[:5] == [
        *("-DBUILD_SHARED_LIBS=ON", "-DTESTS=OFF", "-DZ={zlib.prefix}/lib", "-DMPI=OFF", "-DAPI=1")
    ]
    assert result.report.portable
    assert "$EBROOTZLIB/lib" in result.text(".eb")
    assert "('zlib', " in result.text(".eb")


def test_configure_args_and_the_environment(imported):
    result = imported(
        """
        variant("x", default=True, description="X")

        def configure_args(self):
            return ["--disable-docs", "CFLAGS=-O1 -g", *self.with_or_without("x")]

        def setup_build_environment(self, env):
            if self.spec.satisfies("+x"):
                env.set("X_HOME", self.prefix)

        def setup_run_environment(self, env):
            env.prepend_path("PRIMS_PATH", self.prefix.share)
        """,
        base="AutotoolsPackage",
    )
    steps = result.stack.builds[0].steps
    assert arguments(result) == ["--disable-docs", "CFLAGS=-O1 -g", "--with-x"]
    assert (steps.env["X_HOME"].plain, steps.module_paths) == (
        "{prefix}",
        {"PRIMS_PATH": ("share",)},
    )


@pytest.mark.parametrize(
    "body",
    [
        "try:\n    import numpy\nexcept ImportError:\n    return []\nreturn ['-DA=1']",
        "return ['-DA=%d' % len(self.prefix + '/lib')]",
        "return ['-DA=' + os.path.dirname(self.prefix)]",
        "return ['-DA=' + str(self.prefix).upper()]",
        "return ['-DA=' + os.environ.get('A', 'none')]",
        "return ['-DA=' + self.spec['zlib'].prefix]",
        "return ['-DA=' + self.compiler.prefix]",
    ],
)
def test_a_method_that_is_not_simple_stays_python(imported, body):
    method = "def cmake_args(self):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    result = imported(method, head="import os")
    assert (result.report.status, result.report.portable) == ("complete", False)
    assert result.recipe.spack.code == method.strip()
    assert result.text("package.py").count("def cmake_args") == 1
    assert not result.has(".eb")


def test_helpers_builders_and_files_are_carried(tmp_path):
    head = "import os\nimport unused\n\ndef _helper():\n    return os.sep"
    body = "patch('fix.patch')\n\ndef install(self, spec, prefix):\n    touch(_helper())"
    path = package(tmp_path / "in", body, base="Package", head=head)
    path.write_text(path.read_text() + "\nclass GenericBuilder(Base):\n    pass\n")
    (path.parent / "fix.patch").write_text(PATCH)
    (path.parent / "Makefile.in").write_text("all:")
    result = Imported(tmp_path / "out", path)
    code = result.text("package.py")
    parts = ("import os", "def _helper", "class Prims(Package)", "def install", "class GenericB")
    assert sorted(parts, key=code.index) == list(parts)
    assert "unused" not in code
    assert (result.text("prims/Makefile.in"), result.text("prims/fix.patch")) == ("all:", PATCH)
    assert result.recipe.is_native


def test_what_a_recipe_refuses_stays_a_directive(imported):
    result = imported(
        f"""
        version("0.1", sha256="{sha("w")}", url="https://example.org/p.whl", expand=False)
        variant("langs", values=any_combination_of("c", "go").with_default("c"))
        depends_on("go", when="langs=go")
        """
    )
    code = result.text("package.py")
    assert 'values=any_combination_of("c", "go").with_default("c")' in code
    assert 'depends_on("go", when="langs=go")' in code
    assert code.count("expand=False") == 1
    assert result.has(".eb")


def test_a_dependency_with_no_module_keeps_the_build_from_easybuild(imported):
    result = imported('depends_on("site-solver")')
    assert (result.report.lossless, result.report.portable) == (True, False)
    assert "site-solver" in result.report.obstacles[0].reason
    assert "easybuild" not in result.recipe.skipped


def test_packages_in_a_cycle_still_render(tmp_path):
    package(tmp_path / "in", 'depends_on("b", type="build")', name="a")
    package(tmp_path / "in", 'depends_on("a", type="build")', name="b")
    result = Imported(tmp_path / "out", tmp_path / "in")
    assert len(result.stack.for_tool("spack")) == 2


def test_a_package_in_both_forms_gets_a_recipe_for_each_tool(tmp_path):
    package(tmp_path / "in")
    easyconfig(tmp_path / "in")
    result = Imported(tmp_path / "out", tmp_path / "in")
    assert sorted(report.package for report in result.reports) == ["prims", "prims-spack"]
    assert "recipes/prims-spack/" in result.text("packages/prims/package.py")
    assert "recipes/prims/" in result.text(".eb")


def test_a_package_for_the_older_spack_gets_its_layout(tmp_path):
    path = tmp_path / "packages" / "my-lib" / "package.py"
    path.parent.mkdir(parents=True)
    path.write_text(
        "from spack import *\nclass MyLib(CMakePackage):\n    git = 'https://example.org/l.git'\n"
        "    version('main', branch='main')\n"
    )
    assert Imported(tmp_path / "out", path).has("spack/repo/packages/my-lib/package.py")


def write_package(folder, name, text, namespace="site"):
    path = folder / "packages" / name / "package.py"
    path.parent.mkdir(parents=True)
    path.write_text(f"from spack.package import *\n{textwrap.dedent(text)}")
    (folder / "repo.yaml").write_text(f"repo:\n  namespace: {namespace}\n  api: v2.0\n")


SUBCLASS = """
    from spack_repo.builtin.packages.zlib.package import Zlib as Builtin

    class Zlib(Builtin):
        variant("fast", default=True, description="Faster")
    """


def test_a_subclass_with_no_version_gets_none(tmp_path):
    write_package(tmp_path / "in", "zlib", SUBCLASS)
    result = Imported(tmp_path / "out", tmp_path / "in")
    code = result.text("spack_repo/site/packages/zlib/package.py")
    assert (result.report.lossless, result.stack.builds) == (True, ())
    assert "class Zlib(Builtin)" in code
    assert 'variant("fast"' in code
    assert "version(" not in code


def test_a_subclass_leaves_the_addresses_of_inherited_versions_alone(tmp_path):
    versions = f"""
        version("fork", branch="fork", git="https://example.org/fork.git")
        version("9", sha256="{sha("9")}", url="https://example.org/z-9.tar.gz")"""
    write_package(tmp_path / "in", "zlib", SUBCLASS + versions)
    code = Imported(tmp_path / "out", tmp_path / "in").text("package.py")
    assert not re.search("url = |git = |url_for_version", code)
    assert 'git="https://example.org/fork.git"' in code
    assert 'url="https://example.org/z-9.tar.gz"' in code


@pytest.mark.parametrize("namespace", ["site", "our.site"])
def test_packages_that_import_from_each_other_still_can(tmp_path, namespace):
    base = "import sys\nsys.path.append('.')\nimport common\nRELEASES = ['1']\n"
    body = "(BundlePackage):\n    for each in RELEASES:\n        version(each)\n"
    write_package(tmp_path / "in", "base", f"{base}class Base{body}", namespace)
    user = f"from spack_repo.{namespace}.packages.base.package import RELEASES\nclass User{body}"
    write_package(tmp_path / "in", "user", user, namespace)
    result = Imported(tmp_path / "out", tmp_path / "in")
    assert [report.status for report in result.reports] == ["complete", "complete"]
    flat = namespace.replace(".", "_")
    assert f"from spack_repo.{flat}.packages.base" in result.text(
        f"{flat}/packages/user/package.py"
    )
    code = result.text("base/package.py")
    parts = ("import sys", "sys.path", "import common", "RELEASES = ")
    assert sorted(parts, key=code.index) == list(parts)


def test_a_fallback_on_a_failed_import_is_not_guessed(imported):
    head = "try:\n    import site_tools\n    _fast = True\nexcept ImportError:\n    _fast = False"
    result = imported('if _fast:\n    depends_on("zlib")', head=head)
    assert not (result.report.portable or result.recipe.dependencies)
    assert head in result.text("package.py")
    assert 'if _fast:\n        depends_on("zlib")' in result.text("package.py")


def test_what_depends_on_the_machine_is_left_to_spack(imported):
    head = "import platform\n_arm = platform.uname().machine == 'none'"
    result = imported('if _arm:\n    depends_on("acfl")', head=head)
    assert (result.report.lossless, result.report.portable) == (True, False)
    assert "_arm = platform" in result.text("package.py")
    assert 'depends_on("acfl")' in result.text("package.py")


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("v2.3-beta.5.tar.gz", "v1.0.tar.gz"),
        ("v2.0b1/p-2.0b1.tar.gz", "v1.0/p-1.0.tar.gz"),
        ("get.php3?url=./p-0.18.tar.gz", "get.php3?url=./p-1.0.tar.gz"),
        ("file.php?id=3454", "file.php?id=3454"),
    ],
)
def test_the_version_in_a_url_is_the_one_that_spack_sees(imported, example, expected):
    recipe = imported(f'url = "https://example.org/{example}"').recipe
    assert origin_of(recipe, next(iter(recipe.versions))).url == f"https://example.org/{expected}"


def test_a_package_that_only_spack_builds_does_not_hide_easybuilds_module(tmp_path):
    package(tmp_path / "in", 'depends_on("zlib")')
    package(tmp_path / "in", name="zlib", base="Package")
    result = Imported(tmp_path / "out", tmp_path / "in")
    assert "('zlib', " in result.text(".eb")
    assert "('CMake', '3." in result.text(".eb")
    assert result.has("zlib/package.py")


def test_a_patch_for_a_dependency_is_not_the_packages_own(imported):
    result = imported(
        f'depends_on("eos", patches=patch("https://example.org/p", sha256="{sha("p")}"))'
    )
    assert not result.recipe.patches
    assert result.text("prims/package.py").count("patch(") == 1
    assert "patches=patch(" in result.text("prims/package.py")


def test_a_loop_variable_does_not_hide_a_directive(imported):
    body = """
        build_system("cmake")
        for build_system in ["cmake"]:
            depends_on(f"zlib build_system={build_system}")
        del build_system
        """
    assert not re.search("build_system = |del ", imported(body).text("package.py"))


def test_a_decorator_and_the_spelling_of_a_compiler_are_kept(imported):
    result = imported('conflicts("%xl_r")', head="from site_tools import signed\n@signed")
    assert "from site_tools import signed" in result.text("package.py")
    assert "@signed\nclass Prims" in result.text("package.py")
    assert "%xl_r" in result.text("package.py")
    assert (result.report.lossless, result.report.portable) == (True, False)


def test_a_built_in_package_still_finds_its_neighbour(tmp_path):
    text = "from ..zlib.package import Zlib\nclass Fork(Zlib):\n    pass\n"
    write_package(tmp_path / "in", "fork", text, "builtin")
    code = Imported(tmp_path / "out", tmp_path / "in").text("package.py")
    assert "from spack_repo.builtin.packages.zlib.package import Zlib" in code


def test_a_rendered_file_is_portable_and_gains_nothing_by_a_second_rendering(workspace, tmp_path):
    workspace.recipe("prims", f"versions: {{1.0: {{sha256: {sha('1')}}}}}\nbuild: {{system: make}}")
    workspace.site("prims")
    assert workspace.run("render", "--out", tmp_path / "first").exit_code == 0
    [file] = (tmp_path / "first").rglob("package.py")
    result = Imported(tmp_path / "out", file)
    assert not result.recipe.skipped
    assert result.text("package.py").count("BuiltinPrims") == file.read_text().count("BuiltinPrims")
