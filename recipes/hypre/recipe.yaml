format: 1
name: Hypre
summary: Multigrid preconditioners and solvers for sparse systems
description: |
  hypre solves large sparse linear systems on many MPI ranks. It has algebraic multigrid
  (BoomerAMG), multigrid for structured grids, and Krylov methods.
homepage: https://github.com/hypre-space/hypre
docs: [https://hypre.readthedocs.io]
license: Apache-2.0 OR MIT
identity:
  git: https://github.com/hypre-space/hypre.git
  tag: v{version}
languages: [c]

source:
  url: https://github.com/hypre-space/hypre/archive/v{version}.tar.gz
  subdir: src
  git: https://github.com/hypre-space/hypre.git
  tag: v{version}

versions:
  3.1.0:
    sha256: a6879ae9375d95c26afd97141d61e7a8092807333bf40cd180b385aed7351b2d
  2.33.0:
    sha256: 0f9103c34bce7a5dcbdb79a502720fc8aab4db9fd0146e0791cde7ec878f27da
  2.32.0:
    sha256: 2277b6f01de4a7d0b01cfe12615255d9640eaa02268565a7ce1a769beab25fa1
  2.31.0:
    sha256: 9a7916e2ac6615399de5010eb39c604417bb3ea3109ac90e199c5c63b0cb4334

variants:
  shared:
    description: Build a shared library
    default: true
  mpi:
    description: Run on several ranks
    default: true
  openmp:
    description: Use several threads in each process
    default: false
  lapack:
    description: Use the stack's BLAS and LAPACK, and not hypre's own routines
    default: true
  mixedint:
    description: Use 64-bit integers for global indices
    default: false
  int64:
    description: Use 64-bit integers everywhere
    default: false
  precision:
    description: The type of real numbers
    values: [single, double, longdouble]
    default: double

dependencies:
  - {spec: "cmake@3.13:", type: build}
  - {spec: "cmake@3.21:", type: build, when: "@2.33:"}
  - {spec: mpi, when: +mpi}
  - {spec: [blas, lapack], when: +lapack}

conflicts:
  - when: +int64 +mixedint
    message: hypre takes one kind of 64-bit indices
  - when: +int64 +lapack
    message: LAPACK takes 32-bit integers; use +mixedint or ~lapack
  - when: precision=longdouble +lapack
    message: LAPACK has no long double; use ~lapack

libraries: [HYPRE]

build:
  system: cmake
  options:
    # 2.33 renamed these three.
    HYPRE_ENABLE_SHARED: {variant: shared, when: "@:2.32"}
    HYPRE_WITH_MPI: {variant: mpi, when: "@:2.32"}
    HYPRE_WITH_OPENMP: {variant: openmp, when: "@:2.32"}
    BUILD_SHARED_LIBS: {variant: shared, when: "@2.33:"}
    HYPRE_ENABLE_MPI: {variant: mpi, when: "@2.33:"}
    HYPRE_ENABLE_OPENMP: {variant: openmp, when: "@2.33:"}
    MPI_C_COMPILER: {value: "{mpicc}", when: +mpi}
    CMAKE_POSITION_INDEPENDENT_CODE: ON
    HYPRE_ENABLE_MIXEDINT: {variant: mixedint}
    HYPRE_ENABLE_BIGINT: {variant: int64}
    HYPRE_ENABLE_SINGLE: [{value: ON, when: precision=single}, OFF]
    HYPRE_ENABLE_LONG_DOUBLE: [{value: ON, when: precision=longdouble}, OFF]
    HYPRE_ENABLE_HYPRE_BLAS: [{value: OFF, when: +lapack}, ON]
    HYPRE_ENABLE_HYPRE_LAPACK: [{value: OFF, when: +lapack}, ON]
    TPL_BLAS_LIBRARIES: {value: "{blas.libs}", when: +lapack}
    TPL_LAPACK_LIBRARIES: {value: "{lapack.libs}", when: +lapack}

sanity:
  files:
    - include/HYPRE.h
    - include/HYPRE_parcsr_ls.h
    - "{libdir}/cmake/HYPRE/HYPREConfig.cmake"
  dirs: [include]

smoke:
  solve:
    when: +mpi
    cmake: smoke/solve
    run: ./smoke
    ranks: 2
    expect: ^smoke ok on 2 ranks$
  solve_serial:
    when: ~mpi
    cmake: smoke/solve
    run: ./smoke
    expect: ^smoke ok on 1 ranks$

module:
  class: numlib
