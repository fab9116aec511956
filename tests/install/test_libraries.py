"""The shipped libraries, from their real archives, and a kernel on a real OpenCL platform."""

import os

import pytest

from stackgen.paths import shipped
from tests.helpers.containers import need_runtime
from tests.helpers.lab import verdicts

pytestmark = pytest.mark.long

LISTS = """cmake_minimum_required(VERSION 3.16)
project(smoke C)
add_executable(smoke smoke.c)
target_link_libraries(smoke OpenCL)
"""
KERNEL = """#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  const char *text = "kernel void idle(void) {}";
  const size_t one = 1;
  clGetPlatformIDs(1, &platform, 0);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
  cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
  cl_program program = clCreateProgramWithSource(context, 1, &text, 0, 0);
  clBuildProgram(program, 1, &device, "", 0, 0);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);
  cl_kernel kernel = clCreateKernel(program, "idle", 0);
  return clEnqueueNDRangeKernel(queue, kernel, 1, 0, &one, 0, 0, 0, 0) || clFinish(queue);
}
"""


@pytest.fixture(autouse=True)
def runtime():
    need_runtime("bubblewrap")


@pytest.mark.skipif(not os.environ.get("STACKGEN_MIRROR"), reason="needs STACKGEN_MIRROR")
@pytest.mark.longest
def test_rocprim_hipcub_kokkos_and_cccl(lab):
    site = shipped() / "site" / "default.yaml"
    rows = lab.results("hipcub", "kokkos", "cccl", "--site", site)
    assert {name: verdicts(row) for name, row in rows.items()} == {
        "rocprim": {"exchange": "compiled", "reduce_scan": "compiled"},
        "hipcub": {"reduce": "compiled"},
        "kokkos": {"count_even": "ran-on-cpu"},
        "cccl": {"openmp": "ran-on-cpu"},
    }


def test_opencl_on_a_cpu_is_not_taken_for_a_gpu(lab):
    lab.library("small", text="smoke:\n  idle: {cmake: smoke, run: ./smoke, device: opencl}")
    lab.write("recipes/small/smoke/CMakeLists.txt", LISTS)
    lab.write("recipes/small/smoke/smoke.c", KERNEL)
    lab.default_site("small")
    (test,) = lab.results()["small"]["smoke"]
    assert (test["verdict"], test["detail"]) == ("ran-on-cpu", "")
    assert test["device"].startswith("cpu-")  # PoCL's name for it
