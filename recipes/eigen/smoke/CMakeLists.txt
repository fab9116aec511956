cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(smoke solve.cpp)
target_compile_features(smoke PRIVATE cxx_std_14)
target_link_libraries(smoke PRIVATE Eigen3::Eigen)
