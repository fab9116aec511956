format: 1
name: netlib-scalapack
summary: Dense linear algebra on distributed memory
description: |
  ScaLAPACK solves dense and banded systems, least-squares problems and eigenvalue problems whose
  matrices are spread over MPI ranks. The library includes BLACS and PBLAS.
homepage: https://www.netlib.org/scalapack/
docs: [https://www.netlib.org/scalapack/slug/]
license: BSD-3-Clause-Open-MPI
identity:
  git: https://github.com/Reference-ScaLAPACK/scalapack.git
  tag: v{version}
languages: [c, fortran]

source:
  url: https://github.com/Reference-ScaLAPACK/scalapack/archive/refs/tags/v{version}.tar.gz
  git: https://github.com/Reference-ScaLAPACK/scalapack.git
  tag: v{version}

versions:
  2.2.2:
    sha256: a2f0c9180a210bf7ffe126c9cb81099cf337da1a7120ddb4cbe4894eb7b7d022

variants:
  shared:
    description: Build a shared library
    default: true
  pic:
    description: Compile a static library as position-independent code
    default: true

dependencies:
  - {spec: "cmake@3.9:", type: build}
  - mpi
  - blas
  - lapack

provides: [scalapack]

libraries: [scalapack]

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    CMAKE_POSITION_INDEPENDENT_CODE: {variant: pic}
    MPI_C_COMPILER: "{mpicc}"
    MPI_Fortran_COMPILER: "{mpifc}"
    LAPACK_LIBRARIES: "{lapack.libs} {blas.libs}"
    USE_OPTIMIZED_LAPACK_BLAS: OFF      # it would search the machine for another
    SCALAPACK_BUILD_TESTS: {follows: tests}
  flags:
    c_standard: gnu89                   # it calls functions that it has not declared
  env:
    CMAKE_POLICY_VERSION_MINIMUM: 3.5   # or CMake 4 refuses an inner project, which gets no options
  edits:
    # Few providers have an mpi.pc, a lapack.pc or a blas.pc.
    - {file: scalapack.pc.in, replace: "^Requires: .*", with: "Libs.private: @LAPACK_LIBRARIES@"}
  steps:
    # Where the given LAPACK does not link, the build would download one.
    after_configure: test ! -d {build}/dependencies
  test_suite: true

sanity:
  files:
    - "{libdir}/pkgconfig/scalapack.pc"
  dirs: ["{libdir}/cmake"]

smoke:
  solve:
    cmake: smoke/solve
    run: ./smoke
    ranks: 2
    expect: ^2 ranks, sum 22880[.]0$

module:
  class: numlib

easybuild:
  name: ScaLAPACK
