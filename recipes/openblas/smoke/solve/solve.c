/* Squares a matrix with CBLAS and finds its eigenvalues with LAPACKE. Both have closed forms. */
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#if WITH_LAPACK
#include <lapacke.h>
#endif

enum { N = 120 };
static double a[N][N], square[N][N];

static int fail(const char *what) {
  printf("wrong: %s\n", what);
  return 1;
}

int main(void) {
  const char *threading[] = {"none", "pthreads", "openmp"};
  printf("%s\n", openblas_get_config());
  if (!strstr(openblas_get_config(), RECIPE_VERSION)) return fail("the version");
  if (strcmp(threading[openblas_get_parallel()], THREADS)) return fail("the kind of threads");
  if (sizeof(blasint) != (WITH_ILP64 ? 8 : 4)) return fail("the size of integers");

  /* The second-difference matrix. The trace of its square is 6N - 2. */
  for (int i = 0; i < N; i++) a[i][i] = 2;
  for (int i = 1; i < N; i++) a[i][i - 1] = a[i - 1][i] = -1;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, *a, N, *a, N, 0, *square, N);
  double trace = 0;
  for (int i = 0; i < N; i++) trace += square[i][i];
  if (trace != 6 * N - 2) return fail("dgemm");
  if (cblas_ddot(N * N, *a, 1, *a, 1) != trace) return fail("ddot");

#if WITH_LAPACK
  double values[N];
  if (LAPACKE_dsyev(LAPACK_ROW_MAJOR, 'V', 'U', N, *a, N, values)) return fail("dsyev's status");
  for (int k = 1; k <= N; k++) {
    double exact = 2 - 2 * cos(k * acos(-1) / (N + 1));
    if (!(fabs(values[k - 1] - exact) < 1e-12)) return fail("an eigenvalue");
  }
#endif
  printf("smoke ok: trace %g\n", trace);
  return 0;
}
