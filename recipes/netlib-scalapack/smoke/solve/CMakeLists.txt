cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C Fortran)

find_package(MPI REQUIRED COMPONENTS C)
find_package(scalapack CONFIG REQUIRED)

add_executable(smoke solve.f90)
target_link_libraries(smoke PRIVATE scalapack)
