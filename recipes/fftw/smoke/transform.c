/* A cosine of five periods in 64 points has all its weight, 32, at frequency 5. */
#include <fftw3.h>
#include <math.h>
#include <stdio.h>

#define JOIN(prefix, name) prefix##name
#define EXPAND(prefix, name) JOIN(prefix, name)
#define FFTW(name) EXPAND(PREFIX, name)

enum { POINTS = 64, FREQUENCY = 5 };

int main(int argc, char** argv) {
  FFTW(complex)* data = FFTW(alloc_complex)(POINTS);
  FFTW(plan) plan = FFTW(plan_dft_1d)(POINTS, data, data, FFTW_FORWARD, FFTW_MEASURE);
  for (int i = 0; i < POINTS; i++) {
    data[i][0] = cos(2 * M_PI * FREQUENCY * i / POINTS);
    data[i][1] = 0;
  }
  FFTW(execute)(plan);

  for (int k = 0; k < POINTS; k++) {
    const double expected = k == FREQUENCY || k == POINTS - FREQUENCY ? POINTS / 2 : 0;
    if (!(hypot(data[k][0] - expected, data[k][1]) < 1e-4)) {
      printf("%s: frequency %d has %g, not %g\n", argv[0], k, (double)data[k][0], expected);
      return 1;
    }
  }
  printf("%s: the peak is %.3f at frequency %d\n", argv[0], (double)data[FREQUENCY][0], FREQUENCY);
}
