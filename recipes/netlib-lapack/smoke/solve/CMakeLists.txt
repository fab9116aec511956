cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C Fortran)

find_package(lapack CONFIG REQUIRED)
add_executable(smoke solve.f90)
target_link_libraries(smoke PRIVATE ${LAPACK_LIBRARIES})

if(WITH_LAPACKE)
  find_package(lapacke CONFIG REQUIRED)
  add_executable(smoke_c solve.c)
  target_link_libraries(smoke_c PRIVATE lapacke ${LAPACK_LIBRARIES} m)
endif()
