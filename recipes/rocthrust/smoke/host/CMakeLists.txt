cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(rocthrust REQUIRED)
find_package(hip REQUIRED)

add_executable(smoke host.cpp)
target_compile_features(smoke PRIVATE cxx_std_17)
target_link_libraries(smoke PRIVATE roc::rocthrust hip::device)
