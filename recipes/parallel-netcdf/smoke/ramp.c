/* Each rank writes its part of a ramp into one CDF-5 file, and reads its neighbour's. */
#include <mpi.h>
#include <pnetcdf.h>
#include <stdio.h>

enum { PART = 1000 };

static void check(int status) {
  if (status == NC_NOERR) return;
  puts(ncmpi_strerror(status));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv) {
  int rank, ranks, file, axis, ramp, values[PART], part = 0, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  MPI_Offset start = rank * PART, count = PART;
  for (int i = 0; i < PART; i++) values[i] = (int)start + i;
  check(ncmpi_create(MPI_COMM_WORLD, "ramp.nc", NC_64BIT_DATA, MPI_INFO_NULL, &file));
  check(ncmpi_def_dim(file, "x", ranks * PART, &axis));
  check(ncmpi_def_var(file, "ramp", NC_INT, 1, &axis, &ramp));
  check(ncmpi_enddef(file));
  check(ncmpi_put_vara_int_all(file, ramp, &start, &count, values));
  check(ncmpi_close(file));

  start = (rank + 1) % ranks * PART;
  check(ncmpi_open(MPI_COMM_WORLD, "ramp.nc", NC_NOWRITE, MPI_INFO_NULL, &file));
  check(ncmpi_get_vara_int_all(file, ramp, &start, &count, values));
  check(ncmpi_close(file));
  for (int i = 0; i < PART; i++) part += values[i] == start + i ? values[i] : -1;
  MPI_Reduce(&part, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks, sum %d\n", ranks, sum);
  return MPI_Finalize();
}
