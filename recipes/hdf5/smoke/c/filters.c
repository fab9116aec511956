/* Each rank writes its part of a ramp through each filter. The first reads it all back. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) do { if ((call) < 0) exit(1); } while (0)

enum { PART = 1000 };
static int rank = 0, ranks = 1;

static void write_ramp(hid_t file, const char *name, hid_t layout, hid_t transfer) {
  int values[PART];
  hsize_t count = PART, start = rank * count, size = ranks * count;
  for (int i = 0; i < PART; i++) values[i] = (int)start + i;

  hid_t whole = H5Screate_simple(1, &size, NULL), part = H5Screate_simple(1, &count, NULL);
  hid_t data = H5Dcreate2(file, name, H5T_NATIVE_INT, whole, H5P_DEFAULT, layout, H5P_DEFAULT);
  CHECK(H5Sselect_hyperslab(whole, H5S_SELECT_SET, &start, NULL, &count, NULL));
  CHECK(H5Dwrite(data, H5T_NATIVE_INT, part, whole, transfer, values));
  CHECK(H5Dclose(data));
}

static hid_t chunked(void) {
  hsize_t chunk = PART;
  hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
  CHECK(H5Pset_chunk(layout, 1, &chunk));
  return layout;
}

/* -1 if the filter saved nothing. */
static long read_sum(hid_t file, const char *name) {
  size_t size = ranks * PART * sizeof(int);
  int *values = malloc(size);
  long sum = 0;
  hid_t data = H5Dopen2(file, name, H5P_DEFAULT);
  CHECK(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  for (int i = 0; i < ranks * PART; i++) sum += values[i];
  if (H5Dget_storage_size(data) >= size) sum = -1;
  CHECK(H5Dclose(data));
  free(values);
  return sum;
}

int main(void) {
#ifdef H5_HAVE_PARALLEL
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
  hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
#ifdef H5_HAVE_PARALLEL
  CHECK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
  CHECK(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
#endif
  hid_t file = H5Fcreate("ramp.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access), layout = chunked();
  CHECK(H5Pset_deflate(layout, 6));
  write_ramp(file, "deflate", layout, transfer);
#ifdef H5_HAVE_FILTER_SZIP
  CHECK(H5Pset_szip(layout = chunked(), H5_SZIP_NN_OPTION_MASK, 8));
  write_ramp(file, "szip", layout, transfer);
#endif
  CHECK(H5Fclose(file));

  if (rank == 0) {
    file = H5Fopen("ramp.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    long sum = read_sum(file, "deflate");
#ifdef H5_HAVE_FILTER_SZIP
    if (read_sum(file, "szip") != sum) return 2;
#endif
    CHECK(H5Fclose(file));
    printf("%d rank%s, sum %ld\n", ranks, ranks > 1 ? "s" : "", sum);
  }
#ifdef H5_HAVE_PARALLEL
  MPI_Finalize();
#endif
  return 0;
}
