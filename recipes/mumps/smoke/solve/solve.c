/* Solves one tridiagonal system with each ordering that the build has. The solution is 1, 2, ... */
#include <math.h>
#include <stdio.h>
#if WITH_MPI
#include <mpi.h>
#endif
#if WITH_DOUBLE
#include <dmumps_c.h>
typedef DMUMPS_STRUC_C Solver;
typedef double Real;
#define mumps dmumps_c
#define TOLERANCE 1e-12
#else
#include <smumps_c.h>
typedef SMUMPS_STRUC_C Solver;
typedef float Real;
#define mumps smumps_c
#define TOLERANCE 1e-4
#endif

/* The manual counts from one. */
#define ICNTL(i) icntl[(i) - 1]
#define INFOG(i) infog[(i) - 1]

enum { N = 1000, WORLD = -987654, START = -1, END = -2, SOLVE = 6, SERIAL = 1, PARALLEL = 2 };
static int rank = 0, ranks = 1;

static int fails(const char *name, int analysis, int ordering) {
  static MUMPS_INT rows[3 * N], columns[3 * N];
  static Real values[3 * N], x[N];
  Solver solver = {.job = START, .par = 1, .sym = 0, .comm_fortran = WORLD};
  mumps(&solver);

  int entries = 0;
  for (int i = 1; i <= N; i++) {
    x[i - 1] = 0;
    for (int j = i - 1; j <= i + 1; j++) {
      if (j < 1 || j > N) continue;
      rows[entries] = i;
      columns[entries] = j;
      values[entries] = i == j ? 4 : -1;
      x[i - 1] += values[entries++] * j;
    }
  }
  solver.n = N;
  solver.nnz = entries;
  solver.irn = rows;
  solver.jcn = columns;
  solver.a = values;
  solver.rhs = x;
  solver.ICNTL(3) = 0; /* print only errors */
  solver.ICNTL(28) = analysis;
  solver.ICNTL(analysis == SERIAL ? 7 : 29) = ordering;
  solver.job = SOLVE;
  mumps(&solver);

  /* MUMPS takes another ordering by itself where it lacks the one that was asked for. */
  int wrong = solver.INFOG(1) < 0 || solver.INFOG(32) != analysis || solver.INFOG(7) != ordering;
  if (rank == 0) {
    for (int i = 1; i <= N; i++) wrong |= !(fabs(x[i - 1] - i) < TOLERANCE * i);
    printf("%s: status %d, ordering %d, x[%d] = %g\n", name, (int)solver.INFOG(1),
           (int)solver.INFOG(7), N, x[N - 1]);
  }
  solver.job = END;
  mumps(&solver);
  return wrong;
}

int main(void) {
#if WITH_MPI
  int threads;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
  int failures = fails("PORD", SERIAL, 4);
  if (WITH_METIS) failures += fails("METIS", SERIAL, 5);
  if (WITH_SCOTCH || WITH_PTSCOTCH) failures += fails("Scotch", SERIAL, 3);
  if (WITH_PTSCOTCH) failures += fails("PT-Scotch", PARALLEL, 1);
  if (WITH_PARMETIS) failures += fails("ParMETIS", PARALLEL, 2);
  if (rank == 0 && !failures) printf("smoke ok on %d ranks\n", ranks);
#if WITH_MPI
  MPI_Finalize();
#endif
  return failures;
}
