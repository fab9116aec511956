import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stackgen import load
from stackgen.systems.drafting.cmake import read_cmake
from stackgen.systems.drafting.findings import DetectedProject
from stackgen.upkeep.drafting.naming import guess_name, guess_version
from stackgen.upkeep.drafting.tree import SourceTree
from tests.helpers.archives import WEB_PAGE, Executable, make_archive, sha256
from tests.helpers.projects import run
from tests.tools.test_upstream import record_installation

CMAKE = """\
cmake_minimum_required(VERSION 3.16...3.27)
PROJECT(prims VERSION 1.9 DESCRIPTION "Scan: 99% #1 {x}" LANGUAGES C Fortran)
# option(COMMENTED "no" ON)
#[[ option(BRACKETED "no" ON)
]]
option(BUILD_SHARED_LIBS "Shared (\\"so\\")" ON)
option(PRIMS_ENABLE_MPI
       "Use MPI")
option(PRIMS_BUILD_TESTS "Tests" ${PROJECT_IS_TOP_LEVEL})
option(WITH_TARGET "A reserved name" OFF)
option(USE_MPI "A second mpi" OFF)
option(COMPUTED "Left to CMake" ${SOMETHING})
set(PRIMS_PRECISION double CACHE STRING "Precision")
set_property(CACHE PRIMS_PRECISION PROPERTY STRINGS single double)
function(helper)
  option(INSIDE "no" ON)
endfunction()
if(WIN32)
  find_package(DirectX REQUIRED)
elseif(PRIMS_ENABLE_MPI AND NOT USE_MPI)
  find_package(MPI REQUIRED)
endif()
include(More)
add_subdirectory(src)
"""
FILES = {
    "CMakeLists.txt": CMAKE,
    "cmake/More.cmake": "find_package(OpenCL REQUIRED)\nfind_package(FFTW REQUIRED)\n"
    "find_package(Threads REQUIRED)\nfind_package(PNG)\ninclude(More)",
    "src/CMakeLists.txt": "install(FILES a/prims.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})",
    "README.md": "\ufeff# Prims\r\n[![ci](a.svg)](b)\r\n\r\n**Prims** scans, reduces and sorts "
    "[très](https://example.org) quickly\x1b.\r\n",
    "COPYING": "Permission is hereby granted, free of charge, to any person\nobtaining a copy",
}


@pytest.fixture
def new(workspace, server):
    """Drafts a recipe from some files, checks that it lints, and gives it with the output."""

    def new(files, *arguments, path="/prims-1.9.tar.gz", **options):
        url = server.serve(path, make_archive(files, **{"root": "prims-1.9", **options}))
        done = workspace.run("new", url, *arguments)
        assert done.exit_code == 0, done.output
        linted = workspace.run("lint", "--strict")
        assert linted.exit_code == 0, linted.output
        [package] = load(workspace.root).select()
        return package.recipe, done.output

    return new


def test_a_cmake_project(new, workspace, server, rows):
    recipe, said = new(FILES)
    assert (recipe.name, recipe.license, recipe.languages) == ("prims", "MIT", ("c", "fortran"))
    assert recipe.summary == "Scan: 99% #1 {x}"
    assert recipe.description.startswith("Prims scans, reduces and sorts très quickly")
    assert str(recipe.source.url[0].value) == server.url + "/prims-{version}.tar.gz"
    assert {name: variant.default for name, variant in recipe.variants.items()} == {
        "shared": True,
        **dict.fromkeys(("mpi", "tests", "with_target", "use_mpi"), False),
        "precision": ("double",),
    }
    assert recipe.variants["shared"].description == 'Shared ("so")'
    needs = [(str(each.spec), str(each.when)) for each in recipe.dependencies]
    assert needs == [("cmake@3.16:", ""), ("opencl", ""), ("mpi", "+mpi ~use_mpi")]
    assert [str(each.path) for each in recipe.sanity.files] == ["include/prims.h"]
    text = (workspace.root / "recipes/prims/recipe.yaml").read_text()
    assert "# - fftw" in text and "may need fftw" in said and "found: libpng" in text
    marked = {line.split(":")[0].strip() for line in text.splitlines() if "# guess" in line}
    assert {"name", "license", "languages", "url", "system", "1.9"} <= marked
    assert not marked & {"sha256", "content"}
    assert rows("verify")[1][0]["actual"] == sha256(make_archive(FILES, "prims-1.9"))
    server.serve("/prims-1.10.tar.gz", make_archive(FILES, "prims-1.10"))
    assert workspace.run("bump", "prims", "1.10").exit_code == 0


