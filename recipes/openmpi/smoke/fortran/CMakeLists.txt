cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES Fortran)

find_package(MPI REQUIRED)

add_executable(smoke sum.f90)
target_link_libraries(smoke PRIVATE MPI::MPI_Fortran)
