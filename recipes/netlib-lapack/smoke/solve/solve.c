/* Solves a system that is stored by rows and is not symmetric. The solution is 1, 2, 3. */
#include <lapacke.h>
#include <math.h>
#include <stdio.h>

int main(void) {
  double a[] = {1, 2, 0, 0, 3, 1, 4, 0, 5}, x[] = {5, 9, 19};
  lapack_int pivots[3];
  if (LAPACKE_dgesv(LAPACK_ROW_MAJOR, 3, 1, a, 3, pivots, x, 1)) return 1;
  printf("%g %g %g\n", x[0], x[1], x[2]);
  for (int i = 0; i < 3; i++)
    if (!(fabs(x[i] - (i + 1)) < 1e-12)) return 1;
  puts("smoke ok");
  return 0;
}