@pytest.mark.parametrize(
    ("files", "system", "expected"),
    [
        (
            {"configure": "", "Makefile.in": "", "a.f90": ""},
            "autotools",
            {"languages": ("fortran",)},
        ),
        ({"Makefile": "install:", "a.c": "", "b.cc": ""}, "make", {"languages": ("c", "cxx")}),
        ({"meson.build": "project('p', 'c', license: 'isc')"}, "meson", {"license": "ISC"}),
        ({"pyproject.toml": "[project]\ndescription = 'Hi'"}, "python", {"summary": "Hi"}),
        ({"pyproject.toml": "project = ["}, "python", {"languages": ()}),
        ({"PKG-INFO": "Summary: Hi\n", "CMakeLists.txt": ""}, "python", {"summary": "Hi"}),
        ({"include/p.h": "", "tests/Makefile": ""}, "copy", {"description": "prims"}),
        (
            {"CMakeLists.txt": "project(p)", "py/x/setup.py": ""},
            "cmake",
            {"languages": ("c", "cxx")},
        ),
        ({"CMakeLists.txt": "project(p NONE)", "a.c": ""}, "cmake", {"languages": ("c",)}),
        ({"lib/CMakeLists.txt": "project(p CXX)"}, "cmake", {"languages": ("cxx",)}),
    ],
)
def test_other_build_systems(new, files, system, expected):
    recipe, _ = new(files)
    assert recipe.build.system == system
    assert {key: getattr(recipe, key) for key in expected} == expected
    assert bool(recipe.source.subdir) == ("lib/CMakeLists.txt" in files)


def needs(recipe):
    return {(str(each.spec), str(each.when)) for each in recipe.dependencies}


def provide(workspace, *names):
    provided = {name: {"version": "99", "prefix": "/usr"} for name in names}
    workspace.site(text=f"provided: {provided}")


def test_a_meson_project(new, workspace):
    provide(workspace, "libogg", "zlib", "glib", "mpi")
    options = (
        "option('mpi', type: 'boolean', value: false, description: 'Use (it)')\n"
        "# option('no', type: 'boolean')\noption('x11', type : 'feature')\n"
        "option('s', type: 'string')"
    )
    build = (
        "project('p', 'cpp')\ndependency('ogg')\ndependency('glib-2.0', version: '>=2')\n"
        "if get_option('mpi')\n  dependency('mpi')\nendif\ndependency('zlib', required: false)"
    )
    recipe, _ = new({"meson.build": build, "meson.options": options})
    assert {name: each.default for name, each in recipe.variants.items()} == {
        "mpi": False,
        "x11": ("auto",),
    }
    assert needs(recipe) == {("libogg", ""), ("glib", ""), ("mpi", "+mpi")}


def test_an_autotools_project_passes_only_the_switches_that_differ(new, workspace):
    provide(workspace, "zlib", "libogg", "pkgconf", "bzip2")
    source = (
        "AC_ARG_ENABLE(debug, [AS_HELP_STRING([--enable-debug], [be slow])])\n"
        "AC_ARG_WITH(gui, [  --without-gui   leave it out])\n"
        "AC_CHECK_LIB([z], [deflate], [], [AC_MSG_ERROR([no, zlib])])\nAC_CHECK_LIB(bz2, f)\n"
        "PKG_CHECK_MODULES([OGG], [ogg >= 1.0])\n"
    )
    made = "bin_PROGRAMS = prims\nif GUI\nbin_PROGRAMS += gui\nendif"
    recipe, _ = new({"configure": "", "configure.ac": source, "Makefile.am": made, "a.c": ""})
    assert {spec for spec, _ in needs(recipe)} == {"zlib", "libogg", "pkgconf"}
    assert [str(each.path) for each in recipe.sanity.files] == ["bin/prims"]
    assert not workspace.resolve("prims").builds[-1].steps.arguments
    [build] = load(workspace.root).builds("prims +debug ~gui")
    assert [each.plain for each in build.steps.arguments] == ["--enable-debug", "--without-gui"]


