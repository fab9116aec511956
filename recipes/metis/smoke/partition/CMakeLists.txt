cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_path(METIS_INCLUDE metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)

add_executable(smoke partition.c)
target_include_directories(smoke PRIVATE ${METIS_INCLUDE})
target_link_libraries(smoke PRIVATE ${METIS_LIBRARY} m)
target_compile_definitions(smoke PRIVATE
  INDEX_BYTES=$<IF:$<BOOL:${WITH_INT64}>,8,4> REAL_BYTES=$<IF:$<BOOL:${WITH_REAL64}>,8,4>)
