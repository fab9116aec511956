cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(CUDAToolkit REQUIRED)
find_path(CUDPP_INCLUDE_DIR cudpp.h REQUIRED)
find_library(CUDPP_LIBRARY NAMES cudpp cudpp64 REQUIRED)

add_executable(smoke scan.cpp)
target_include_directories(smoke PRIVATE ${CUDPP_INCLUDE_DIR})
target_link_libraries(smoke PRIVATE ${CUDPP_LIBRARY} CUDA::cudart)
