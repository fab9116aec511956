cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(ZLIB REQUIRED)

add_executable(smoke deflate.c)
target_link_libraries(smoke PRIVATE ZLIB::ZLIB)
