cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C)

find_package(netCDF REQUIRED CONFIG)

add_executable(smoke ramp.c)
target_link_libraries(smoke PRIVATE netCDF::netcdf)
