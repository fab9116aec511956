/* Solves the second-difference system with a right side of ones, by algebraic multigrid.
   Counted from one, the solution is x(i) = i (n + 1 - i) / 2. */
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <math.h>
#include <stdio.h>

enum { N = 64 };

static HYPRE_IJVector filled(MPI_Comm world, int first, int last, HYPRE_Complex value) {
  HYPRE_IJVector vector;
  HYPRE_IJVectorCreate(world, first, last, &vector);
  HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector);
  for (HYPRE_BigInt i = first; i <= last; i++) HYPRE_IJVectorSetValues(vector, 1, &i, &value);
  HYPRE_IJVectorAssemble(vector);
  return vector;
}

int main(void) {
  int rank = 0, ranks = 1;
#ifdef HYPRE_SEQUENTIAL
  MPI_Comm world = 0;
#else
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
#endif
  HYPRE_Initialize();
  int first = rank * N / ranks, last = (rank + 1) * N / ranks - 1;
  double tolerance = sizeof(HYPRE_Real) == sizeof(float) ? 1e-3 : 1e-9;

  HYPRE_IJMatrix matrix;
  HYPRE_IJMatrixCreate(world, first, last, first, last, &matrix);
  HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
  HYPRE_IJMatrixInitialize(matrix);
  for (HYPRE_BigInt i = first; i <= last; i++)
    for (HYPRE_BigInt j = i - 1; j <= i + 1; j++) {
      HYPRE_Int one = 1;
      HYPRE_Complex value = i == j ? 2 : -1;
      if (j >= 0 && j < N) HYPRE_IJMatrixSetValues(matrix, 1, &one, &i, &j, &value);
    }
  HYPRE_IJMatrixAssemble(matrix);
  HYPRE_IJVector ones = filled(world, first, last, 1), solution = filled(world, first, last, 0);

  void *a, *b, *x;
  HYPRE_IJMatrixGetObject(matrix, &a);
  HYPRE_IJVectorGetObject(ones, &b);
  HYPRE_IJVectorGetObject(solution, &x);
  HYPRE_Solver solver;
  HYPRE_BoomerAMGCreate(&solver);
  HYPRE_BoomerAMGSetTol(solver, tolerance / 10);
  HYPRE_BoomerAMGSetMaxIter(solver, 50);
  HYPRE_BoomerAMGSetup(solver, a, b, x);
  HYPRE_BoomerAMGSolve(solver, a, b, x);

  int wrong = 0;
  for (HYPRE_BigInt i = first; i <= last; i++) {
    HYPRE_Complex value = 0;
    double exact = (i + 1) * (N - i) / 2.0;
    HYPRE_IJVectorGetValues(solution, 1, &i, &value);
    wrong += !(fabs((double)value - exact) < tolerance * exact);
  }
  HYPRE_Finalize();
#ifndef HYPRE_SEQUENTIAL
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, world);
  MPI_Finalize();
#endif
  if (rank == 0 && wrong) printf("%d of %d values are wrong\n", wrong, N);
  if (rank == 0 && !wrong) printf("smoke ok on %d ranks\n", ranks);
  return wrong != 0;
}
