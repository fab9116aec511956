cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(HDF5 REQUIRED COMPONENTS C)

add_executable(smoke filters.c)
target_link_libraries(smoke PRIVATE HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED)
  target_link_libraries(smoke PRIVATE MPI::MPI_C)
endif()
