// A device-wide sum, against its closed form.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <hipcub/device/device_reduce.hpp>
#include <numeric>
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

  const int count = 60001, expected = count / 2 * count;
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);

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

  std::printf("sum %d, expected %d\n", sum, expected);
  if (sum != expected) return 1;
  std::puts("smoke ok");
}
