cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(CLBlast REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(smoke sgemm.cpp)
target_compile_features(smoke PRIVATE cxx_std_11)
target_compile_definitions(smoke PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(smoke PRIVATE clblast OpenCL::OpenCL)
