cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(MPI REQUIRED)
find_path(PNETCDF_INCLUDE_DIR pnetcdf.h REQUIRED)
find_library(PNETCDF_LIBRARY pnetcdf REQUIRED)

add_executable(smoke ramp.c)
target_include_directories(smoke PRIVATE ${PNETCDF_INCLUDE_DIR})
target_link_libraries(smoke PRIVATE ${PNETCDF_LIBRARY} MPI::MPI_C)
