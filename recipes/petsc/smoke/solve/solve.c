/* Solves a tridiagonal system with PETSc's own preconditioner and with each that the build adds.
   The solution is all ones. */
#include <petscksp.h>

enum { N = 200 };

static PetscErrorCode solve(Mat a, PCType type, MatSolverType package) {
  Vec x, b;
  KSP ksp;
  PC pc;
  PetscReal error;
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMult(a, x, b));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetTolerances(ksp, 100 * PETSC_MACHINE_EPSILON, 0, PETSC_DEFAULT, 100));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, type));
  if (package) PetscCall(PCFactorSetMatSolverType(pc, package));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s: error %g\n", package ? package : type, (double)error));
  PetscCheck(error < 10 * PETSC_SQRT_MACHINE_EPSILON, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "wrong solution");
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  return VecDestroy(&x);
}

int main(int argc, char **argv) {
  Mat a;
  PetscInt first, end;
  PetscMPIInt ranks;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, N, N, 3, NULL, 2, NULL, &a));
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  for (PetscInt i = first; i < end; i++)
    for (PetscInt j = PetscMax(i - 1, 0); j <= PetscMin(i + 1, N - 1); j++)
      PetscCall(MatSetValue(a, i, j, i == j ? 4 : -1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));

  PetscCall(solve(a, PCJACOBI, NULL));
#ifdef PETSC_HAVE_HYPRE
  PetscCall(solve(a, PCHYPRE, NULL));
#endif
#ifdef PETSC_HAVE_MUMPS
  PetscCall(solve(a, PCLU, MATSOLVERMUMPS));
#endif
#ifdef PETSC_HAVE_SUPERLU_DIST
  PetscCall(solve(a, PCLU, MATSOLVERSUPERLU_DIST));
#endif

  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "smoke ok on %d ranks\n", ranks));
  PetscCall(MatDestroy(&a));
  return PetscFinalize();
}
