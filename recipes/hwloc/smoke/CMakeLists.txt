cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)

add_executable(smoke topology.c)
target_link_libraries(smoke PRIVATE PkgConfig::HWLOC ${HWLOC_STATIC_LIBRARIES})
