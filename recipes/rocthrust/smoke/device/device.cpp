// Reduce, scan and sort on the GPU, against the standard library.
#include <hip/hip_runtime.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/rocthrust_version.hpp>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

static_assert((ROCTHRUST_VERSION) == INSTALLED_VERSION, "these are another copy's headers");

// One item, and then either side of a warp of 32 and of 64, of a block, and many blocks.
constexpr int sizes[] = {1, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1025, 100003};

static bool holds(const thrust::device_vector<int>& items, const std::vector<int>& expected) {
  std::vector<int> copy(items.size());
  thrust::copy(items.begin(), items.end(), copy.begin());
  return copy == expected;
}

static int check(int count) {
  std::vector<int> numbers(count), sums(numbers.size());
  for (size_t i = 0; i < numbers.size(); i++) numbers[i] = static_cast<int>(i * 7919 % 1009) - 300;
  thrust::device_vector<int> items(numbers.begin(), numbers.end()), scanned(numbers.size());
  std::partial_sum(numbers.begin(), numbers.end(), sums.begin());
  std::sort(numbers.begin(), numbers.end());

  const bool reduced = thrust::reduce(items.begin(), items.end()) == sums.back();
  thrust::inclusive_scan(items.begin(), items.end(), scanned.begin());
  thrust::sort(items.begin(), items.end());

  const char* wrong = !reduced                ? "reduce"
                      : !holds(scanned, sums)  ? "scan"
                      : !holds(items, numbers) ? "sort"
                                               : nullptr;
  if (wrong) std::printf("%d items: %s gave a wrong answer\n", count, wrong);
  return wrong != nullptr;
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
