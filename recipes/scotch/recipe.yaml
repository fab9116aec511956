format: 1
name: SCOTCH
summary: Graph partitioning, mapping and sparse matrix ordering
description: |
  Scotch partitions graphs and meshes, maps them onto processors, and orders sparse matrices.
  PT-Scotch does the same for graphs that are spread over MPI ranks.
homepage: https://www.labri.fr/perso/pelegrin/scotch/
docs: [https://gitlab.inria.fr/scotch/scotch/-/tree/master/doc]
license: CECILL-C
identity:
  git: https://gitlab.inria.fr/scotch/scotch.git
  tag: v{version}
languages: [c, fortran]

source:
  url: https://gitlab.inria.fr/scotch/scotch/-/archive/v{version}/scotch-v{version}.tar.gz
  git: https://gitlab.inria.fr/scotch/scotch.git
  tag: v{version}

versions:
  7.0.11:
    sha256: ce1ea6e16ca36ae91426a360f639c8f575fccebc0116fbcb381f164c5e862768
  7.0.10:
    sha256: 8327725a08cdd4fc7575e291251883b4f93f75b07a54bc58f89f50dcbba7b244
  7.0.8:
    sha256: 21f48ac85c7991a5eb5fae9232dd68584556ccc500f85e2ebd6b5b275617e11a
  7.0.7:
    sha256: 02084471d2ca525f8a59b4bb8c607eb5cca452d6a38cf5c89f5f92f7edc1a5b5
  7.0.6:
    sha256: b44acd0d2f53de4b578fa3a88944cccc45c4d2961cd8cefa9b9a1d5431de8e2b

variants:
  shared:
    description: Build shared libraries
    default: true
  mpi:
    description: Build PT-Scotch
    default: true
  threads:
    description: Use several threads in each process
    default: true
  mpi_thread:
    description: Let those threads call MPI. Programs must then ask for MPI_THREAD_MULTIPLE
    default: false
  esmumps:
    description: Build the interface that MUMPS and PETSc need
    default: true
  metis:
    description: Stand in for METIS and ParMETIS, with their headers and function names
    default: false
  compression:
    description: Read and write graphs that gzip has compressed
    default: true
  int64:
    description: Use 64-bit indices
    default: false

dependencies:
  - {spec: ["cmake@3.10:", "bison@3.4:", "flex@2.6.4:"], type: build}
  - {spec: mpi, when: +mpi}
  - {spec: zlib, when: +compression}

requires:
  - {spec: +mpi +threads, when: +mpi_thread, message: +mpi_thread is about PT-Scotch's threads}

libraries:
  - {value: ptesmumps, when: +mpi +esmumps}
  - {value: ptscotch, when: +mpi}
  - {value: ptscotcherr, when: +mpi}
  - {value: esmumps, when: +esmumps}
  - scotch
  - scotcherr

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    BUILD_PTSCOTCH: {variant: mpi}
    MPI_C_COMPILER: {value: "{mpicc}", when: +mpi}
    THREADS: {variant: threads}
    MPI_THREAD_MULTIPLE: {variant: mpi_thread}
    BUILD_LIBESMUMPS: {variant: esmumps}
    # PETSc links this library. With the prefix SCOTCH_ on its functions, it can stand beside METIS.
    BUILD_LIBSCOTCHMETIS: ON
    SCOTCH_METIS_PREFIX: [{value: OFF, when: +metis}, ON]
    INSTALL_METIS_HEADERS: {variant: metis}
    INTSIZE: [{value: 64, when: +int64}, 32]
    USE_ZLIB: {variant: compression}
    USE_BZ2: OFF
    USE_LZMA: OFF
    ENABLE_TESTS: {follows: tests}
  flags:
    pic: true                     # the project turns CMake's own switch off for static libraries
  edits:
    # This probe would give the compiler all its flags as one word.
    - file: src/CMakeLists.txt
      replace: '(COMMAND \$\{CMAKE_C_COMPILER\}) \$\{CMAKE_C_FLAGS\}'
      with: '\1'
      optional: true
  test_suite: true

sanity:
  files:
    - bin/gmap
    - bin/gord
    - include/scotch.h
    - include/scotchf.h
    - {path: bin/dgord, when: +mpi}
    - {path: include/ptscotch.h, when: +mpi}
    - {path: include/esmumps.h, when: +esmumps}
    - {path: include/metis.h, when: +metis}
    - "{libdir}/cmake/scotch/SCOTCHConfig.cmake"
  dirs: [include]
  commands:
    # CMake goes on without zlib where it finds none.
    - {run: "gmk_m2 2 2 | gzip | gtst -.gz", when: +compression}

smoke:
  partition:
    cmake: smoke/partition
    options:
      WITH_INT64: {variant: int64}
    run: ./smoke
    expect: ^parts of 10 and 10, cut 1$
  partition_on_ranks:
    when: +mpi
    cmake: smoke/partition
    options:
      WITH_INT64: {variant: int64}
      WITH_MPI: ON
    run: ./smoke
    ranks: 2
    expect: ^2 ranks, parts of 10 and 10, cut 1$

module:
  class: math
