cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX CUDA)

# The CUDA toolkit has a copy of its own, which is not the one under test.
find_package(CCCL REQUIRED CONFIG NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH)

add_executable(smoke cuda.cu)
target_compile_features(smoke PRIVATE cuda_std_17)
target_compile_definitions(smoke PRIVATE RECIPE_MAJOR=${RECIPE_MAJOR} RECIPE_MINOR=${RECIPE_MINOR})
target_link_libraries(smoke PRIVATE CCCL::CCCL)
