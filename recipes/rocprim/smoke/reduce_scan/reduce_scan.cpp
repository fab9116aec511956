// A device-wide reduce and inclusive scan, against the standard library's.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/rocprim_version.hpp>
#include <vector>

static_assert((ROCPRIM_VERSION) == INSTALLED_VERSION, "these are another copy's headers");

#define CHECK(call)                                               \
  if (hipError_t error = (call); error != hipSuccess) {           \
    std::printf("%s: %s\n", #call, hipGetErrorString(error));     \
    return 1;                                                     \
  }

// One item, and then either side of a warp of 32 and of 64, of a block, and many blocks.
constexpr int sizes[] = {1, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1025, 100003};

static int check(size_t count) {
  const size_t bytes = count * sizeof(int);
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

  if (sum == expected.back() && scanned == expected) return 0;
  std::printf("%zu items: the sum is %d, expected %d; the scan is %s\n", count, sum,
              expected.back(), scanned == expected ? "right" : "wrong");
  return 1;
}

int main() {
  hipDeviceProp_t gpu;
  if (hipGetDeviceProperties(&gpu, 0) != hipSuccess) {
    std::puts("no device, skipped");
    return 77;
  }
  std::printf("device: %s\n", gpu.name);
  for (int count : sizes) {
    if (check(count)) return 1;
  }
  std::puts("smoke ok");
}
