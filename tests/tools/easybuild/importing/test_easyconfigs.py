import pytest

from stackgen.importing import UNSET, list_sources
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from tests.importing.samples import PATCH, Imported, easyconfig, sha


@pytest.fixture
def imported(tmp_path):
    return lambda **options: Imported(tmp_path / "out", tmp_path / "in", **options)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "in"


def parameters(result, index=0):
    return easyconfig_parameters(result.stack.builds[index], result.stack.site)


@pytest.mark.parametrize("cuda", ["imported", "provided"])
def test_a_file_that_needs_cuda_and_has_no_suffix_keeps_its_name(folder, imported, tmp_path, cuda):
    easyconfig(folder, "dependencies = [('CUDA', '11.7.0')]")
    if cuda == "imported":
        easyconfig(folder, name="CUDA", version="11.7.0")
    else:
        (site := tmp_path / "out/site/default.yaml").parent.mkdir(parents=True)
        site.write_text(
            "format: 1\nprovided:\n  cuda: {version: 11.7.0, prefix: /opt}\nbuilds: []\n"
        )
    assert "Prims/1.0" in [build.module for build in imported().stack.builds]


def test_a_build_system_is_not_portable_where_spack_would_build_it_with_itself(folder, imported):
    easyconfig(folder, "easyblock = 'ConfigureMake'", name="make")
    result = imported()
    assert (result.report.lossless, result.report.portable) == (True, False)
    assert "spack" in result.recipe.skipped


def test_options_reach_the_neutral_model_and_spack(folder, imported):
    easyconfig(
        folder,
        """
        toolchain = {'name': 'GCC', 'version': '14.3.0'}
        versionsuffix = '-Python-%(pyshortver)s'
        builddependencies = [('CMake', '3.31.3'), ('binutils', '2.44')]
        dependencies = [('zlib', '1.3.1'), ('Python', '3.13.1'), ('netCDF', '4.9.2', '', SYSTEM)]
        configopts = '-DZLIB_ROOT=$EBROOTZLIB '
        configopts += '''-DNOTE="two words" -DDATA=%(installdir)s/share'''
        """,
    )
    result = imported()
    options = {
        str(name): str(cases[0].value) for name, cases in result.recipe.build.options.items()
    }
    assert options == {"ZLIB_ROOT": "{zlib.prefix}", "NOTE": "two words", "DATA": "{prefix}/share"}
    assert (result.report.lossless, result.report.portable) == (True, True)
    assert result.stack.builds[0].module == "Prims/1.0-GCC-14.3.0-Python-3.13"
    assert ("netCDF", "4.9.2", "", "SYSTEM") in parameters(result)["dependencies"]
    assert not result.stack.builds[0].request.easybuild.parameters
    assert not result.recipe.easybuild.parameters
    code = result.text("prims/package.py")
    assert 'self.define("ZLIB_ROOT", self.spec["zlib"].prefix)' in code
    assert 'depends_on("netcdf-c")' in code


def test_several_files_make_one_recipe_without_variants(folder, imported):
    easyconfig(folder, "configopts = '-DOLD=ON'", version="1.9")
    easyconfig(folder, "patches = ['fix.patch']", version="1.10")
    easyconfig(
        folder, "versionsuffix = '-big'\nconfigopts = '-DBIG=ON'", version="1.10", file="b.eb"
    )
    (folder / "fix.patch").write_text(PATCH)
    result = imported()
    recipe = result.recipe
    assert [str(version) for version in recipe.versions] == ["1.10", "1.9"]
    assert str(recipe.source.url[0].value) == "https://example.org/releases/prims-{version}.tar.gz"
    assert not recipe.variants
    by_module = {b.module: parameters(result, n) for n, b in enumerate(result.stack.builds)}
    assert {module: (p.get("configopts"), p.get("patches")) for module, p in by_module.items()} == {
        "Prims/1.9": ("-DOLD=ON", None),
        "Prims/1.10": (None, ["fix.patch"]),
        "Prims/1.10-big": ("-DBIG=ON", None),
    }
    assert {r.path.name: r.portable for r in result.reports}["b.eb"] is False
    assert result.text("prims/fix.patch") == result.text("Prims/fix.patch") == PATCH


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ("easyblock = 'Cargo'", "the easyblock Cargo"),
        ("buildininstalldir = True", "buildininstalldir"),
        ("configopts = '-DA=%(arch)s'", "only EasyBuild knows %(arch)s"),
        ("configopts = '-DA=$MKLROOT'", "Spack does not set $MKLROOT"),
        ("configopts = '-DA=\"$LIBBLAS\"'", "blas, which the toolchain system lacks"),
        ("prebuildopts = 'cp %(builddir)s/data/x . && '", "the folder %(builddir)s/data"),
        ("preconfigopts = 'git submodule update && '", "it runs git"),
        ("postinstallcmds = ['echo \\'$EBROOTPRIMS\\' > run.sh']", "$EBROOTPRIMS"),
        ("dependencies = [('Python', '2.7.18')]", "Python 2"),
        ("exts_defaultclass = 'PythonPackage'\nexts_list = [('numpy', '2.0')]", "own easyblock"),
        ("dependencies = [('SiteSolver', '1')]", "name for SiteSolver"),
        ("dependencies = [('rocm/6.0.3', EXTERNAL_MODULE)]", "external module"),
        ("toolchainopts = {'loose': True}", "toolchainopts"),
        ("toolchain = {'name': 'siteGNU', 'version': '24'}", "what siteGNU brings"),
        ("sources += ['data.tar.gz']", "unpack"),
    ],
)
def test_what_spack_would_build_differently_is_skipped_for_it(folder, imported, more, reason):
    easyconfig(folder, more)
    result = imported()
    assert (result.report.status, result.report.portable) == ("complete", False)
    assert reason in result.report.obstacles[0].reason
    assert reason in result.recipe.skipped["spack"]
    assert result.has(".eb")
    assert not result.has("package.py")


