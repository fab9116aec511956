/* The ranks add up 1 to 1000: once by a reduction, and once through a file that they share. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, ranks, part = 0, sum = 0, from_file = 0;
  MPI_File file;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int i = rank + 1; i <= 1000; i += ranks) part += i;
  MPI_Allreduce(&part, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, "parts", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * sizeof part, &part, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Barrier(MPI_COMM_WORLD);

  if (rank == 0) {
    FILE *parts = fopen("parts", "rb");
    while (parts && fread(&part, sizeof part, 1, parts)) from_file += part;
    printf("%d ranks, sum %d, from the file %d\n", ranks, sum, from_file);
  }
  return MPI_Finalize();
}
