"""What a Spack package's methods and attributes become in a recipe."""

import pytest

from tests.importing.samples import Imported, package, sha


@pytest.fixture
def imported(tmp_path):
    def run(body, **keywords):
        return Imported(tmp_path / "out", package(tmp_path / "in", body, **keywords))

    return run


def plain(entries, key="value"):
    return [getattr(each, key).plain for each in entries]


def test_a_test_of_the_list_so_far_is_not_guessed(imported):
    result = imported(
        """
        variant("mpi", default=False, description="MPI")

        def cmake_args(self):
            args = []
            if self.spec.satisfies("+mpi"):
                args.append("-DMPI=1")
            if not args:
                args.append("-DSERIAL=1")
            return args
        """
    )
    options = {name.plain: cases for name, cases in result.recipe.build.options.items()}
    assert [str(options[name][0].when) for name in ("MPI", "SERIAL")] == ["+mpi", "~mpi"]
    assert not result.recipe.spack.code


def test_folders_are_prepended_in_the_order_of_the_calls(imported):
    body = """
        def setup_run_environment(self, env):
            env.prepend_path("PLUGINS", self.prefix.first)
            env.prepend_path("PLUGINS", self.prefix.second)
        """
    code = imported(body).text("package.py")
    assert code.index("first") < code.index("second")


def test_edits_bootstrapping_and_hooks_become_the_recipes_own(imported):
    result = imported(
        """
        parallel = False

        def patch(self):
            filter_file("-Werror", "", "configure.ac", string=True)

        def autoreconf(self, spec, prefix):
            which("bash")("./autogen.sh", "a b")

        @run_after("install", when="@1:")
        def link(self):
            with working_dir(self.prefix.bin):
                symlink("prims", "prims1")
        """,
        base="AutotoolsPackage",
    )
    build = result.recipe.build
    [edit] = build.edits
    assert (edit.replace, edit.literal, edit.optional) == ("-Werror", True, True)
    assert plain(build.steps.before_configure, "run") == ['bash ./autogen.sh "a b"']
    assert plain(build.steps.after_install, "run") == ["ln -s prims {prefix}/bin/prims1"]
    assert result.report.portable
    assert not (build.parallel or result.recipe.spack.code)


def test_spack_keeps_methods_that_the_recipe_says_only_for_the_default_build(imported):
    result = imported(
        """
        variant("odd", default=False, description="Needs code")

        def build(self, spec, prefix):
            if spec.satisfies("+odd"):
                open("config.h", "w")
            with working_dir("src"):
                make("all", f"CC={spack_cc}")

        def install(self, spec, prefix):
            mkdirp(prefix.bin)
            install("src/prims", prefix.bin)
        """,
        base="MakefilePackage",
    )
    build = result.recipe.build
    assert (build.targets, plain(build.arguments.build)) == (("all",), ["CC={cc}"])
    assert [(each.paths.plain, each.to) for each in build.copies] == [("prims", "bin")]
    assert (result.report.portable, str(result.recipe.easybuild.when)) == (True, "~odd")
    code = result.text("package.py")
    assert 'open("config.h", "w")' in code
    assert code.count("def install") == 1


def test_a_check_method_is_the_test_suite(imported):
    body = """
        def check(self):
            with working_dir(self.build_directory):
                ctest("-R", "quick")
        """
    recipe = imported(body).recipe
    assert plain(recipe.build.test_suite, "run") == ["ctest -R quick"]
    assert "def check" in recipe.spack.code


def test_a_flag_handler_gives_flags_and_the_site_its_compiler(imported):
    result = imported(
        """
        def flag_handler(self, name, flags):
            if name == "cflags" and self.spec.satisfies("%gcc@10:"):
                flags.append("-fcommon")
            return (flags, None, None)
        """
    )
    assert plain(result.recipe.build.flags.c) == ["-fcommon"]
    assert "-fcommon" in result.text(".eb")
    assert result.stack.site.compiler.name == "gcc"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("def flag_handler(self, name, flags):\n    return (['-g'], None, None)", "wrapper"),
        ("def edit(self, spec, prefix):\n    filter_file('^FC=.*', 'FC=f77', 'M')", "Fortran"),
        ("def edit(self, spec, prefix):\n    install('a', prefix)", "before the install step"),
        ("def edit(self, spec, prefix):\n    make('M')\n    filter_file('a', 'b', 'M')", "edits"),
        ("def install(self, spec, prefix):\n    install('a', '/etc')", "outside"),
        ("def install(self, spec, prefix):\n    pass", "installs nothing"),
        ("manual_download = True", "manual_download"),
        ("requires('%clang')", "rules out the default build"),
    ],
)
def test_what_might_not_build_is_reported(imported, body, reason):
    result = imported(body, base="MakefilePackage")
    assert (result.report.lossless, result.report.portable) == (True, False)
    assert reason in result.report.obstacles[0].reason
    assert not result.has(".eb")


def test_a_gpu_package_is_portable_without_its_gpu_code(tmp_path):
    head = "from spack_repo.builtin.build_systems.cuda import CudaPackage"
    body = """
        depends_on("thrust", when="+cuda")

        def cmake_args(self):
            return [self.define_from_variant("CUDA", "cuda")]
        """
    path = package(tmp_path / "in", body, head=head)
    path.write_text(path.read_text().replace("(CMakePackage)", "(CMakePackage, CudaPackage)"))
    text = Imported(tmp_path / "out", path).text(".eb")
    assert "-DCUDA=OFF" in text
    assert "thrust" not in text


def test_a_version_that_only_spack_can_fetch_keeps_no_other_from_easybuild(imported):
    result = imported('version("0.9", md5="0123456789abcdef0123456789abcdef")')
    assert (result.report.portable, str(result.recipe.easybuild.when)) == (True, "@1.0:")


def test_a_python_package_has_the_name_and_the_check_of_easybuilds_own(imported):
    body = f'version("6.0.2", sha256="{sha("y")}")\ndepends_on("py-setuptools", type="build")'
    text = imported(body, name="py-pyyaml", base="PythonPackage").text(".eb")
    assert "name = 'PyYAML'" in text
    assert "import yaml" in text
    assert "moduleclass = 'lib'" in text
