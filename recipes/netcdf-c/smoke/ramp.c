/* Each rank writes its part of a ramp, in each format that takes several. The first reads it back. */
#include <netcdf.h>
#include <netcdf_meta.h>
#include <stdio.h>
#include <stdlib.h>
#if NC_HAS_PARALLEL4
#include <netcdf_par.h>
#endif

enum { PART = 1000 };
static int rank = 0, ranks = 1;

static void check(int status) {
  if (status == NC_NOERR) return;
  puts(nc_strerror(status));
  exit(1);
}

static void write_ramp(const char *name, int format) {
  int file, axis, ramp, values[PART];
  size_t start = rank * PART, count = PART;
  for (int i = 0; i < PART; i++) values[i] = (int)start + i;

#if NC_HAS_PARALLEL4
  check(nc_create_par(name, format, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
#else
  check(nc_create(name, format, &file));
#endif
  check(nc_def_dim(file, "x", ranks * PART, &axis));
  check(nc_def_var(file, "ramp", NC_INT, 1, &axis, &ramp));
  if (format == NC_NETCDF4) check(nc_def_var_deflate(file, ramp, 1, 1, 6));
  check(nc_enddef(file));
  check(nc_put_vara_int(file, ramp, &start, &count, values));
  check(nc_close(file));
}

static long read_sum(const char *name) {
  int file, *values = malloc(ranks * PART * sizeof *values);
  long sum = 0;
  check(nc_open(name, NC_NOWRITE, &file));
  check(nc_get_var_int(file, 0, values));
  check(nc_close(file));
  for (int i = 0; i < ranks * PART; i++) sum += values[i];
  free(values);
  return sum;
}

int main(void) {
#if NC_HAS_PARALLEL4
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
  write_ramp("hdf5.nc", NC_NETCDF4);
  if (NC_HAS_PNETCDF) write_ramp("classic.nc", NC_64BIT_DATA);
#if NC_HAS_PARALLEL4
  MPI_Barrier(MPI_COMM_WORLD);
#endif
  if (rank == 0) {
    long sum = read_sum("hdf5.nc");
    if (NC_HAS_PNETCDF && read_sum("classic.nc") != sum) return 2;
    printf("%d rank%s, sum %ld\n", ranks, ranks > 1 ? "s" : "", sum);
  }
#if NC_HAS_PARALLEL4
  MPI_Finalize();
#endif
  return 0;
}
