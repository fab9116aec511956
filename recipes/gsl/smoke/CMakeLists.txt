cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GSL REQUIRED IMPORTED_TARGET gsl)

add_executable(smoke numbers.c)
target_link_libraries(smoke PRIVATE PkgConfig::GSL)