def test_a_python_project_gets_its_back_end_and_its_requirements(new, workspace):
    provide(workspace, "python", "py-markupsafe", "py-flit-core")
    files = {
        "PKG-INFO": "Name: prims\nRequires-Dist: MarkupSafe>=2.0\n"
        "Requires-Dist: Babel; extra == 'i'",
        "pyproject.toml": '[build-system]\nrequires = ["flit_core<4"]\n'
        'build-backend = "flit_core.buildapi"',
        "src/prims/__init__.py": "",
    }
    recipe, _ = new(files)
    assert {spec for spec, _ in needs(recipe)} == {"python", "py-flit-core", "py-markupsafe@2.0:"}
    assert (recipe.build.backend, recipe.build.imports[0].value) == ("py-flit-core", "prims")


def test_a_perl_distribution(new, workspace):
    provide(workspace, "perl", "perl-try-tiny")
    meta = '{"name": "Prims", "prereqs": {"runtime": {"requires": {"Carp": 0, "Try::Tiny": 0}}}}'
    recipe, _ = new({"Makefile.PL": "", "META.json": meta, "lib/Prims.pm": ""})
    assert recipe.build.system == "perl" and ("perl-try-tiny", "") in needs(recipe)
    assert recipe.sanity.commands[0].run.plain == "perl -MPrims -e 1"


@pytest.mark.parametrize("files", [{"run.sh": ""}, {"Makefile": "all:", "a.c": ""}])
def test_a_draft_that_would_install_nothing_usable_cannot_be_built(workspace, server, files):
    workspace.run("new", server.serve("/prims-1.9.tar.gz", make_archive(files, "prims-1.9")))
    done = workspace.run("deploy", "prims", "--dry-run", "--prefix", workspace.root.parent / "tree")
    assert done.exit_code == 2 and "until this is settled" in done.output


def test_a_name_keeps_what_follows_the_projects_own():
    assert (
        guess_name("https://example.org/arpack-ng-3.9.1.tar.gz", "", "3.9.1", "arpack")
        == "arpack-ng"
    )


def test_sanity_writes_checks_from_an_installation(workspace, tmp_path):
    file = workspace.recipe(text="dependencies: [python]\nsanity:\n  files: bin/a  # ours\n")
    provide(workspace, "python")
    command = ("sanity", "prims", "--prefix", tree := tmp_path / "tree")
    assert "prims is not installed" in workspace.run(*command).output
    stack = workspace.resolve("prims")
    files = ["bin/a", "bin/b", "lib/libp.a", "lib/python3.11/site-packages/prims/__init__.py"]
    record_installation(tree, stack, stack.builds[-1], files)
    assert workspace.run(*command).exit_code == 0
    steps = workspace.resolve("prims").builds[-1].steps
    assert steps.sanity_files == (("bin/a",), ("bin/b",), ("lib/libp.so", "lib/libp.a"))
    assert "import prims" in steps.sanity_commands[0].plain and "# ours" in file.read_text()
    assert "has all the checks" in workspace.run(*command).output


def test_nothing_is_run_or_unpacked(new, tmp_path):
    ran = tmp_path / "ran"
    files = {
        "CMakeLists.txt": f"execute_process(COMMAND touch {ran})\nfile(WRITE {ran} x)",
        "configure": Executable(f"#!/bin/sh\ntouch {ran}"),
        "setup.py": f"open({str(ran)!r}, 'w')",
        f"{'../' * 30}{ran}": "",
    }
    new(files)
    assert not ran.exists()


def test_export_subst_and_empty_submodules_are_warned_of(new):
    modules = '[submodule "a"]\n\tpath = ext/cub\n\turl = x\n[submodule "b"]\n\tpath = ext/full\n'
    files = {".gitmodules": modules, "ext/full/a.h": "", "Makefile": "install:"}
    _, said = new(files | {".gitattributes": "_v.py export-subst\n", "p/_v.py": ""})
    assert "fills in p/_v.py" in said and "empty submodules: ext/cub;" in said