def test_spack_refuses_the_one_version_that_is_not_portable(folder, imported):
    easyconfig(folder, version="1.0")
    easyconfig(folder, "dependencies = [('SiteSolver', '1')]", version="2.0")
    result = imported()
    code = result.text("package.py")
    assert 'conflicts("@2.0:"' in code
    assert 'depends_on("sitesolver' not in code
    assert [str(build.version) for build in result.stack.for_tool("spack")] == ["1.0"]


def test_a_site_extends_the_table_of_names(folder, imported, tmp_path):
    easyconfig(folder, "dependencies = [('SiteSolver', '1'), ('PLY', '3.11')]")
    (tmp_path / "n.yaml").write_text("format: 1\npackages: {SiteSolver: site-solver}\n")
    code = imported(names=[tmp_path / "n.yaml"]).text("package.py")
    assert 'depends_on("site-solver")' in code
    assert 'depends_on("py-ply"' in code


def test_a_dependency_that_is_imported_too_needs_no_entry(folder, imported):
    easyconfig(folder, "dependencies = [('Zcore', '1.0')]", name="App")
    easyconfig(folder, "easyblock = 'PythonPackage'", name="Zcore")
    assert 'depends_on("py-zcore"' in imported().text("app/package.py")


def test_what_cannot_be_evaluated_is_reported_by_line(folder, imported, tmp_path):
    easyconfig(
        folder,
        """
        import subprocess
        configopts = '-DA=1'
        configopts += subprocess.check_output(['hostname'])
        patches = ['gone.patch']
        """,
    )
    result = imported()
    assert (result.report.status, result.report.portable) == ("partial", False)
    assert [note.line for note in result.report.left_behind] == [12, 13]
    assert not (result.has("package.py") or result.has(".eb"))
    assert result.recipe.unsettled[0].line.startswith("Prims-1.0.eb:12")


def test_variables_come_from_the_caller_and_are_recorded(folder, imported):
    easyconfig(folder, "import os\ntoolchain = {'name': 'GCC', 'version': os.getenv('STACK')}")
    assert "--env STACK=VALUE" in str(imported().report.error)
    result = imported(variables={"STACK": "14.3.0"})
    assert result.report.environment == {"STACK": "14.3.0"}
    assert result.has("Prims-1.0-GCC-14.3.0.eb")


def test_a_dependency_whose_version_is_not_set_is_left_behind(folder, imported):
    easyconfig(folder, "import os\ndependencies = [('zlib', os.getenv('ZLIB'))]")
    [note] = imported(variables={"ZLIB": UNSET}).report.left_behind
    assert (note.line, note.reason) == (11, "ZLIB is not set; give it with --env ZLIB=VALUE")


def test_odd_names_and_versions_keep_their_modules(folder, imported):
    for name, version in (
        ("GTK+", "1.0+r12"),
        ("magma", "1.0"),
        ("MAGMA", "1.0"),
        ("MAGMA", "1.00"),
    ):
        easyconfig(folder, name=name, version=version)
    result = imported()
    modules = {build.module for build in result.stack.builds}
    assert modules == {"GTK+/1.0+r12", "magma/1.0", "MAGMA/1.0", "MAGMA/1.00"}


def test_a_copy_is_no_second_build_but_a_rival_fails(folder, imported):
    easyconfig(folder, file="a.eb")
    easyconfig(folder, file="b.eb")
    easyconfig(folder, "maxparallel = 2", file="c.eb")
    result = imported()
    assert [report.status for report in result.reports] == ["complete", "complete", "failed"]
    assert len(result.stack.builds) == 1


def test_a_patch_outside_the_tree_is_not_copied(folder, imported, tmp_path):
    easyconfig(folder, "patches = ['../private.patch']")
    (tmp_path / "private.patch").write_text(PATCH)
    assert imported().report.status == "partial"
    assert not list((tmp_path / "out").rglob("*.patch"))


def test_a_file_as_windows_saves_it_gives_the_same_recipe(folder, tmp_path):
    path = easyconfig(folder, 'description = """Café\n  99% of %%(name)s"""')
    plain = Imported(tmp_path / "a", path)
    text = path.read_text().replace(sha("1.0"), sha("1.0").upper())
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert Imported(tmp_path / "b", path).files == plain.files
    assert plain.recipe.description == "Café\n99% of %(name)s"


