// Moves items between the blocked and the striped arrangement, and checks where each one lands.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <rocprim/block/block_exchange.hpp>
#include <rocprim/rocprim_version.hpp>
#include <vector>

static_assert((ROCPRIM_VERSION) == INSTALLED_VERSION, "these are another copy's headers");

#define CHECK(call)                                               \
  if (hipError_t error = (call); error != hipSuccess) {           \
    std::printf("%s: %s\n", #call, hipGetErrorString(error));     \
    return 1;                                                     \
  }

constexpr int threads = 128, each = 4, total = threads * each;

// Blocked: a thread holds neighbours. Striped: neighbours are held by neighbouring threads.
__host__ __device__ int blocked(int thread, int item) { return thread * each + item; }
__host__ __device__ int striped(int thread, int item) { return item * threads + thread; }

__global__ __launch_bounds__(threads) void there_and_back(int* after_one, int* after_both) {
  using exchange = rocprim::block_exchange<int, threads, each>;
  __shared__ exchange::storage_type storage;
  const int thread = threadIdx.x;
  int start[each], middle[each], end[each];
  for (int item = 0; item < each; item++) start[item] = blocked(thread, item);
  exchange().blocked_to_striped(start, middle, storage);
  __syncthreads();
  exchange().striped_to_blocked(middle, end, storage);
  for (int item = 0; item < each; item++) {
    after_one[blocked(thread, item)] = middle[item];
    after_both[blocked(thread, item)] = end[item];
  }
}

int main() {
  hipDeviceProp_t gpu;
  if (hipGetDeviceProperties(&gpu, 0) != hipSuccess) {
    std::puts("no device, skipped");
    return 77;
  }
  std::printf("device: %s\n", gpu.name);

  std::vector<int> held(2 * total);
  int* buffer;
  CHECK(hipMalloc(&buffer, held.size() * sizeof(int)));
  there_and_back<<<1, threads>>>(buffer, buffer + total);
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(held.data(), buffer, held.size() * sizeof(int), hipMemcpyDeviceToHost));

  for (int thread = 0; thread < threads; thread++) {
    for (int item = 0; item < each; item++) {
      const int slot = blocked(thread, item);
      if (held[slot] != striped(thread, item) || held[total + slot] != slot) {
        std::printf("thread %d, item %d: held %d then %d, expected %d then %d\n", thread, item,
                    held[slot], held[total + slot], striped(thread, item), slot);
        return 1;
      }
    }
  }
  std::puts("smoke ok");
}
