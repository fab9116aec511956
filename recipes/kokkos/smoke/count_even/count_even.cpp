// Counts the even numbers below n in the default execution space, against a sequential loop.
#include <cstdint>  // first: Kokkos 3 uses it without including it

#include <Kokkos_Core.hpp>
#include <cstdio>

#ifdef RECIPE_RELEASE
static_assert(KOKKOS_VERSION / 100 == RECIPE_RELEASE,
              "these headers are not those of the recipe's version");
#endif

// A functor, since a lambda on a GPU needs an option that older versions leave off.
struct CountEven {
  KOKKOS_INLINE_FUNCTION void operator()(const long i, long& count) const { count += i % 2 == 0; }
};

static bool announce_device() {
#if defined(KOKKOS_ENABLE_CUDA)
  cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) return false;
  std::printf("device: %s\n", gpu.name);
#elif defined(KOKKOS_ENABLE_HIP)
  hipDeviceProp_t gpu;
  if (hipGetDeviceProperties(&gpu, 0) != hipSuccess) return false;
  std::printf("device: %s\n", gpu.name);
#else
  std::printf("device: the host, through %s\n", Kokkos::DefaultExecutionSpace::name());
#endif
  return true;
}

int main(int argc, char** argv) {
  if (!announce_device()) {
    std::puts("no device, skipped");
    return 77;
  }
  Kokkos::ScopeGuard kokkos(argc, argv);

  // One item, and then either side of a warp of 32 and of 64, of a block, and many blocks.
  for (long n : {1, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1025, 1000003}) {
    long parallel = 0, sequential = 0;
    Kokkos::parallel_reduce("count_even", n, CountEven(), parallel);
    for (long i = 0; i < n; i++) sequential += i % 2 == 0;
    if (parallel != sequential) {
      std::printf("%ld even numbers below %ld, expected %ld\n", parallel, n, sequential);
      return 1;
    }
  }
  std::puts("smoke ok");
}
