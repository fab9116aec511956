// A device-wide sum, against the standard library's.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <hipcub/device/device_reduce.hpp>
#include <hipcub/hipcub_version.hpp>
#include <numeric>
#include <vector>

static_assert((HIPCUB_VERSION) == INSTALLED_VERSION, "these are another copy's headers");

#define CHECK(call)                                               \
  if (hipError_t error = (call); error != hipSuccess) {           \
    std::printf("%s: %s\n", #call, hipGetErrorString(error));     \
    return 1;                                                     \
  }

// One item, and then either side of a warp of 32 and of 64, of a block, and many blocks.
constexpr int sizes[] = {1, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1025, 100003};

static int check(int count) {
  std::vector<int> numbers(count);
  for (int i = 0; i < count; i++) numbers[i] = i % 17 - 5;
  const int expected = std::accumulate(numbers.begin(), numbers.end(), 0);

  int *items, *total, sum;
  CHECK(hipMalloc(&items, count * sizeof(int)));
  CHECK(hipMalloc(&total, sizeof(int)));
  CHECK(hipMemcpy(items, numbers.data(), count * sizeof(int), hipMemcpyHostToDevice));

  void* scratch = nullptr;
  size_t needed = 0;
  CHECK(hipcub::DeviceReduce::Sum(scratch, needed, items, total, count));
  CHECK(hipMalloc(&scratch, needed));
  CHECK(hipcub::DeviceReduce::Sum(scratch, needed, items, total, count));
  CHECK(hipMemcpy(&sum, total, sizeof sum, hipMemcpyDeviceToHost));

  if (sum == expected) return 0;
  std::printf("%d items: the sum is %d, expected %d\n", count, sum, expected);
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
