cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(CLBlast REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(smoke sgemm.cpp)
target_compile_features(smoke PRIVATE cxx_std_11)
target_compile_definitions(smoke PRIVATE CL_TARGET_OPENCL_VERSION=120)
if(RECIPE_VERSION MATCHES "^([0-9]+)[.]([0-9]+)")  # a branch has no number
  target_compile_definitions(smoke PRIVATE
    RECIPE_MAJOR=${CMAKE_MATCH_1} RECIPE_MINOR=${CMAKE_MATCH_2})
endif()
target_link_libraries(smoke PRIVATE clblast OpenCL::OpenCL)
