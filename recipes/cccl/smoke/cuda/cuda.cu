// A sum by CUB and a sort by Thrust on the GPU, against the standard library's.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/version.h>

#include <algorithm>
#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <numeric>
#include <vector>

static_assert(THRUST_MAJOR_VERSION == RECIPE_MAJOR && THRUST_MINOR_VERSION == RECIPE_MINOR,
              "these headers are not those of the recipe's version");

// One item, and then either side of a warp, of a block, and many blocks.
constexpr int sizes[] = {1, 31, 32, 33, 255, 256, 257, 1023, 1025, 100003};

static int check(int count) {
  std::vector<int> numbers(count), sorted(count);
  for (int i = 0; i < count; i++) numbers[i] = i * 7919 % 1009 - 300;
  thrust::device_vector<int> items(numbers.begin(), numbers.end()), total(1);

  size_t needed = 0;
  cub::DeviceReduce::Sum(nullptr, needed, items.data().get(), total.data().get(), count);
  thrust::device_vector<char> scratch(needed);
  const cudaError_t error = cub::DeviceReduce::Sum(scratch.data().get(), needed, items.data().get(),
                                                   total.data().get(), count);
  const int sum = total[0], expected = std::accumulate(numbers.begin(), numbers.end(), 0);
  if (error != cudaSuccess || sum != expected) {
    std::printf("%d items: CUB's sum is %d, expected %d (%s)\n", count, sum, expected,
                cudaGetErrorString(error));
    return 1;
  }

  thrust::sort(items.begin(), items.end());
  thrust::copy(items.begin(), items.end(), sorted.begin());
  std::sort(numbers.begin(), numbers.end());
  if (sorted == numbers) return 0;
  std::printf("%d items: Thrust's sort is wrong\n", count);
  return 1;
}

int main() {
  cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) {
    std::puts("no device, skipped");
    return 77;
  }
  std::printf("device: %s\n", gpu.name);
  for (int count : sizes) {
    if (check(count)) return 1;
  }
  std::puts("smoke ok");
}
