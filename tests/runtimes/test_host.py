"""What builds and smoke tests see on this machine."""

import fcntl
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from stackgen.building.smoke import SmokeCase, run_smoke
from stackgen.install import open_runtime, run_stack
from stackgen.runtimes import host
from stackgen.runtimes.command import RuntimeCommand
from stackgen.support.locks import acquire
from tests.helpers.scripted import Scripted
from tests.helpers.tools import LMOD

pytestmark = pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")
needs_namespaces = pytest.mark.skipif(
    not open_runtime("host").can_isolate(RuntimeCommand(["true"], confined=True)),
    reason="namespaces are not allowed here",
)
needs_zlib = pytest.mark.skipif(
    not Path("/usr/include/zlib.h").exists(), reason="zlib's header is not installed"
)


@pytest.fixture
def build(lab, tmp_path):
    def build(script, site="", name="small", recipe=""):
        lab.library(name, text=recipe)
        lab.site(name, text=site)
        build.installer = Scripted(lab.resolve(), tmp_path / "store", {name: script})
        return run_stack([build.installer])[0]

    return build


def smoke(build, result, **case):
    installer, cases = build.installer, [SmokeCase(name="case", **case)]
    return run_smoke(cases, result.installation, installer.runtime, installer.store)[0]


def test_only_the_variables_that_the_site_names_are_passed_on(build, monkeypatch):
    for name in ("CMAKE_PREFIX_PATH", "PYTHONPATH", "CFLAGS", "LOADEDMODULES", "LM_LICENSE_FILE"):
        monkeypatch.setenv(name, "of the admin")
    monkeypatch.setenv("PATH", "/of the admin", prepend=":")
    recipe = "smoke: {env: {run: 'env | grep -c \"of the admin\"', expect: '^1$'}}"
    result = build("env > seen", "pass_env: [LM_LICENSE_FILE]", recipe=recipe)
    seen = (result.installation.prefix / "seen").read_text().splitlines()
    assert [line for line in seen if "of the admin" in line] == ["LM_LICENSE_FILE=of the admin"]
    assert [test.verdict for test in result.smoke] == ["ran-on-cpu"]


@pytest.fixture
def download():
    """A shell command that reaches a server of the test's."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"


@needs_namespaces
def test_a_build_has_no_network_unless_the_site_allows_it(build, download):
    assert "points to an undeclared dependency" in build(download).error
    assert build("true").installation.network is False
    assert build(download, "deploy: {network: [small]}").installation.network is True


def test_without_namespaces_only_what_may_use_the_network_is_built(build, download, monkeypatch):
    monkeypatch.setattr(host, "_can_enter", lambda group, offline, confined: False)
    refused = build(download)
    assert (refused.status, refused.installation) == ("skipped", None)
    assert "name small in the site's deploy.network" in refused.error
    assert build(download, "deploy: {network: [small]}").installation.network is True


def test_a_script_dies_of_a_closed_pipe_as_in_any_shell():
    script = "yes | true; echo ${PIPESTATUS[0]}"
    assert open_runtime("host").capture(RuntimeCommand(["bash", "-c", script])) == (0, "141\n")


ZLIB = """
mkdir -p $INCLUDE $LIB
cp /usr/include/zlib.h /usr/include/zconf.h $INCLUDE
cp -L $(cc -print-file-name=libz.so) $LIB/libz.so.1 && ln -s libz.so.1 $LIB/libz.so
"""
USER = "#include <zlib.h>\nint main(void) { return !zlibVersion(); }\n"
PROJECT = {
    "CMakeLists.txt": b"cmake_minimum_required(VERSION 3.16)\nproject(a C)\n"
    b"add_executable(a a.c)\ntarget_link_libraries(a z)\n",
    "a.c": USER.encode(),
}
BY_HAND = f"echo '{USER}' > a.c && cc a.c -lz -o a && ./a"


@needs_zlib
@pytest.mark.parametrize("case", [{"files": PROJECT}, {"run": BY_HAND}], ids=["cmake", "by-hand"])
@pytest.mark.parametrize(
    ("folders", "other"),
    [
        ("INCLUDE=include LIB=lib", ""),
        ("INCLUDE=inc LIB=lib", "/usr/include/zlib.h"),
        ("INCLUDE=include LIB=libs", "/libz.so.1"),
    ],
)
def test_a_copy_in_usr_is_no_pass(build, case, folders, other):
    result = smoke(build, build(folders + ZLIB, name="zlib"), **case)
    assert (result.verdict == "failed") == bool(other), result.detail
    assert other in result.detail


def test_a_header_deep_in_the_installation_does_not_stand_for_the_systems(build):
    installed = build("mkdir -p include/std/include; touch include/std/include/math.h")
    run = "echo '#include <math.h>' > a.c && cc -c a.c && echo done"
    assert smoke(build, installed, run=run, expect="done").verdict == "ran-on-cpu"


@pytest.mark.parametrize(("folder", "verdict"), [("bin", "ran-on-cpu"), ("sbin", "failed")])
def test_nor_is_the_systems_program(build, folder, verdict):
    installed = build(f"mkdir {folder}; cp /usr/bin/sort {folder}")
    result = smoke(build, installed, run="echo 1 | sort", expect="1")
    assert result.verdict == verdict
    assert ("another copy" in result.detail) == (verdict == "failed")


@pytest.mark.skipif(
    not Path("/usr/lib/python3/dist-packages/setuptools").exists(), reason="no python3-setuptools"
)
def test_nor_is_the_systems_python_package(build):
    folder = "lib/python3/site-packages"
    installed = build(f"mkdir -p {folder}; touch {folder}/setuptools.py")
    result = smoke(build, installed, run="python3 -c 'import setuptools'")
    assert "/usr/lib/python3/dist-packages/setuptools" in result.detail


RANKS = """
program ranks
  use mpi
  integer :: error, total
  call mpi_init(error)
  call mpi_allreduce(1, total, 1, mpi_integer, mpi_sum, mpi_comm_world, error)
  print '(a, i0)', 'ranks: ', total
  call mpi_finalize(error)
end program
"""


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("mpifort", path="/usr/bin"), reason="no Fortran MPI")
def test_a_fortran_test_on_three_ranks(build):
    lists = b"""cmake_minimum_required(VERSION 3.16)
        project(a Fortran)
        find_package(MPI REQUIRED)
        add_executable(a a.f90)
        target_link_libraries(a MPI::MPI_Fortran)"""
    files = {"CMakeLists.txt": lists, "a.f90": RANKS.encode()}
    result = smoke(build, build("true"), files=files, run="./a", expect="^ranks: 3$", ranks=3)
    assert result.verdict == "ran-on-cpu", result.detail


def test_a_lock_holds_against_both_kinds(tmp_path):
    file = tmp_path / "lock"
    attempt = f"import fcntl; fcntl.%s(open({str(file)!r}, 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    with file.open("a") as held, file.open("a") as other:
        assert acquire(held)
        assert not acquire(other, wait=False)
        for kind in ("lockf", "flock"):
            refusal = subprocess.run([sys.executable, "-c", attempt % kind], capture_output=True)
            assert b"BlockingIOError" in refusal.stderr
    # What another node of GPFS sees is the fcntl lock alone.
    with file.open("a") as held, file.open("a") as other:
        fcntl.lockf(held, fcntl.LOCK_EX)
        assert not acquire(other, wait=False)
