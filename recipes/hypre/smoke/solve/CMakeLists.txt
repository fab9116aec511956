cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(HYPRE CONFIG REQUIRED)

add_executable(smoke solve.c)
target_link_libraries(smoke PRIVATE HYPRE::HYPRE m)
