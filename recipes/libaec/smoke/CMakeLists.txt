cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(libaec REQUIRED CONFIG)

add_executable(smoke samples.c)
target_link_libraries(smoke PRIVATE libaec::aec)
