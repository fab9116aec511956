! Each rank writes 100 numbers of a ramp into one file. The first adds them all up.
program parallel
  use mpi
  use netcdf
  implicit none
  integer :: rank, ranks, error, file, axis, ramp, i
  integer, allocatable :: values(:)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

  call check(nf90_create_par("ramp.nc", NF90_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, file))
  call check(nf90_def_dim(file, "x", 100 * ranks, axis))
  call check(nf90_def_var(file, "ramp", NF90_INT, [axis], ramp))
  call check(nf90_enddef(file))
  call check(nf90_put_var(file, ramp, [(100 * rank + i, i = 1, 100)], start=[100 * rank + 1]))
  call check(nf90_close(file))
  call MPI_Barrier(MPI_COMM_WORLD, error)

  if (rank == 0) then
    allocate (values(100 * ranks))
    call check(nf90_open("ramp.nc", NF90_NOWRITE, file))
    call check(nf90_get_var(file, ramp, values))
    call check(nf90_close(file))
    print '(i0, " ranks, sum ", i0)', ranks, sum(values)
  end if
  call MPI_Finalize(error)
contains
  subroutine check(status)
    integer, intent(in) :: status
    if (status == NF90_NOERR) return
    print *, trim(nf90_strerror(status))
    call MPI_Abort(MPI_COMM_WORLD, 1, error)
  end subroutine check
end program parallel
