// Thrust with OpenMP as its device: a reduce and a sort, on a falling sequence.
#include <omp.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/version.h>

#include <cstdio>

static_assert(THRUST_MAJOR_VERSION == RECIPE_MAJOR && THRUST_MINOR_VERSION == RECIPE_MINOR,
              "these headers are not those of the recipe's version");
static_assert(THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_OMP, "the device is not OpenMP");

int main() {
  std::printf("device: the host, through %d OpenMP threads\n", omp_get_max_threads());
  const long count = 200000;
  thrust::device_vector<long> items(count);
  thrust::sequence(items.begin(), items.end(), count, -1L);

  const long sum = thrust::reduce(items.begin(), items.end());
  thrust::sort(items.begin(), items.end());
  long misplaced = 0;
  for (long i = 0; i < count; i++) misplaced += items[i] != i + 1;

  std::printf("sum %ld, expected %ld; %ld misplaced\n", sum, count * (count + 1) / 2, misplaced);
  if (sum != count * (count + 1) / 2 || misplaced) return 1;
  std::puts("smoke ok");
}
