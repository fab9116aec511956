cmake_minimum_required(VERSION 3.18)

# A user's project takes the compiler and the libraries from what PETSc recorded.
find_file(VARIABLES lib/petsc/conf/petscvariables HINTS ENV PETSC_DIR PATHS ${CMAKE_PREFIX_PATH}
  NO_DEFAULT_PATH REQUIRED)
foreach(name CC PETSC_CC_INCLUDES PETSC_WITH_EXTERNAL_LIB)
  file(STRINGS ${VARIABLES} line REGEX "^${name} =")
  string(REGEX REPLACE "^${name} =" "" line "${line}")
  separate_arguments(${name} UNIX_COMMAND "${line}")
endforeach()
set(CMAKE_C_COMPILER ${CC})
project(smoke LANGUAGES C)

add_executable(smoke solve.c)
target_compile_options(smoke PRIVATE ${PETSC_CC_INCLUDES})
target_link_libraries(smoke PRIVATE ${PETSC_WITH_EXTERNAL_LIB})
