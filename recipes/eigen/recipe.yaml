format: 1
name: Eigen
summary: Linear algebra in C++ templates
description: |
  Eigen is a library of C++ headers for dense and sparse matrices, their decompositions and solvers,
  and geometry.
homepage: https://libeigen.gitlab.io
license: MPL-2.0
identity: {git: "https://gitlab.com/libeigen/eigen", tag: "{version}"}
languages: [c, cxx]               # nothing is compiled, but its CMake project looks for both

source:
  url:
    - value: https://gitlab.com/libeigen/eigen/-/archive/{version}/eigen-{version}.tar.bz2
      when: "@:3"
    - https://gitlab.com/libeigen/eigen/-/archive/{version}/eigen-{version}.tar.gz
  git: https://gitlab.com/libeigen/eigen.git
  tag: "{version}"

versions:
  5.0.1:
    sha256: e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec
  5.0.0:
    sha256: 315c881e19e17542a7d428c5aa37d113c89b9500d350c433797b730cd449c056
  3.4.1:
    sha256: 8bb7280b7551bf06418d11a9671fdf998cb927830cf21589b394382d26779821
  3.4.0:
    sha256: b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626

dependencies:
  - {spec: "cmake@3.10:", type: build}

build:
  system: cmake
  options:
    BUILD_TESTING: OFF
    EIGEN_BUILD_DOC: OFF
    # From 3.4.1, it would install a BLAS and a LAPACK of its own.
    EIGEN_BUILD_BLAS: OFF
    EIGEN_BUILD_LAPACK: OFF
    EIGEN_BUILD_DEMOS: OFF

sanity:
  files:
    - include/eigen3/Eigen/Dense
    - include/eigen3/unsupported/Eigen/FFT
    - share/eigen3/cmake/Eigen3Config.cmake
    - share/pkgconfig/eigen3.pc

smoke:
  solve:
    cmake: smoke
    run: ./smoke
    expect: ^x = 1\.000000 2\.000000 3\.000000, determinant = 4\.000000$

module:
  class: math
  paths: {CPATH: include/eigen3}
