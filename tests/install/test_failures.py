"""One stack with every kind of fault, built once by each real tool."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.helpers.containers import need_runtime
from tests.helpers.lab import Lab, cmake_project, verdicts
from tests.helpers.server import Server
from tests.helpers.tools import spack_roots, spack_version

pytestmark = pytest.mark.long

INSTALL_HEADER = "install(FILES ${PROJECT_BINARY_DIR}/tally.h DESTINATION include)"
DOWNLOAD = "include(FetchContent)\nFetchContent_Declare(more URL {})\nFetchContent_Populate(more)"
LEAK = """file(WRITE ${PROJECT_BINARY_DIR}/small.pc "Cflags: -I${PROJECT_BINARY_DIR}")
install(FILES ${PROJECT_BINARY_DIR}/small.pc DESTINATION lib/pkgconfig)"""
USER = """dependencies: [tally]
smoke:
  home: {run: cat "$TALLY_HOME/notes/state.txt", expect: ^patched$}
"""


def need_spack():
    roots = [root for root in spack_roots() if spack_version(root).startswith("1.")]
    if not (roots and (os.environ.get("SPACK_ROOT") or shutil.which("spack"))):
        pytest.skip("no Spack 1.x on PATH or at SPACK_ROOT")


@pytest.fixture(scope="module", params=["easybuild", "spack"])
def built(request, tmp_path_factory):
    need_runtime("bubblewrap")
    if request.param == "spack":
        need_spack()
    folder = tmp_path_factory.mktemp(request.param)
    lab = Lab(folder, folder / "the cáche")
    lab.tool = f"--tool={request.param}"
    lab.tally()
    lab.tally("wrong", source=("result + items[i]", "result - items[i]"))
    lab.tally("broken", source=("return result;", "return resolt;"))
    lab.library("headless", text="sanity: {files: [include/small.h, include/large.h]}")
    lab.library("leaky", cmake_project(LEAK))
    lab.library("user", text=USER)
    lab.library("stranded", text="dependencies: [wrong]")
    lab.tally(
        "unchecked",
        source=(INSTALL_HEADER, "install(DIRECTORY notes DESTINATION include)"),
        recipe=("include/tally.h", "share/tally/banner"),
    )
    with Server() as server:
        lab.library("greedy", cmake_project(DOWNLOAD.format(server.serve("/more.tar", b""))))
        lab.default_site(*sorted(path.name for path in (lab.root / "recipes").iterdir()))
        lab.rows = lab.results(lab.tool, "--junit", folder / "junit.xml", code=1)
    lab.requests, lab.junit = server.paths, ElementTree.parse(folder / "junit.xml")
    return lab


def test_sound_libraries_pass_beside_the_others(built):
    passed = {name for name, row in built.rows.items() if row["status"] == "passed"}
    assert passed == {"tally", "user"}
    assert verdicts(built.rows["tally"]) == {"sum": "ran-on-cpu"}
    assert verdicts(built.rows["user"]) == {"home": "ran-on-cpu"}
    assert built.junit.getroot().get("failures") == "6"


def test_require_gpu_is_not_met_by_tests_on_the_cpu(built):
    rows = built.results(built.tool, "--require-gpu", "tally", code=1)
    assert rows["tally"]["error"] == "--require-gpu, and no smoke test uses a GPU"


def test_a_wrong_answer_fails_and_skips_its_dependent(built):
    assert verdicts(built.rows["wrong"]) == {"sum": "failed"}
    assert "sum is -36" in built.rows["wrong"]["error"]
    assert built.rows["stranded"]["status"] == "skipped"


def test_a_missing_header_fails_the_sanity_check(built):
    assert "include/large.h" in built.rows["headless"]["error"]


def test_a_missing_header_that_no_sanity_path_names_fails_the_smoke_test(built):
    assert verdicts(built.rows["unchecked"]) == {"sum": "failed"}
    assert "tally.h: No such file" in built.rows["unchecked"]["error"]


def test_the_compilers_own_error_is_shown_and_logged(built):
    row, error = built.rows["broken"], r"tally\.c:\d+:\d+: error: .resolt. undeclared"
    assert re.search(error, row["error"])
    assert re.search(error, Path(row["log"]).read_text())


def test_a_build_path_in_a_pkg_config_file_fails(built):
    assert "lib/pkgconfig/small.pc:1: Cflags: -I/stackgen/work/" in built.rows["leaky"]["error"]


def test_a_download_reaches_no_server_and_points_at_a_dependency(built):
    assert built.requests == []
    assert "undeclared dependency" in built.rows["greedy"]["error"]


def test_what_passed_is_reused(built):
    rows = built.results("user", built.tool)
    assert {name: row["reused"] for name, row in rows.items()} == {"tally": True, "user": True}


def test_the_offered_shell_has_the_module_and_the_smoke_test(built):
    out, _ = built.say("wrong", built.tool, code=1)
    assert f"shell: stackgen build wrong {built.tool.replace('=', ' ')} --shell" in out
    typed = "cmake -S smoke/sum -B b && make -C b && b/smoke; exit 5\n"
    assert "sum is -36" in built.say("wrong", built.tool, "--shell", typed=typed, code=5)[0]


def test_the_shell_of_a_failed_build_has_its_folder(built):
    typed = "grep -rl --include=tally.c resolt .\n"
    assert "/tally.c" in built.say("broken", built.tool, "--shell", typed=typed)[0]


def test_cmake_4_and_an_old_project(lab):
    need_runtime("bubblewrap")
    programs = filter(None, (shutil.which("cmake", path=each) for each in os.get_exec_path()))
    said = {each: subprocess.check_output([each, "--version"], text=True) for each in programs}
    new = [(Path(each), text.split()[2]) for each, text in said.items() if " version 4." in text]
    if not new:
        pytest.skip("no CMake 4 on PATH")
    prefix, version = str(new[0][0].parent.parent), new[0][1]

    def with_cmake_4(site):
        site["container"]["mounts"] = [prefix]
        site["provided"]["cmake"] = {"version": version, "prefix": prefix}

    option = "CMAKE_POLICY_VERSION_MINIMUM: 3.5"
    old = cmake_project("", minimum="2.8")
    lab.library("old", old)
    lab.library("mended", old, f"build:\n  system: cmake\n  options: {{{option}}}\n")
    lab.default_site("old", "mended", change=with_cmake_4)
    rows = lab.results(code=1)
    assert "Compatibility with CMake < 3.5 has been removed" in rows["old"]["error"]
    assert option in rows["old"]["error"]
    assert rows["mended"]["status"] == "passed"
