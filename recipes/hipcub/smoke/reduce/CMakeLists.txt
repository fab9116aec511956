cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

if(HIP_PLATFORM STREQUAL "nvidia")
  enable_language(CUDA)
endif()
find_package(hipcub REQUIRED)

# The headers carry the library's own version, not ROCm's, and ROCm has a copy of them too.
math(EXPR installed
  "${hipcub_VERSION_MAJOR} * 100000 + ${hipcub_VERSION_MINOR} * 100 + ${hipcub_VERSION_PATCH}")

add_executable(smoke reduce.cpp)
target_compile_features(smoke PRIVATE cxx_std_17)
target_compile_definitions(smoke PRIVATE INSTALLED_VERSION=${installed})
target_link_libraries(smoke PRIVATE hip::hipcub)

if(HIP_PLATFORM STREQUAL "nvidia")
  set_source_files_properties(reduce.cpp PROPERTIES LANGUAGE CUDA)
  target_compile_features(smoke PRIVATE cuda_std_17)
  target_compile_definitions(smoke PRIVATE __HIP_PLATFORM_NVIDIA__)
else()
  find_package(hip REQUIRED)
  target_link_libraries(smoke PRIVATE hip::device)
endif()
