cmake_minimum_required(VERSION 3.18)
project(heat LANGUAGES C)

find_package(MPI REQUIRED)
find_package(netCDF REQUIRED)

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE netCDF::netcdf MPI::MPI_C)

if(WITH_PETSC)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc)
  target_compile_definitions(heat PRIVATE WITH_PETSC)
  target_link_libraries(heat PRIVATE PkgConfig::PETSC)
endif()
