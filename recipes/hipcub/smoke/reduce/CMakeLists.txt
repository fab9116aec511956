cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(hipcub REQUIRED)
find_package(hip REQUIRED)

add_executable(smoke reduce.cpp)
target_compile_features(smoke PRIVATE cxx_std_17)
target_link_libraries(smoke PRIVATE hip::hipcub hip::device)