def test_the_file_that_easybuild_would_find_wins_its_module(folder, imported):
    easyconfig(folder / "__archive__", "maxparallel = 2")
    easyconfig(folder, "maxparallel = 3", file="Prims-1.0-old.eb")
    live = easyconfig(folder / "p")
    assert [report.path for report in imported().reports if report.package] == [live]


def test_a_version_may_be_a_template(folder, imported):
    more = "toolchain = {'name': 'cpeGNU', 'version': '24.03'}\nversion = '%(toolchain_version)s'"
    easyconfig(folder, more)
    assert imported().has("Prims-24.03-cpeGNU-24.03.eb")


def test_a_patch_is_found_by_its_checksum_beside_another_version(folder, imported):
    more = f"patches = ['fix.patch']\nchecksums += ['{sha(PATCH)}']"
    easyconfig(folder / "retired", more)
    for name, version, content in (("a", "2.0", "another"), ("b", "3.0", PATCH)):
        (easyconfig(folder / name, version=version).parent / "fix.patch").write_text(content)
    assert imported().text("Prims/fix.patch") == PATCH


def test_versions_compare_in_easybuilds_order(folder, imported):
    easyconfig(
        folder,
        """
        from distutils.version import LooseVersion as local_Version
        if local_Version('23.10') > local_Version('23.9') >= '23.9':
            dependencies = [('zlib', '1.3', None, True)]
        """,
    )
    result = imported()
    assert result.report.lossless
    assert parameters(result)["dependencies"] == [("zlib", "1.3", None, True)]


@pytest.mark.parametrize("checksums", [[], [sha("1.0")], [{"prims-1.0.tar.gz": sha("1.0")}]])
def test_no_checksum_is_added(folder, imported, checksums):
    easyconfig(folder, f"patches = ['fix.patch']\nchecksums = {checksums}")
    (folder / "fix.patch").write_text(PATCH)
    result = imported()
    assert parameters(result)["checksums"] == checksums
    assert list_sources([folder]).sources[0].checksums == rendered_checksums(result, folder)


def rendered_checksums(result, folder):
    (folder / "rendered.eb").write_text(result.text(".eb"))
    return list_sources([folder / "rendered.eb"]).sources[0].checksums


def test_checksums_beside_the_file_are_used_and_kept(folder, imported):
    easyconfig(folder, "del checksums")
    (folder / "checksums.json").write_text(f'{{"prims-1.0.tar.gz": "{sha("j")}"}}')
    result = imported()
    assert sha("j") in result.text("package.py")
    assert sha("j") in result.text("Prims/checksums.json")


def test_the_checksums_of_other_machines_are_kept(folder, imported):
    checksums = [{f"prims-%(version)s.{arch}.tar.gz": sha(arch) for arch in ("x86_64", "aarch64")}]
    easyconfig(folder, f"sources = ['prims-1.0.' + ARCH + '.tar.gz']\nchecksums = {checksums}")
    result = imported(variables={"ARCH": "x86_64"})
    assert parameters(result)["checksums"] == checksums
    assert (result.report.lossless, result.report.environment) == (True, {"ARCH": "x86_64"})


@pytest.mark.parametrize(
    ("typed", "place", "kept"),
    [
        ("%(name)s-%(version)s.patch", "p/Prims/Prims-1.0.patch", "Prims-1.0.patch"),
        ("%(arch)s.patch", "p/Prims/aarch64.patch", "aarch64.patch"),
        ("./fix.patch", "p/Prims/fix.patch", "fix.patch"),
        ("../BLIS/fix.patch", "p/BLIS/fix.patch", "fix.patch"),
        ("../../b/BLIS/fix.patch", "b/BLIS/fix.patch", "fix.patch"),
    ],
)
def test_a_patch_is_found_as_easybuild_finds_it(folder, imported, typed, place, kept):
    easyconfig(folder / "p/Prims", f"patches = [{typed!r}]")
    (folder / place).parent.mkdir(parents=True, exist_ok=True)
    (folder / place).write_text(PATCH)
    result = imported()
    assert (result.report.lossless, result.text(f"Prims/{kept}")) == (True, PATCH)
    assert parameters(result)["patches"][0] in (typed.replace("../", "?"), kept)


def test_a_patch_with_a_template_that_has_no_value_is_reported(folder, imported):
    easyconfig(folder, "patches = ['%(pyver)s.patch']")
    assert "%(pyver)s.patch was not found" in imported().report.left_behind[0].reason


@pytest.mark.parametrize("name", ["description", "configopts", "preconfigopts", "versionsuffix"])
def test_a_file_that_joins_400_strings(folder, imported, name):
    easyconfig(folder, f"{name} = " + " + ".join(["''"] * 399 + ["'-a'"]))
    assert imported().report.lossless


def test_a_file_that_is_nested_past_the_limit_fails_with_its_line(folder, imported):
    easyconfig(folder, "usage = 'a'" + ".strip()" * 600)
    error = imported().report.error
    assert (error.line, error.message) == (10, "it is nested too deeply")
