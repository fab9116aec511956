// The Philox generator on the host, against the answers that its definition gives.
#include <hip/hip_runtime.h>

// Before ROCm 6 the generators are for the device alone, unless this says otherwise.
#define FQUALIFIERS __forceinline__ __device__ __host__
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_philox4x32_10.h>

#include <cstdio>

static_assert((ROCRAND_VERSION) == INSTALLED_VERSION, "these are another copy's headers");

static bool is(const char* what, unsigned actual, unsigned expected) {
  if (actual != expected) std::printf("%s is %u, expected %u\n", what, actual, expected);
  return actual == expected;
}

int main() {
  std::puts("device: the host");
  int library = 0;
  rocrand_get_version(&library);
  if (!is("the library's version", library, INSTALLED_VERSION)) return 1;

  // Random123's known answer for a key and a counter of zero.
  rocrand_state_philox4x32_10 state;
  rocrand_init(0, 0, 0, &state);
  for (unsigned expected : {0x6627e8d5u, 0xe169c58du, 0xbc57ac4cu, 0x9b00dbd8u}) {
    if (!is("a word of the first block", rocrand(&state), expected)) return 1;
  }

  // The C++ standard fixes the 10,000th number of philox4x32 for this seed.
  const unsigned seed = 20111115, ten_thousandth = 1955073260;
  rocrand_init(seed, 0, 0, &state);
  for (int i = 1; i < 10000; i++) rocrand(&state);
  if (!is("the 10,000th number", rocrand(&state), ten_thousandth)) return 1;
  rocrand_init(seed, 0, 9999, &state);
  if (!is("the number after a skip of 9,999", rocrand(&state), ten_thousandth)) return 1;
  std::puts("smoke ok");
}
