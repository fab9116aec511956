// A device-wide reduce and inclusive scan, against the standard library's.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <vector>

#define CHECK(call)                                               \
  if (hipError_t error = (call); error != hipSuccess) {           \
    std::printf("%s: %s\n", #call, hipGetErrorString(error));     \
    return 1;                                                     \
  }

int main() {
  hipDeviceProp_t gpu;
  if (hipGetDeviceProperties(&gpu, 0) != hipSuccess) {
    std::puts("no device, skipped");
    return 77;
  }
  std::printf("device: %s\n", gpu.name);

  const size_t count = 100003, bytes = count * sizeof(int);
  std::vector<int> numbers(count), expected(count), scanned(count);
  for (size_t i = 0; i < count; i++) numbers[i] = static_cast<int>(i % 17) - 5;
  std::partial_sum(numbers.begin(), numbers.end(), expected.begin());

  int *in, *out, sum;
  CHECK(hipMalloc(&in, bytes));
  CHECK(hipMalloc(&out, bytes));
  CHECK(hipMemcpy(in, numbers.data(), bytes, hipMemcpyHostToDevice));

  // With no scratch space, a call only says how much it needs.
  const rocprim::plus<int> plus;
  size_t for_reduce = 0, for_scan = 0;
  void* scratch = nullptr;
  CHECK(rocprim::reduce(scratch, for_reduce, in, out, 0, count, plus));
  CHECK(rocprim::inclusive_scan(scratch, for_scan, in, out, count, plus));
  CHECK(hipMalloc(&scratch, std::max(for_reduce, for_scan)));

  CHECK(rocprim::reduce(scratch, for_reduce, in, out, 0, count, plus));
  CHECK(hipMemcpy(&sum, out, sizeof sum, hipMemcpyDeviceToHost));
  CHECK(rocprim::inclusive_scan(scratch, for_scan, in, out, count, plus));
  CHECK(hipMemcpy(scanned.data(), out, bytes, hipMemcpyDeviceToHost));

  std::printf("sum %d, expected %d; the scan is %s\n", sum, expected.back(),
              scanned == expected ? "right" : "wrong");
  if (sum != expected.back() || scanned != expected) return 1;
  std::puts("smoke ok");
}
