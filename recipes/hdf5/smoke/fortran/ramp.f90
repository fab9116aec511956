! Writes 1 to 100, and adds up what it reads back.
program ramp
  use hdf5
  implicit none
  integer(hsize_t) :: extent(1) = 100
  integer(hid_t) :: file, space, data
  integer :: i, status, restored(100) = 0

  call h5open_f(status)
  call h5fcreate_f("ramp.h5", H5F_ACC_TRUNC_F, file, status)
  call h5screate_simple_f(1, extent, space, status)
  call h5dcreate_f(file, "ramp", H5T_NATIVE_INTEGER, space, data, status)
  call h5dwrite_f(data, H5T_NATIVE_INTEGER, [(i, i = 1, 100)], extent, status)
  call h5dread_f(data, H5T_NATIVE_INTEGER, restored, extent, status)
  call h5dclose_f(data, status)
  call h5fclose_f(file, status)
  if (status /= 0) error stop
  print '("sum ", i0)', sum(restored)
end program ramp
