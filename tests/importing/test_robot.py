"""`import --rebase --robot` leaves a graph that resolves."""

from textwrap import dedent, indent

import pytest

from stackgen import load
from tests.deploy.own_files import easyconfig
from tests.helpers.projects import run

_HEAD = f"""\
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack.package import *

class {{title}}(CMakePackage):
    '''A library.'''
    homepage = "https://example.org"
    url = "https://example.org/{{name}}-2.0.tar.gz"
    version("2.0", sha256="{"a" * 64}")
    depends_on("c", type="build")
"""
ONLY_SPACK = "def install(self, spec, prefix):\n    open('x').read()\n"
SITE = """
    compiler: gcc@14.3.0
    provided:
      gcc: {version: 14.3.0, prefix: /usr}
      cmake: {version: 3.31.0, prefix: /usr}
      libpng: {version: 1.0, prefix: /usr}
    """


@pytest.fixture
def spack_import(workspace, tmp_path):
    """Imports the first of some packages, and gives the project."""

    def do(**bodies):
        files = []
        for name, body in bodies.items():
            text = _HEAD.format(title=name.title().replace("_", ""), name=name)
            files.append(tmp_path / "packages" / name / "package.py")
            files[-1].parent.mkdir(parents=True)
            files[-1].write_text(text + indent(dedent(body), "    "))
        workspace.site(text=SITE)
        done = run("import", "--rebase", "--robot", files[0], "--out", workspace.root)
        assert done.exit_code == 0, done.output
        return load(workspace.root)

    return do


def specs(project, tool="easybuild"):
    return [build.spec for build in project.resolve().for_tool(tool)]


def test_a_dependency_gets_the_variants_that_its_parent_needs(spack_import):
    project = spack_import(app='depends_on("core+big")', core='variant("big", default=False)')
    assert specs(project) == ["core@2.0 +big", "app@2.0"]


def test_a_virtual_package_gets_its_default_provider(spack_import):
    project = spack_import(app='depends_on("jpeg")', libjpeg_turbo='provides("jpeg")')
    assert specs(project) == ["libjpeg-turbo@2.0", "app@2.0"]


def test_a_copy_in_the_os_that_is_too_old_gives_way(spack_import):
    assert specs(spack_import(app='depends_on("libpng@1.6:")', libpng="")) == [
        "libpng@2.0",
        "app@2.0",
    ]


def test_a_shipped_recipe_serves_and_spack_keeps_what_only_it_can_build(spack_import):
    project = spack_import(
        app='depends_on("zlib")\ndepends_on("lz4")', zlib=ONLY_SPACK, lz4=ONLY_SPACK
    )
    assert (project.own, "lz4" in project.site.provided) == (("app",), True)
    assert [each.partition("@")[0] for each in specs(project, "spack")] == ["zlib", "app"]


def test_a_default_that_meets_a_conflict_is_changed(spack_import):
    body = 'variant("std", default="11", values=("11", "14", "17"))\n'
    project = spack_import(app=f'{body}conflicts("std=11")\nconflicts("std=14")')
    assert specs(project, "spack") == ["app@2.0 std=17"]


def test_a_variant_that_only_code_declares_can_be_set(spack_import, workspace):
    spack_import(app='variant("int64", default=False, when="build_system=cmake")')
    build = workspace.build("app +int64", SITE)
    assert (build.spec, list(build.skipped)) == ("app@2.0 +int64", ["easybuild"])


def rebased(workspace, name, options):
    file, text = easyconfig(name, toolchain="GCCcore/14.3.0", more=f"toolchainopts = {options}\n")
    source = workspace.write(f"in/{file}", text.replace("ConfigureMake", f"EB_{name}"))
    workspace.site(text=SITE)
    run("import", "--rebase", source, "--out", workspace.root)


def test_an_easyblock_gets_its_toolchains_options_as_flags(workspace, tmp_path):
    rebased(workspace, "Lua", {"pic": True})
    assert workspace.run("lint", "--strict").exit_code == 0
    workspace.run("render", "--out", tmp_path / "out")
    assert "CFLAGS:-O2 -fPIC" in (tmp_path / "out/easybuild/easystack.yaml").read_text()


def test_one_that_asks_the_toolchain_for_them_needs_a_real_one(workspace):
    rebased(workspace, "METIS", {"pic": True})
    assert "metis@1.0 needs a real toolchain" in workspace.run("lint").output


def test_a_wrapper_is_followed_to_its_module(workspace):
    file, text = easyconfig("app", more="dependencies = [('Java', '21')]\n")
    workspace.site(text=SITE)
    run(
        "import",
        "--rebase",
        "--robot",
        workspace.write(f"in/{file}", text),
        "--out",
        workspace.root,
    )
    assert workspace.run("lint").exit_code == 0
    assert specs(load(workspace.root))[0].startswith("java@21.")
