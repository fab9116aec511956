cmake_minimum_required(VERSION 3.19)
project(smoke LANGUAGES C)

find_package(OpenBLAS CONFIG REQUIRED)

add_executable(smoke solve.c)
target_include_directories(smoke PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(smoke PRIVATE ${OpenBLAS_LIBRARIES})
target_compile_definitions(smoke PRIVATE
  RECIPE_VERSION="${RECIPE_VERSION}"
  THREADS="${THREADS}"
  WITH_LAPACK=$<BOOL:${WITH_LAPACK}>
  WITH_ILP64=$<BOOL:${WITH_ILP64}>
  $<$<BOOL:${WITH_ILP64}>:LAPACK_ILP64>)

# A static library does not bring the run-time libraries that it needs.
if(NOT WITH_SHARED)
  if(WITH_FORTRAN)
    enable_language(Fortran)
    target_link_libraries(smoke PRIVATE ${CMAKE_Fortran_IMPLICIT_LINK_LIBRARIES})
  endif()
  if(THREADS STREQUAL "openmp")
    find_package(OpenMP REQUIRED COMPONENTS C)
    target_link_libraries(smoke PRIVATE OpenMP::OpenMP_C)
  endif()
  target_link_libraries(smoke PRIVATE pthread)
endif()
target_link_libraries(smoke PRIVATE m)
