/* A special function, an integral with a singularity, and a product that goes through CBLAS. */
#include <gsl/gsl_blas.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_bessel.h>
#include <math.h>
#include <stdio.h>

static double integrand(double x, void* unused) { return log(x) / sqrt(x); }

int main(void) {
  double integral, error, dot, left[] = {1, 2, 3}, right[] = {4, 5, 6};
  gsl_function function = {integrand, NULL};
  gsl_integration_workspace* workspace = gsl_integration_workspace_alloc(100);
  gsl_integration_qags(&function, 0, 1, 0, 1e-8, 100, workspace, &integral, &error);

  gsl_vector_view x = gsl_vector_view_array(left, 3), y = gsl_vector_view_array(right, 3);
  gsl_blas_ddot(&x.vector, &y.vector, &dot);
  printf("J0(5) = %.10f, integral = %.6f, dot = %g\n", gsl_sf_bessel_J0(5), integral, dot);
}
