"""What an easyconfig's steps, flags and parts become in a recipe."""

import pytest
import yaml

from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from tests.importing.samples import PATCH, Imported, easyconfig, sha

AUTOTOOLS = "easyblock = 'ConfigureMake'\n"
FOSS = "toolchain = {'name': 'foss', 'version': '2025b'}\n"
PYTHON = "dependencies = [('Python', '3.13.5')]\n"


@pytest.fixture
def convert(tmp_path):
    """Import one file for each text, as versions 1.0, 2.0 and so on, and give the recipe's keys."""

    def convert(*texts, name="Prims"):
        for number, text in enumerate(texts, 1):
            easyconfig(tmp_path / "in", text, name, f"{number}.0")
        convert.result = result = Imported(tmp_path / "out", tmp_path / "in")
        assert [
            report.obstacles + report.left_behind
            for report in result.reports
            if not report.portable
        ] == []
        return yaml.safe_load((result.project.folders[name.lower()] / "recipe.yaml").read_text())

    return convert


@pytest.mark.parametrize(
    ("archive", "start_dir", "subdir"),
    [
        ("Version_%(version)s.tar.gz", "prims-suite-Version_%(version)s", None),
        ("v%(version)s.tar.gz", "%(name)s-%(version)s", None),
        ("suite-%(version)s.tar.gz", "prims-%(version)s", "prims-{version}"),
    ],
)
def test_start_dir_may_name_the_top_folder(convert, archive, start_dir, subdir):
    recipe = convert(f"sources = [{archive!r}]\nstart_dir = {start_dir!r}")
    assert recipe["source"].get("subdir") == subdir


@pytest.mark.parametrize(
    ("more", "keys"),
    [
        (
            "toolchainopts = {'pic': True, 'cstd': 'c++17', 'extra_cflags': '-fcommon'}",
            {"flags": {"pic": True, "cxx_standard": "c++17", "c": ["-fcommon"]}},
        ),
        (AUTOTOOLS + "preconfigopts = 'autoreconf -fi && '", {"autoreconf": True}),
        (
            AUTOTOOLS + "preconfigopts = './autogen.sh && CFLAGS=\"$CFLAGS -O1\" '",
            {
                "env": {"CFLAGS": "{env.CFLAGS} -O1"},
                "steps": {"before_configure": ["./autogen.sh"]},
            },
        ),
        (
            AUTOTOOLS + "buildopts = '-f Makefile.gcc CC=\"$CC\" && strip prims'",
            {
                "arguments": {"build": ["-f", "Makefile.gcc", "CC={cc}"]},
                "steps": {"after_build": ["strip prims"]},
            },
        ),
        (
            AUTOTOOLS + "prebuildopts = 'cd src && '\nbuildopts = 'all'",
            {"steps": {"build": "cd src && make -j {jobs} all"}},
        ),
        (
            AUTOTOOLS + "configure_cmd = './Configure'\nprefix_opt = '-prefix '",
            {"steps": {"configure": "./Configure -prefix {prefix}"}},
        ),
        (
            "start_dir = 'src'\n"
            "postinstallcmds = ['cp %(builddir)s/prims-%(version)s/NEWS %(installdir)s']",
            {"steps": {"after_install": ["cd {build} && cp {source}/../NEWS {prefix}"]}},
        ),
        (
            "configopts = ['-DA=1 -DSHARED=ON', '-DA=1 -DSHARED=OFF']",
            {
                "options": {"A": "1"},
                "passes": [{"options": {"SHARED": on}} for on in (True, False)],
            },
        ),
        (
            "easyblock = 'MakeCp'\nfiles_to_copy = [(['prims', ('a.sh', 'a')], 'bin'), 'doc']",
            {
                "install_targets": [],
                "copy": [
                    {"paths": "prims", "to": "bin"},
                    {"paths": "a.sh", "to": "bin", "as": "a"},
                    {"paths": "doc"},
                ],
            },
        ),
        (
            "easyblock = 'MesonNinja'\nconfigopts = '--buildtype=release --default-library both'",
            {"options": {"default_library": "both"}},
        ),
        (
            FOSS + "configopts = '-DLA=\"$LIBLAPACK\" -DCC=$MPICC'",
            {"options": {"LA": "{lapack.libs} {blas.libs}", "CC": "{mpicc}"}},
        ),
        ("maxparallel = 1\nruntest = 'test'", {"parallel": False, "test_suite": "true"}),
    ],
)
def test_the_keys_of_a_build(convert, more, keys):
    build = convert(more)["build"]
    del build["system"]
    assert build == keys


