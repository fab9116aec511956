format: 1
name: netlib-lapack
summary: The reference LAPACK and BLAS
description: |
  LAPACK solves dense systems of equations, least-squares problems, and eigenvalue and singular
  value problems. This is its reference implementation. It brings the reference BLAS, which is
  not optimised, unless it is built on another.
homepage: https://www.netlib.org/lapack/
docs: [https://www.netlib.org/lapack/explore-html/]
license: BSD-3-Clause-Open-MPI
identity:
  git: https://github.com/Reference-LAPACK/lapack.git
  tag: v{version}
  cpe: cpe:2.3:a:lapack_project:lapack
languages: [c, {value: cxx, when: "@3.12.0"}, fortran]

source:
  url: https://github.com/Reference-LAPACK/lapack/archive/refs/tags/v{version}.tar.gz
  git: https://github.com/Reference-LAPACK/lapack.git
  tag: v{version}

versions:
  3.12.1:
    sha256: 2ca6407a001a474d4d4d35f3a61550156050c48016d949f0da0529c0aa052422
  3.12.0:
    sha256: eac9570f8e0ad6f30ce4b963f4f033f0f643e7c3912fc9ee6cd99120675ad48b
  3.11.0:
    sha256: 4b9ba79bfd4921ca820e83979db76ab3363155709444a787979e81c22285ffa9

variants:
  shared:
    description: Build shared libraries
    default: true
  pic:
    description: Compile static libraries as position-independent code
    default: true
  lapacke:
    description: Build LAPACKE, the C interface
    default: true
  external-blas:
    description: Use another package's BLAS, and build no BLAS or CBLAS
    default: false

dependencies:
  - {spec: "cmake@3.13:", type: build}
  - {spec: blas, when: +external-blas}

provides:
  - "lapack@{version}"
  - {spec: blas, when: ~external-blas}

libraries:
  - {value: lapack, provides: lapack}
  - {value: blas, provides: blas, when: ~external-blas}

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    CMAKE_POSITION_INDEPENDENT_CODE: {variant: pic}
    LAPACKE: {variant: lapacke}
    CBLAS: [{value: OFF, when: +external-blas}, ON]
    BLAS_LIBRARIES: {value: "{blas.libs}", when: +external-blas}
    BUILD_DEPRECATED: ON          # many programs still call these routines
    # Its _64 suffix pushes some lines past Fortran's column 72.
    BUILD_INDEX64_EXT_API: {value: OFF, when: "@3.12:"}
    BUILD_TESTING: {follows: tests}
    CMAKE_POLICY_VERSION_MINIMUM: {value: 3.5, when: "@:3.11"}    # or CMake 4 refuses it
  steps:
    after_configure:
      # Where the given BLAS does not link, LAPACK goes on with its own.
      - {run: "test ! -d {build}/BLAS", when: +external-blas}
  test_suite: true

sanity:
  files:
    - {path: "{libdir}/liblapack.so", when: +shared}
    - {path: "{libdir}/liblapack.a", when: ~shared}
    - {path: "{libdir}/libblas.so", when: +shared ~external-blas}
    - {path: "{libdir}/libblas.a", when: ~shared ~external-blas}
    - {path: include/cblas.h, when: ~external-blas}
    - {path: include/lapacke.h, when: +lapacke}
    - "{libdir}/pkgconfig/lapack.pc"
  dirs: ["{libdir}/cmake"]

smoke:
  solve:
    cmake: smoke/solve
    options:
      WITH_LAPACKE: {variant: lapacke}
    run: ./smoke
    expect: smoke ok
  solve_from_c:
    when: +lapacke
    cmake: smoke/solve
    options:
      WITH_LAPACKE: ON
    run: ./smoke_c
    expect: smoke ok

module:
  class: numlib

easybuild:
  name: LAPACK
