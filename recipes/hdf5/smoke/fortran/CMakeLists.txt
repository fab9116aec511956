cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C Fortran)

find_package(HDF5 REQUIRED COMPONENTS Fortran)

add_executable(smoke ramp.f90)
target_link_libraries(smoke PRIVATE HDF5::HDF5)