def test_each_version_has_its_own_steps(convert):
    recipe = convert(
        "postinstallcmds = ['cd %(installdir)s && touch old']",
        FOSS + "toolchainopts = {'pic': True}",
    )
    assert recipe["build"]["flags"] == {"pic": {"value": True, "when": "@2.0:"}}
    assert recipe["build"]["steps"] == {
        "after_install": [{"run": "cd {prefix} && touch old", "when": "@:1.0"}]
    }
    old, new = (
        easyconfig_parameters(b, convert.result.stack.site) for b in convert.result.stack.builds
    )
    assert (old["postinstallcmds"], "toolchainopts" in old) == (
        ["cd %(installdir)s && touch old"],
        False,
    )
    assert (new["toolchainopts"], "postinstallcmds" in new) == ({"pic": True}, False)


def bundle(*extensions):
    rows = "".join(
        f"({name!r}, {version!r}, {{'checksums': [{sha(name + version)!r}], {more}}}),"
        for name, version, more in extensions
    )
    head = "easyblock = 'PythonBundle'\ndel sources, source_urls, checksums\n"
    return f"{head}{PYTHON}exts_list = [{rows}]"


def test_a_bundle_is_its_last_extension_after_the_others(convert):
    wheel = "'source_tmpl': SOURCE_PY3_WHL, 'modulename': 'tiny.core'"
    recipe = convert(
        bundle(("tiny", "0.1.0", wheel), ("Prims", "1.0", "")),
        bundle(("extra-part", "5.0", ""), ("tiny", "0.2.0", ""), ("Prims", "2.0", "")),
    )
    assert recipe["source"]["url"].endswith("/P/Prims/Prims-{version}.tar.gz")
    assert list(recipe["components"]) == ["extra-part", "tiny"]
    new, old = recipe["components"]["tiny"]
    assert (new["when"], new["version"], new["first"]) == ("@2.0:", "0.2.0", True)
    assert old["url"].endswith("/packages/py3/t/tiny/tiny-{version}-py3-none-any.whl")
    assert (old["imports"], recipe["components"]["extra-part"]["imports"]) == (
        ["tiny.core"],
        ["extra_part"],
    )
    parameters = easyconfig_parameters(convert.result.stack.builds[0], convert.result.stack.site)
    assert (parameters["easyblock"], len(parameters["exts_list"])) == ("PythonBundle", 2)
    assert not parameters.keys() & {"sources", "install_cmd", "sanity_check_commands"}


def test_a_bundle_of_other_things_has_no_source(convert):
    recipe = convert(bundle(("one", "0.1.0", ""), ("two", "0.2.0", "")))
    assert ("source" not in recipe, list(recipe["components"])) == (True, ["one", "two"])


def test_a_ready_program(convert):
    recipe = convert(
        """easyblock = 'Binary'
sources = [{'download_filename': 'prims-linux', 'filename': 'prims'}]
postinstallcmds = ['chmod +x %(installdir)s/prims']"""
    )
    assert recipe["build"] == {
        "system": "copy",
        "steps": {
            "before_configure": ["mv prims-linux prims"],
            "after_install": ["chmod +x {prefix}/prims"],
        },
    }
    assert recipe["module"]["paths"] == {"PATH": ["."]}


def test_patches_with_their_levels_and_variables(convert, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/git.patch").write_text(PATCH)
    odd = "--- src/Makefile.orig\n+++ src/Makefile\n@@ -1 +1 @@\n-Z = /usr\n+Z = $(EBROOTZLIB)\n"
    (tmp_path / "in/odd.patch").write_text(odd)
    (tmp_path / "in/make.inc").write_text("CC = cc\n")
    recipe = convert("patches = ['git.patch', 'odd.patch', ('git.patch', 2), ('make.inc', 'src')]")
    assert recipe["patches"] == [
        "git.patch",
        {"file": "odd.patch", "guess_level": True},
        {"file": "git.patch", "level": 2},
    ]
    assert recipe["build"]["files"] == [{"file": "make.inc", "to": "src"}]
    assert (recipe["build"]["env"], recipe["dependencies"]) == (
        {"EBROOTZLIB": "{zlib.prefix}"},
        ["zlib"],
    )


@pytest.mark.parametrize(
    ("name", "more", "libraries"),
    [
        ("zlib", "", []),
        ("Prims", "", []),
        ("Prims", "toolchainopts = {'usempi': True}", ["mpi"]),
        ("Prims", "configopts = '-DUSE_BLAS=ON'", ["blas"]),
        # EasyBuild never builds this one without MPI.
        ("HPCG", "", ["mpi"]),
    ],
)
def test_only_the_libraries_that_are_used_come_from_the_toolchain(convert, name, more, libraries):
    recipe = convert(FOSS + more, name=name)
    assert recipe.get("dependencies", [])[: len(libraries) or None] == libraries
