! Writes 1 to 100 compressed, and adds up what it reads back.
program serial
  use netcdf
  implicit none
  integer :: file, axis, ramp, i, values(100)

  call check(nf90_create("ramp.nc", NF90_NETCDF4, file))
  call check(nf90_def_dim(file, "x", 100, axis))
  call check(nf90_def_var(file, "ramp", NF90_INT, [axis], ramp, deflate_level=6))
  call check(nf90_put_var(file, ramp, [(i, i = 1, 100)]))
  call check(nf90_close(file))

  call check(nf90_open("ramp.nc", NF90_NOWRITE, file))
  call check(nf90_get_var(file, ramp, values))
  call check(nf90_close(file))
  print '("sum ", i0)', sum(values)
contains
  subroutine check(status)
    integer, intent(in) :: status
    if (status == NF90_NOERR) return
    print *, trim(nf90_strerror(status))
    error stop
  end subroutine check
end program serial