@pytest.mark.parametrize(
    ("path", "root", "name", "version"),
    [
        ("o/Prims/archive/refs/tags/v1.2.3.zip", "Prims-1.2.3", "Prims", "1.2.3"),
        ("o/P/archive/refs/tags/p-release-13-2-0.tar.gz", "P-p-release-13-2-0", "P", "13.2.0"),
        ("a/b/p/-/archive/v2.0rc1/p-v2.0rc1.tar.bz2", "p-v2.0rc1", "p", "2.0rc1"),
        ("rocm-6.4.3.tar.gz", "rocPRIM-rocm-6.4.3", "rocPRIM", "6.4.3"),
        ("boost_1_85_0.tar.bz2", "boost_1_85_0", "boost", "1.85.0"),
        ("hdf5-1.14.4-3.tar.gz", "hdf5-1.14.4-3", "hdf5", "1.14.4-3"),
        ("openssl-1.1.1w.tar.gz", "openssl-1.1.1w", "openssl", "1.1.1w"),
        ("netcdf-c-4.9.2-src.tar.xz/download", "netcdf-c-4.9.2", "netcdf-c", "4.9.2"),
        ("libx264_0.164.orig.tar.gz", "libx264-0.164", "libx264", "0.164"),
        ("tz-2024a.tar.gz", "tz-2024a", "tz", "2024a"),
        ("less-661.tar.gz", "less-661", "less", "661"),
        ("v4.0.00/kokkos.tar.gz", "kokkos", "kokkos", "4.0.00"),
        ("get?file=p-1.0.tgz", "p-1.0", "p", "1.0"),
        (f"c0/{'c05668c7' * 8}.tar.gz", "CLBlast-1.6.3", "CLBlast", "1.6.3"),
    ],
)
def test_names_and_versions(path, root, name, version):
    url = f"https://10.1.2.3:8080/{path}"
    assert guess_version(url, root) == version
    assert guess_name(url, root, version, "") == name


def test_what_cannot_be_guessed_is_asked_for(new, workspace, server):
    url = server.serve("/main.zip", make_archive(root="main", kind="zip"))
    done = workspace.run("new", url)
    assert done.exit_code == 2 and "--version" in done.stderr
    assert workspace.run("new", url, "--version", "1", "--name", "../up").exit_code == 2
    recipe, _ = new(FILES, "--name", "My_Lib++", "--version", "1.10", path="/main.tar.gz")
    assert (recipe.key, list(map(str, recipe.versions))) == ("my-libpp", ["1.10"])


def test_no_recipe_is_overwritten_and_no_page_is_drafted(workspace, server):
    file = workspace.recipe("prims")
    before = file.read_text()
    url = server.serve("/prims-1.9.tar.gz", make_archive())
    done = workspace.run("new", url)
    assert (done.exit_code, file.read_text()) == (2, before)
    assert "stackgen bump prims 1.9" in done.stderr
    assert workspace.run("new", url, "--dry-run").stdout.startswith("# Drafted")
    assert workspace.run("new", server.serve("/page-1.0", WEB_PAGE)).exit_code == 1
    assert workspace.run("new", server.url + "/gone-1.0.zip").exit_code == 1
    assert workspace.run("new", server.url + "/repo.git").exit_code == 2
    assert os.listdir(workspace.root / "recipes") == ["prims"]


def test_a_password_stays_out_of_the_recipe(workspace, server):
    url = server.serve("/prims-1.9.tar.gz", make_archive()).replace("//", "//me:hunter2@")
    done = workspace.run("new", url)
    assert ".netrc" in done.stderr
    assert "hunter2" not in done.output + (workspace.root / "recipes/prims/recipe.yaml").read_text()


def test_an_empty_folder_becomes_a_project_from_a_local_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my prims").mkdir()
    (tmp_path / "my prims/prims-1.0.tar.gz").write_bytes(make_archive())
    assert run("new", "my prims/prims-1.0.tar.gz").exit_code == 0
    assert load(tmp_path).own == ("prims",)
    assert run("verify", "prims", "--project", tmp_path).exit_code == 0


@given(st.lists(st.sampled_from([*CMAKE.split(), "(", ")", '"', "\n", "else()", "\\"])))
def test_any_jumble_of_cmake_is_read_without_a_crash(words):
    found = DetectedProject("cmake", "CMakeLists.txt")
    read_cmake(SourceTree("p", frozenset(), {"CMakeLists.txt": " ".join(words)}), found)
    assert all(name.isidentifier() for name in found.options)


def test_a_makefiles_own_name_for_the_prefix_is_set(new):
    recipe, _ = new({"Makefile": "INSTALL_TOP= /usr/local\nZLIB = /usr/local\ninstall:", "a.c": ""})
    assert [name.plain for name in recipe.build.options] == ["INSTALL_TOP"]


def test_what_setuptools_would_download_is_a_dependency(new):
    _, text = new({"setup.py": "setup(setup_requires=['pbr'])", "prims.py": ""})
    assert "py-pbr" in text
