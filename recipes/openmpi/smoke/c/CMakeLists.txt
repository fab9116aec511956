cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(MPI REQUIRED)

add_executable(smoke sum.c)
target_link_libraries(smoke PRIVATE MPI::MPI_C)
