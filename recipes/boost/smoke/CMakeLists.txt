cmake_minimum_required(VERSION 3.18)
project(smoke LANGUAGES C CXX)

if(COMPONENTS AND NOT SHARED)
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost CONFIG REQUIRED COMPONENTS ${COMPONENTS})
list(TRANSFORM COMPONENTS PREPEND Boost::)

add_executable(smoke ${PROGRAM}.cpp)
target_compile_features(smoke PRIVATE cxx_std_14)
target_link_libraries(smoke PRIVATE Boost::headers ${COMPONENTS})
