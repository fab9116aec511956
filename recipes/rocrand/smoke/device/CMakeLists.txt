cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

if(HIP_PLATFORM STREQUAL "nvidia")
  enable_language(CUDA)
endif()
find_package(rocrand REQUIRED)

# The headers carry the library's own version, not ROCm's, and ROCm has a copy of them too.
math(EXPR installed
  "${rocrand_VERSION_MAJOR} * 100000 + ${rocrand_VERSION_MINOR} * 100 + ${rocrand_VERSION_PATCH}")

add_executable(smoke device.cpp)
target_compile_features(smoke PRIVATE cxx_std_17)
target_compile_definitions(smoke PRIVATE INSTALLED_VERSION=${installed})
target_link_libraries(smoke PRIVATE roc::rocrand)

if(HIP_PLATFORM STREQUAL "nvidia")
  set_source_files_properties(device.cpp PROPERTIES LANGUAGE CUDA)
  target_compile_features(smoke PRIVATE cuda_std_17)
  target_compile_definitions(smoke PRIVATE __HIP_PLATFORM_NVIDIA__)
else()
  find_package(hip REQUIRED)
  target_link_libraries(smoke PRIVATE hip::device)
endif()
