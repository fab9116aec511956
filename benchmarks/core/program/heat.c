/* The temperatures along a rod whose ends are held at 0 and at one more than its points.
 * They rise by one a point. Each rank solves for its own, and writes them into one netCDF file. */
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <stdio.h>

#define CHECK(call) \
  do { \
    if (call) { \
      puts("failed: " #call); \
      MPI_Abort(MPI_COMM_WORLD, 1); \
    } \
  } while (0)

enum { OWN = 4 };

#ifdef WITH_PETSC
#include <petscksp.h>

static void solve(int first, int points, double *temperatures) {
  Mat matrix;
  Vec solution, ends;
  KSP solver;
  const PetscScalar *values;

  CHECK(PetscInitializeNoArguments());
  CHECK(MatCreateAIJ(PETSC_COMM_WORLD, OWN, OWN, points, points, 3, NULL, 2, NULL, &matrix));
  for (int i = first; i < first + OWN; i++) {
    CHECK(MatSetValue(matrix, i, i, 2, INSERT_VALUES));
    if (i > 0) CHECK(MatSetValue(matrix, i, i - 1, -1, INSERT_VALUES));
    if (i < points - 1) CHECK(MatSetValue(matrix, i, i + 1, -1, INSERT_VALUES));
  }
  CHECK(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  CHECK(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  CHECK(MatCreateVecs(matrix, &solution, &ends));
  CHECK(VecSetValue(ends, points - 1, points + 1, INSERT_VALUES));
  CHECK(VecAssemblyBegin(ends));
  CHECK(VecAssemblyEnd(ends));

  CHECK(KSPCreate(PETSC_COMM_WORLD, &solver));
  CHECK(KSPSetOperators(solver, matrix, matrix));
  CHECK(KSPSetTolerances(solver, 1e-12, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  CHECK(KSPSolve(solver, ends, solution));
  CHECK(VecGetArrayRead(solution, &values));
  for (int i = 0; i < OWN; i++) temperatures[i] = PetscRealPart(values[i]);
  CHECK(VecRestoreArrayRead(solution, &values));
  CHECK(PetscFinalize());
}
#else
static void solve(int first, int points, double *temperatures) {
  for (int i = 0; i < OWN; i++) temperatures[i] = first + i + 1;
}
#endif

int main(int argc, char **argv) {
  int rank, ranks, file, axis, variable;
  double temperatures[OWN];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  solve(rank * OWN, ranks * OWN, temperatures);

  size_t start = rank * OWN, count = OWN;
  CHECK(nc_create_par("heat.nc", NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
  CHECK(nc_def_dim(file, "x", ranks * OWN, &axis));
  CHECK(nc_def_var(file, "temperature", NC_FLOAT, 1, &axis, &variable));
  CHECK(nc_enddef(file));
  CHECK(nc_put_vara_double(file, variable, &start, &count, temperatures));
  CHECK(nc_close(file));
  return MPI_Finalize();
}
