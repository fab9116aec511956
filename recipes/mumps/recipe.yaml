format: 1
name: MUMPS
summary: Parallel direct solver for sparse systems
description: |
  MUMPS factorises large sparse matrices with the multifrontal method, on MPI ranks and OpenMP
  threads. It has interfaces for Fortran and C, in real and complex arithmetic.
homepage: https://mumps-solver.org
docs: ["https://mumps-solver.org/index.php?page=doc"]
license: CECILL-C
identity:
  cpe: cpe:2.3:a:mumps-solver:mumps
languages: [c, fortran]

source:
  url: https://mumps-solver.org/MUMPS_{version}.tar.gz
  mirrors: ["https://ftp.mcs.anl.gov/pub/petsc/externalpackages/MUMPS_{version}.tar.gz"]
  index: https://mumps-solver.org/index.php?page=dwnld

versions:
  5.9.1:
    sha256: 659c9b57646b5a003ac618baa1faf9dd2044e46c732b3daaccbc7158003e1b46
  5.8.2:
    sha256: eb515aa688e6dbab414bb6e889ff4c8b23f1691a843c68da5230a33ac4db7039
  5.8.1:
    sha256: e91b6dcd93597a34c0d433b862cf303835e1ea05f12af073b06c32f652f3edd8
  5.7.3:
    sha256: 84a47f7c4231b9efdf4d4f631a2cae2bdd9adeaabc088261d15af040143ed112

variants:
  shared:
    description: Build shared libraries
    default: true
  mpi:
    description: Run on several ranks
    default: true
  openmp:
    description: Use several threads in each process
    default: true
  float:
    description: Build for single precision
    default: true
  double:
    description: Build for double precision
    default: true
  complex:
    description: Build for complex numbers too
    default: true
  metis:
    description: Order matrices with METIS
    default: true
  scotch:
    description: Order matrices with Scotch
    default: false
  parmetis:
    description: Order matrices in parallel with ParMETIS
    default: false
  ptscotch:
    description: Order matrices with Scotch, and in parallel with PT-Scotch
    default: false

dependencies:
  - blas
  - lapack
  - {spec: [mpi, scalapack], when: +mpi}
  - {spec: "metis@5:", when: +metis}
  - {spec: "parmetis@4:", when: +parmetis}
  - {spec: scotch+esmumps~metis, when: +scotch}
  - {spec: scotch+esmumps~metis+mpi, when: +ptscotch}

requires:
  - {spec: [+float, +double], message: MUMPS needs a precision}
  - {spec: +mpi +metis, when: +parmetis, message: ParMETIS needs MPI and METIS}
  - {spec: +mpi, when: +ptscotch, message: PT-Scotch needs MPI}

libraries:
  - {value: smumps, when: +float}
  - {value: dmumps, when: +double}
  - {value: cmumps, when: +float +complex}
  - {value: zmumps, when: +double +complex}
  - mumps_common
  - pord
  - {value: mpiseq, when: ~mpi}

build:
  system: make
  files: [Makefile.inc]           # MUMPS leaves this file to its packager; the options are that file's
  flags:
    mpi: {variant: mpi}
    pic: true
    fortran: {value: -fopenmp, when: +openmp}     # its C has no OpenMP
  options:
    WITH_SHARED: {variant: shared}
    WITH_MPI: {variant: mpi}
    WITH_FLOAT: {variant: float}
    WITH_DOUBLE: {variant: double}
    WITH_COMPLEX: {variant: complex}
    WITH_PTSCOTCH: {variant: ptscotch}
    METIS_PREFIX: {value: "{metis.prefix}", when: +metis}
    PARMETIS_PREFIX: {value: "{parmetis.prefix}", when: +parmetis}
    SCOTCH_PREFIX:
      - {value: "{scotch.prefix}", when: +scotch}
      - {value: "{scotch.prefix}", when: +ptscotch}
    SCALAP: {value: "{scalapack.libs}", when: +mpi}
    LAPACK: "{lapack.libs}"
    LIBBLAS: "{blas.libs}"
  targets: [libraries]
  install_targets: [install-libraries]

sanity:
  files:
    - include/mumps_c_types.h
    - include/mumps_int_def.h
    - {path: include/dmumps_c.h, when: +double}
    - {path: include/dmumps_struc.h, when: +double}
    - {path: include/mumps_seq/mpif.h, when: ~mpi}
  dirs: [include]

smoke:
  solve:
    when: +mpi
    cmake: smoke/solve
    options: &smoke_options
      WITH_MPI: {variant: mpi}
      WITH_DOUBLE: {variant: double}
      WITH_METIS: {variant: metis}
      WITH_SCOTCH: {variant: scotch}
      WITH_PARMETIS: {variant: parmetis}
      WITH_PTSCOTCH: {variant: ptscotch}
    run: ./smoke
    ranks: 2
    expect: ^smoke ok on 2 ranks$
  solve_serial:
    when: ~mpi
    cmake: smoke/solve
    options: *smoke_options
    run: ./smoke
    expect: ^smoke ok on 1 ranks$

module:
  class: math
