/* A plane wave on a grid whose rows are spread over the ranks transforms to one peak. */
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>

enum { SIDE = 32, ROW = 21, COLUMN = 3 };

int main(int argc, char** argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  fftw_mpi_init();

  ptrdiff_t rows, first;
  fftw_complex* data =
      fftw_alloc_complex(fftw_mpi_local_size_2d(SIDE, SIDE, MPI_COMM_WORLD, &rows, &first));
  fftw_plan plan =
      fftw_mpi_plan_dft_2d(SIDE, SIDE, data, data, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
  for (int i = 0; i < rows * SIDE; i++) {
    const double phase = 2 * M_PI * (ROW * (first + i / SIDE) + COLUMN * (i % SIDE)) / SIDE;
    data[i][0] = cos(phase);
    data[i][1] = sin(phase);
  }
  fftw_execute(plan);

  double own[2] = {0, 0}, all[2]; /* the peak, and the sum of the rest */
  for (int i = 0; i < rows * SIDE; i++)
    own[first * SIDE + i != ROW * SIDE + COLUMN] += hypot(data[i][0], data[i][1]);
  MPI_Reduce(own, all, 2, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("on %d ranks the peak is %.3f, and the rest %.3f\n", ranks, all[0], all[1]);
  MPI_Finalize();
}
