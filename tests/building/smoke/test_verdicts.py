"""Verdicts come from what a test was seen to do. These run on this machine, through Lmod."""

import subprocess

import pytest

from stackgen.building.smoke import SmokeCase, run_smoke, runner
from stackgen.install import run_stack
from stackgen.runtimes.gpus import GpuDevices, find_gpus
from tests.helpers.scripted import Scripted
from tests.helpers.tools import LMOD

pytestmark = pytest.mark.skipif(not LMOD.exists(), reason="Lmod is not installed")

# No GPU is needed to test the watching itself: this has the calls by which a driver is reached.
DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuCtxGetDevice(int *device) { *device = 0; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "Stand-in"); return 0; }
static int launch(long status) { return status; }
int cuLaunchKernel(long status) { return status; }
int cuGetProcAddress_v2(const char *name, void **found) { *found = launch; return 0; }
"""
LAUNCHER = """
#include <dlfcn.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*find)(const char *, void *) = dlsym(driver, "cuGetProcAddress_v2");
  int (*launch)(long);
  find("cuLaunchKernel", &launch);
  if (argc > 1) launch(atol(argv[1]));
}
"""


@pytest.fixture
def attempt(lab, tmp_path):
    lab.library("small")
    lab.site("small")
    installer = Scripted(lab.resolve(), tmp_path / "store", {"small": "echo 42 > answer"})
    (result,) = run_stack([installer])

    def attempt(**case):
        cases = [SmokeCase(name="case", **case)]
        return run_smoke(cases, result.installation, installer.runtime, installer.store)[0]

    return attempt


def project(code):
    lists = b"cmake_minimum_required(VERSION 3.16)\nproject(a C)\nadd_executable(a a.c)\n"
    return {"CMakeLists.txt": lists, "a.c": code.encode()}


def test_the_module_is_loaded_and_the_pattern_matches_by_line(attempt):
    result = attempt(run='echo first; cat "$ROOT/answer"; echo last', expect="^42$")
    assert (result.verdict, result.device) == ("ran-on-cpu", runner.processor())


@pytest.mark.parametrize(
    ("case", "detail"),
    [
        ({"run": "echo 41", "expect": "42"}, 'the output does not match "42"\n  | 41'),
        ({"run": "true 42", "expect": "42"}, "the output does not match"),
        ({"run": "echo 42; exit 3", "expect": "42"}, "exited with 3"),
        ({"run": "exit 77"}, "exited with 77"),
        ({"run": "sleep 1000", "timeout": 1}, "stopped after 1 s"),
        ({"files": project("#include <gone.h>")}, "fatal error: gone.h"),
    ],
)
def test_failures(attempt, case, detail):
    result = attempt(**case)
    assert result.verdict == "failed"
    assert detail in result.detail


@pytest.mark.skipif(bool(find_gpus()), reason="this machine has a GPU")
def test_without_its_device_a_test_is_only_compiled(attempt):
    result = attempt(files=project("int main() {}"), run="./a", device="hip")
    assert (result.verdict, result.detail) == ("compiled", "there is no AMD GPU")


@pytest.mark.parametrize(
    ("argument", "verdict"), [("0", "ran-on-gpu"), ("1", "ran-on-cpu"), ("", "ran-on-cpu")]
)
def test_only_a_launch_that_succeeds_counts(attempt, tmp_path, monkeypatch, argument, verdict):
    for code, flags in (DRIVER, ["-shared", "-fPIC", "-olibcuda.so.1"]), (LAUNCHER, ["-oa"]):
        argv = ["cc", "-xc", "-", *flags, "-ldl"]
        subprocess.run(argv, input=code, text=True, cwd=tmp_path, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setattr(runner, "find_gpus", lambda: GpuDevices(nvidia=(tmp_path,)))
    result = attempt(run=f"{tmp_path}/a {argument}; echo ran on the GPU", device="cuda")
    assert result.verdict == verdict
    assert (result.device == "Stand-in") == (verdict == "ran-on-gpu")


DIRECT = "int cuLaunchKernel(long); int main() { return cuLaunchKernel(0); }"
OPENER = """
#include <dlfcn.h>
int main() { return ((int (*)())dlsym(dlopen("libdirect.so", RTLD_NOW), "main"))(); }
"""


@pytest.mark.parametrize("program", ["direct", "opener"])
def test_a_launch_without_the_plt_is_seen(attempt, tmp_path, monkeypatch, program):
    direct = ["-fno-plt", "-fPIC", "-Wl,-z,now,-z,relro", "-L.", "-l:libcuda.so.1"]
    for code, flags in (
        (DRIVER, ["-shared", "-fPIC", "-olibcuda.so.1"]),
        (DIRECT, [*direct, "-odirect"]),
        (DIRECT, [*direct, "-shared", "-olibdirect.so"]),
        (OPENER, ["-oopener", "-ldl"]),
    ):
        subprocess.run(["cc", "-xc", "-", *flags], input=code, text=True, cwd=tmp_path, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setattr(runner, "find_gpus", lambda: GpuDevices(nvidia=(tmp_path,)))
    result = attempt(run=f"{tmp_path}/{program}", device="cuda")
    assert (result.verdict, result.device) == ("ran-on-gpu", "Stand-in")
