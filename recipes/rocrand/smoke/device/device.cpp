// Each thread skips to its own number of one Philox sequence, which the host draws one by one.
// Then the library's own kernels draw uniform numbers.
#include <hip/hip_runtime.h>

// Before ROCm 6 the generators are for the device alone, unless this says otherwise.
#define FQUALIFIERS __forceinline__ __device__ __host__
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_philox4x32_10.h>

#include <cmath>
#include <cstdio>
#include <vector>

static_assert((ROCRAND_VERSION) == INSTALLED_VERSION, "these are another copy's headers");

// Both libraries return 0 for success.
#define CHECK(call)                                    \
  if (int status = (call)) {                           \
    std::printf("%s returned %d\n", #call, status);    \
    return 1;                                          \
  }

// One item, and then either side of a warp of 32 and of 64, of a block, and many blocks.
constexpr int sizes[] = {1, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1025, 100003};
constexpr int seed = 2024, block = 256;

__global__ void draw(unsigned* numbers, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  rocrand_state_philox4x32_10 state;
  rocrand_init(seed, 0, i, &state);
  numbers[i] = rocrand(&state);
}

static int check_sequence(int count) {
  std::vector<unsigned> drawn(count);
  unsigned* numbers;
  CHECK(hipMalloc(&numbers, count * sizeof(unsigned)));
  draw<<<(count + block - 1) / block, block>>>(numbers, count);
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(drawn.data(), numbers, count * sizeof(unsigned), hipMemcpyDeviceToHost));

  rocrand_state_philox4x32_10 state;
  rocrand_init(seed, 0, 0, &state);
  for (int i = 0; i < count; i++) {
    if (const unsigned expected = rocrand(&state); drawn[i] != expected) {
      std::printf("%d numbers: number %d is %u, expected %u\n", count, i, drawn[i], expected);
      return 1;
    }
  }
  return 0;
}

static int check_uniform(int count) {
  std::vector<float> drawn(count);
  float* numbers;
  rocrand_generator generator;
  CHECK(hipMalloc(&numbers, count * sizeof(float)));
  CHECK(rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  CHECK(rocrand_generate_uniform(generator, numbers, count));
  CHECK(hipMemcpy(drawn.data(), numbers, count * sizeof(float), hipMemcpyDeviceToHost));

  double mean = 0;
  for (float number : drawn) mean += number / count;
  if (std::fabs(mean - 0.5) < 0.01) return 0;  // ten standard errors
  std::printf("the mean of %d uniform numbers is %g\n", count, mean);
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
    if (check_sequence(count)) return 1;
  }
  if (check_uniform(100003)) return 1;
  std::puts("smoke ok");
}
