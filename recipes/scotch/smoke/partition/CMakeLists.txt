cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(SCOTCH CONFIG REQUIRED)

add_executable(smoke partition.c)
target_compile_definitions(smoke PRIVATE INDEX_BYTES=$<IF:$<BOOL:${WITH_INT64}>,8,4>)
if(WITH_MPI)
  target_compile_definitions(smoke PRIVATE WITH_MPI)
  target_link_libraries(smoke PRIVATE SCOTCH::ptscotch SCOTCH::scotch SCOTCH::ptscotcherr)
else()
  target_link_libraries(smoke PRIVATE SCOTCH::scotch SCOTCH::scotcherr)
endif()
