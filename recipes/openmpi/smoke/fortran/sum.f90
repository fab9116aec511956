! The ranks add up 1 to 1000.
program total
  use mpi_f08
  implicit none
  integer :: rank, ranks, i, part, whole

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  part = sum([(i, i = rank + 1, 1000, ranks)])
  call MPI_Allreduce(part, whole, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(i0, " ranks, sum ", i0)', ranks, whole
  call MPI_Finalize()
end program total
