// A sort by Thrust and a sum by CUB on the GPU, on a permutation whose answers are known.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/sort.h>
#include <thrust/version.h>

#include <cstdio>
#include <cub/device/device_reduce.cuh>

static_assert(THRUST_MAJOR_VERSION == FOUND_MAJOR && THRUST_MINOR_VERSION == FOUND_MINOR,
              "these headers are not those of the CCCL that CMake found");

int main() {
  cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) {
    std::puts("no device, skipped");
    return 77;
  }
  std::printf("device: %s\n", gpu.name);

  const int count = 40009;  // a prime, so that multiplying by 101 permutes 0 .. count - 1
  thrust::host_vector<int> numbers(count);
  for (int i = 0; i < count; i++) numbers[i] = i * 101 % count;
  thrust::device_vector<int> items = numbers, total(1);

  size_t needed = 0;
  cub::DeviceReduce::Sum(nullptr, needed, items.data().get(), total.data().get(), count);
  thrust::device_vector<char> scratch(needed);
  const cudaError_t error = cub::DeviceReduce::Sum(scratch.data().get(), needed, items.data().get(),
                                                   total.data().get(), count);
  const int sum = total[0], expected = count / 2 * count;
  if (error != cudaSuccess || sum != expected) {
    std::printf("CUB's sum is %d, expected %d (%s)\n", sum, expected, cudaGetErrorString(error));
    return 1;
  }

  thrust::sort(items.begin(), items.end());
  numbers = items;
  for (int i = 0; i < count; i++) {
    if (numbers[i] != i) {
      std::printf("Thrust's sort put %d at %d\n", numbers[i], i);
      return 1;
    }
  }
  std::puts("smoke ok");
}
