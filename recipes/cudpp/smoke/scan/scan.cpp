// An exclusive sum scan of integers, against a running total.
#include <cuda_runtime_api.h>
#include <cudpp.h>

#include <cstdio>
#include <vector>

// Both libraries return 0 for success.
#define CHECK(call)                                    \
  if (int status = (call)) {                           \
    std::printf("%s returned %d\n", #call, status);    \
    return 1;                                          \
  }

static int check(size_t count) {
  const size_t bytes = count * sizeof(int);
  std::vector<int> numbers(count), scanned(count);
  for (size_t i = 0; i < count; i++) numbers[i] = static_cast<int>(i % 23);
  void *in, *out;
  CHECK(cudaMalloc(&in, bytes));
  CHECK(cudaMalloc(&out, bytes));
  CHECK(cudaMemcpy(in, numbers.data(), bytes, cudaMemcpyHostToDevice));

  CUDPPConfiguration configuration = CUDPPConfiguration();
  configuration.algorithm = CUDPP_SCAN;
  configuration.op = CUDPP_ADD;
  configuration.datatype = CUDPP_INT;
  configuration.options = CUDPP_OPTION_FORWARD | CUDPP_OPTION_EXCLUSIVE;
  CUDPPHandle library, plan;
  CHECK(cudppCreate(&library));
  CHECK(cudppPlan(library, &plan, configuration, count, 1, 0));
  CHECK(cudppScan(plan, out, in, count));
  CHECK(cudaMemcpy(scanned.data(), out, bytes, cudaMemcpyDeviceToHost));

  int total = 0;
  for (size_t i = 0; i < count; total += numbers[i++]) {
    if (scanned[i] != total) {
      std::printf("%zu items: item %zu is %d, expected %d\n", count, i, scanned[i], total);
      return 1;
    }
  }
  return 0;
}

int main() {
  cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) {
    std::puts("no device, skipped");
    return 77;
  }
  std::printf("device: %s\n", gpu.name);

  // One item, and then either side of a warp, of a block, and many blocks.
  const size_t sizes[] = {1, 31, 32, 33, 255, 256, 257, 1023, 1025, 32771};
  for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
    if (check(sizes[i])) return 1;
  }
  std::puts("smoke ok");
}
