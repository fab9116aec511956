cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(Kokkos REQUIRED)

add_executable(smoke count_even.cpp)
if(RECIPE_VERSION MATCHES "^([0-9]+)[.]([0-9]+)")  # a branch has no number
  math(EXPR release "${CMAKE_MATCH_1} * 100 + ${CMAKE_MATCH_2}")
  target_compile_definitions(smoke PRIVATE RECIPE_RELEASE=${release})
endif()
target_link_libraries(smoke PRIVATE Kokkos::kokkos)
