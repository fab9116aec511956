// Reduce, scan and sort on the host, on a permutation whose answers are known.
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/rocthrust_version.hpp>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cstdio>

static_assert((ROCTHRUST_VERSION) == INSTALLED_VERSION, "these are another copy's headers");

int main() {
  std::puts("device: the host");
  const int count = 10007;  // a prime, so that multiplying by 31 permutes 0 .. count - 1
  thrust::host_vector<int> items(count), sums(count);
  for (int i = 0; i < count; i++) items[i] = i * 31 % count;

  const int total = thrust::reduce(items.begin(), items.end());
  if (total != count * (count - 1) / 2) {
    std::printf("reduce gave %d\n", total);
    return 1;
  }
  thrust::sort(items.begin(), items.end());
  thrust::inclusive_scan(items.begin(), items.end(), sums.begin());
  for (int i = 0; i < count; i++) {
    if (items[i] != i || sums[i] != i * (i + 1) / 2) {
      std::printf("at %d, sort gave %d and scan gave %d\n", i, items[i], sums[i]);
      return 1;
    }
  }
  std::puts("smoke ok");
}
