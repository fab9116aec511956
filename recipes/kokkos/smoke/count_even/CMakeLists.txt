cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(Kokkos REQUIRED)

add_executable(smoke count_even.cpp)
target_link_libraries(smoke PRIVATE Kokkos::kokkos)
