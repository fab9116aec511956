cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES CXX)

find_package(rocprim REQUIRED)
find_package(hip REQUIRED)

# The headers carry the library's own version, not ROCm's, and ROCm has a copy of them too.
math(EXPR installed
  "${rocprim_VERSION_MAJOR} * 100000 + ${rocprim_VERSION_MINOR} * 100 + ${rocprim_VERSION_PATCH}")

add_executable(smoke reduce_scan.cpp)
target_compile_features(smoke PRIVATE cxx_std_17)
target_compile_definitions(smoke PRIVATE INSTALLED_VERSION=${installed})
target_link_libraries(smoke PRIVATE roc::rocprim hip::device)
