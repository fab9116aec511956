"""`import --rebase` and `--robot`."""

import json

import pytest

import stackgen
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from tests.importing.samples import Imported, easyconfig
from tests.importing.test_command import modules, run

SITE = """format: 1
compiler: gcc@12.2.0
provided:
  gcc: {version: 12.2.0, prefix: /usr}
  cmake: {version: 3.25.1, prefix: /usr}
  gmake: {version: "4.3", prefix: /usr}
  zlib: {version: 1.2.13, prefix: /usr}
builds: []
"""
PINNED = """
    toolchain = {'name': 'GCCcore', 'version': '14.3.0'}
    builddependencies = [('binutils', '2.44'), ('CMake', '4.0.3')]
    """


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out/site").mkdir(parents=True)
    (tmp_path / "out/site/default.yaml").write_text(SITE)
    return tmp_path / "out"


def pinned(folder, more="", name="Prims", version="1.0"):
    file = f"{name[0].lower()}/{name}/{name}-{version}-GCCcore-14.3.0.eb"
    return easyconfig(folder, PINNED + more, name, version, file)


def test_a_rebased_build_has_the_sites_toolchain_and_no_pin(tmp_path, out):
    more = """dependencies = [('zlib', '1.3.1')]
    versionsuffix = '-zlib-1.3.1'
    configopts = '-DZLIB_ROOT=$EBROOTZLIB'
    citing = 'Prims, 2024'"""
    result = Imported(out, pinned(tmp_path, more), rebase=True)
    assert result.report.portable
    assert (out / "site/default.yaml").read_text().endswith("builds:\n  - prims@1.0\n")
    [build] = result.stack.builds
    parameters = easyconfig_parameters(build, result.stack.site)
    assert (build.module, build.skipped) == ("Prims/1.0", {})
    assert not parameters.keys() & {"dependencies", "builddependencies"}
    assert "-DZLIB_ROOT=/usr" in parameters["configopts"]
    assert parameters["citing"] == "Prims, 2024"
    assert result.recipe.easybuild.defaults


def test_one_message_lists_all_that_nothing_supplies(tmp_path, out):
    pinned(tmp_path / "in", "dependencies = [('zlib', '1'), ('Spline', '2.8'), ('Tables', '1.14')]")
    pinned(tmp_path / "in", "dependencies = [('Spline', '2.8'), ('Prims', '1.0')]", name="App")
    done = run(tmp_path / "in", "--out", out, "--rebase", "--format", "json")
    assert done.exit_code == 1
    assert done.stderr.splitlines()[1:3] == [
        "    spline, needed by app, prims",
        "    tables, needed by prims",
    ]
    missing = {row["package"]: row["missing"] for row in json.loads(done.stdout)["results"]}
    assert missing == {"app": ["spline"], "prims": ["spline", "tables"]}


def test_robot_imports_what_the_site_lacks(tmp_path, out):
    app = pinned(tmp_path, "dependencies = [('Middle', '2.0'), ('zlib', '1.3.1')]", name="App")
    pinned(tmp_path, "dependencies = [('libogg', '1.3.6')]", name="Middle", version="2.0")
    pinned(tmp_path, name="Middle", version="3.0")
    done = run(app, "--out", out, "--rebase", "--robot", "--format", "json")
    assert done.exit_code == 0, done.stderr
    assert json.loads(done.stdout)["results"][0]["package"] == "app"
    assert modules(out) == ["libogg/1.3.6", "Middle/2.0", "App/1.0"]


def test_a_later_import_depends_on_an_earlier_one(tmp_path, out):
    assert run(pinned(tmp_path, name="netCDF"), "--out", out, "--rebase").exit_code == 0
    app = pinned(tmp_path, "dependencies = [('netCDF', '4.9')]", name="App")
    assert run(app, "--out", out, "--rebase", "--robot").exit_code == 0
    [build] = stackgen.load(out).resolve().builds_of("app")
    assert [link.build.module for link in build.links if link.build] == ["netCDF/1.0"]


def test_robot_without_rebase_follows_the_pins(tmp_path):
    more = """toolchain = {'name': 'GCC', 'version': '14.3.0'}
        dependencies = [('Core', '2.0'), ('Gone', '1')]""".replace("        ", "")
    app = easyconfig(tmp_path / "a/App", more, name="App")
    pinned(tmp_path, "builddependencies = []", name="Core", version="2.0")
    done = run(app, "--out", tmp_path / "out", "--robot")
    assert (done.exit_code, "Gone/1, needed by app" in done.stderr) == (1, True)
    planned = modules(tmp_path / "out")
    in_order = ["GCCcore/14.3.0", "Core/2.0-GCCcore-14.3.0", "GCC/14.3.0", "App/1.0-GCC-14.3.0"]
    assert [each for each in planned if each in in_order] == in_order


def test_files_that_differ_in_their_toolchain_make_one_build(tmp_path, out):
    pinned(tmp_path / "in")
    easyconfig(tmp_path / "in", "toolchain = {'name': 'GCC', 'version': '13.2.0'}", file="a.eb")
    older = "toolchain = {'name': 'GCC', 'version': '12.3.0'}\nconfigopts = '-DOLD=ON'"
    easyconfig(tmp_path / "in", older, file="b.eb")
    result = Imported(out, tmp_path / "in", rebase=True)
    assert [report.status for report in result.reports] == ["complete", "partial", "complete"]
    assert modules(out) == ["Prims/1.0"]


def test_an_easyblock_of_its_own_keeps_its_parameters(tmp_path, out):
    more = """easyblock = 'EB_Prims'
    dependencies = [('zlib', '1.3.1')]
    toolchainopts = {'pic': True}
    with_zlib = ['$EBROOTZLIB/lib']
    zlib_variable = 'EBROOTZLIB'"""
    result = Imported(out, pinned(tmp_path, more), rebase=True)
    parameters = easyconfig_parameters(result.stack.builds[0], result.stack.site)
    assert (parameters["easyblock"], parameters["toolchain"]) == ("EB_Prims", "SYSTEM")
    assert not parameters.keys() & {"builddependencies", "toolchainopts"}
    assert "-fPIC" in parameters["preconfigopts"]
    assert [note.reason for note in result.report.left_behind] == [
        "zlib_variable: the site's zlib does not set EBROOTZLIB",
    ]
    assert parameters["with_zlib"] == ["/usr/lib"]


@pytest.mark.parametrize("command", ["cd %(installdir)s/lib64/pkgconfig", "cp ../prims*/bin/a ."])
def test_a_step_that_relies_on_easybuilds_layout_is_not_portable(tmp_path, out, command):
    result = Imported(out, pinned(tmp_path, f"postinstallcmds = [{command!r}]"), rebase=True)
    [reason] = (note.reason for note in result.report.obstacles)
    assert "only" in reason
